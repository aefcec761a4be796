package main

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/deltagate/deltagate/dataplane/flowfile"
)

// limitCase is a request at or past a limit, which several senders make at once.
type limitCase struct {
	name    string
	senders int
	header  http.Header
	body    []byte
	status  int
}

func limitCases() []limitCase {
	stream := func(count, metadata int) (body []byte) {
		h := flowfile.Header{Attributes: map[string]string{"k": strings.Repeat("v", metadata)}}
		for i := range count {
			h.Attributes["filename"] = fmt.Sprintf("f%06d", i)
			body = flowfile.AppendHeader(body, h)
		}
		return body
	}
	var member bytes.Buffer
	zipper := gzip.NewWriter(&member)
	_, _ = zipper.Write(make([]byte, 4*miB)) // A bytes.Buffer does not fail.
	_ = zipper.Close()

	packaged := http.Header{"Content-Type": {flowfile.MediaTypeV3}, "Filename": nil, "Metadata": nil}
	return []limitCase{
		{"1 MiB of escaped metadata", 32, http.Header{"Metadata": {`{"kk":"` + strings.Repeat(`\u00e9`, miB/2-1) + `"}`}}, nil, http.StatusOK},
		{"a gzip of 1 GiB", 2, http.Header{"Content-Encoding": {"gzip"}}, bytes.Repeat(member.Bytes(), 256), http.StatusOK},
		{"63 files with 1 MiB of metadata", 4, packaged, stream(63, miB-100), http.StatusOK},
		{"100,000 files with 64 MiB of metadata", 4, packaged, stream(100_000, 650), http.StatusOK},
		{"more metadata", 4, packaged, stream(100_000, 700), http.StatusRequestEntityTooLarge},
		{"more files", 4, packaged, stream(100_001, 0), http.StatusRequestEntityTooLarge},
	}
}

// try fails unless one sender gets the case's status, and the others that or a 503.
func (c limitCase) try(r *run, s *server) error {
	var senders errgroup.Group
	var answered atomic.Bool
	for range c.senders {
		senders.Go(func() error {
			req, err := http.NewRequestWithContext(r.ctx, http.MethodPost, "http://"+s.address+ingressPath, bytes.NewReader(c.body))
			if err != nil {
				return err
			}
			req.Header = ingressHeader("limit.bin")
			maps.Copy(req.Header, c.header)
			resp, err := authorized(req)
			if err != nil {
				return nil // a refusal in mid-body can arrive as a reset
			}
			defer resp.Body.Close()
			if resp.StatusCode == c.status {
				answered.Store(true)
			} else if resp.StatusCode != http.StatusServiceUnavailable {
				return fmt.Errorf("%s: answered %s", c.name, resp.Status)
			}
			return nil
		})
	}
	if err := senders.Wait(); err != nil || answered.Load() {
		return err
	}
	return fmt.Errorf("%s: no sender got %d", c.name, c.status)
}

// atTheLimits measures, in MiB, the most memory that a cap could not take back
// during all cases. That leaves out the pages of the binary.
func atTheLimits(r *run) (float64, error) {
	s, err := r.serve(innerSink)
	if err != nil {
		return 0, err
	}
	done := make(chan error, 1)
	go func() {
		var err error
		for _, c := range limitCases() {
			err = errors.Join(err, c.try(r, s))
		}
		done <- err
	}()
	for peak := int64(0); ; {
		now, readErr := r.processes[0].memory("RssAnon")
		peak = max(peak, now)
		select {
		case err := <-done:
			err = errors.Join(err, readErr, r.stopAll())
			r.peak = peak
			return float64(peak) / miB, err
		case <-time.After(5 * time.Millisecond):
		}
	}
}
