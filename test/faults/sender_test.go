package faults_test

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"testing"

	"github.com/deltagate/deltagate/api"
	"github.com/deltagate/deltagate/api/client"
)

// sender makes random requests about its own files, which share packs with the other senders'.
type sender struct {
	t       *testing.T
	prefix  string
	random  *rand.Rand
	named   int
	entries []*entry
	// doubts are the requests that failed. They are repeated once the fault is over.
	doubts []*request
}

// request is safe to repeat. It enters its outcome in the ledger when it succeeds.
type request struct {
	// files are those that it stores.
	files []*file
	// cutShort says that the server never got all of it.
	cutShort bool
	send     func(*client.Client) error
}

func (s *sender) step(server *client.Client) {
	switch n, live := s.random.IntN(100), s.someLive(); {
	case n < 12 && len(live) > 0:
		s.try(server, s.deletion(live[:1+s.random.IntN(len(live))]...))
	case n < 24 && len(live) > 0:
		s.replay(server, live[0])
	case n < 30 && len(live) > 0:
		if err := live[0].readFrom(s.t, server); client.Status(err) != http.StatusNotFound || !live[0].expires() {
			s.wantTemporary(err)
		}
	case n < 40:
		s.try(server, s.importing(s.newFiles(1+s.random.IntN(4), pick(s.random, far, brief))))
	case n < 60:
		s.try(server, s.upload(s.newFiles(2+s.random.IntN(6), s.source())...))
	default:
		s.try(server, s.upload(s.newFiles(1, s.source())...))
	}
}

func (s *sender) try(server *client.Client, r *request) {
	if err := r.send(server); err != nil {
		s.wantTemporary(err)
		s.doubts = append(s.doubts, r)
		for _, f := range r.files {
			f.littered = true
		}
	}
}

// wantTemporary requires that no fault makes a sender give up on a good request.
func (s *sender) wantTemporary(err error) {
	if err != nil && !client.Temporary(err) {
		s.t.Errorf("a request failed for good: %v", err)
	}
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func (s *sender) source() string {
	return pick(s.random, far, far, far, near, near, brief, fleeting, waiting)
}

// size favours small files, and the sizes at which storing changes its way.
func (s *sender) size() int {
	switch n := s.random.IntN(1000); {
	case n == 0:
		return 8<<20 + s.random.IntN(1<<20)
	case n < 15:
		return 512<<10 + s.random.IntN(600<<10)
	case n < 80:
		return pick(s.random, 0, 0, 1, 4096, 32<<10, 64<<10-1, 64<<10, 64<<10+1, 128<<10)
	}
	return s.random.IntN(3000)
}

func (s *sender) newFiles(count int, source string) (files []*file) {
	for range count {
		s.named++
		files = append(files, newFile(fmt.Sprint(s.prefix, "-", s.named), source, s.size()))
	}
	return files
}

// someLive returns up to four entries that nobody has asked to delete.
func (s *sender) someLive() (live []*entry) {
	for range 4 {
		// Half of the picks are recent, and so may be in an open pack or on their way to a sink.
		window := min(len(s.entries), pick(s.random, 8, len(s.entries)))
		if window == 0 {
			break
		}
		if e := s.entries[len(s.entries)-1-s.random.IntN(window)]; e.deleted == unasked && !slices.Contains(live, e) {
			live = append(live, e)
		}
	}
	return live
}

func (s *sender) deletion(entries ...*entry) *request {
	var order api.ActionRequest
	for _, e := range entries {
		e.deleted, order.Filter.DIDs = inDoubt, append(order.Filter.DIDs, e.did)
	}
	return &request{send: func(server *client.Client) error {
		if _, err := server.Act(s.t.Context(), client.Delete, order); err != nil {
			return err
		}
		for _, e := range entries {
			e.deleted = acknowledged
		}
		return nil
	}}
}

// replay is never repeated, since that may make a second file. A record that may
// expire before a search shows it is left alone.
func (s *sender) replay(server *client.Client, e *entry) {
	if e.replayed != unasked || e.source == fleeting {
		return
	}
	done, err := server.Act(s.t.Context(), client.Replay, api.ActionRequest{Filter: api.Filter{DIDs: []string{e.did}}})
	switch {
	case err != nil:
		s.wantTemporary(err)
		e.replayed, e.littered = inDoubt, e.littered || e.imported
	case done.Count == 1:
		e.replayed = acknowledged
	case !e.expires():
		s.t.Errorf("the replay of %s gives %+v", e.name, done)
	default:
		e.littered = e.littered || e.imported // it may have expired after it was copied
	}
}

var errWrongBytes = errors.New("it reads back as other bytes")

func (e *entry) readFrom(t *testing.T, server *client.Client) error {
	content, err := server.Content(t.Context(), api.ContentRequest{DID: e.did}, "")
	if err != nil {
		return err
	}
	defer content.Close()
	data, err := io.ReadAll(content)
	// Even a download that breaks off must hold no wrong byte.
	if err == nil && sha256.Sum256(data) != e.sum || err != nil && !slices.Equal(data, e.bytes(len(data))) {
		return errWrongBytes
	}
	return err
}
