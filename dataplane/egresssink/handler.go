package egresssink

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/deltagate/deltagate/dataplane/disk"
	"github.com/deltagate/deltagate/dataplane/httpserve"
)

const (
	metadataHeader = "DeltafiMetadata"

	// publicMemory is shared by the requests in flight: enough for 1,000 large uploads.
	publicMemory = 96 << 20
	// requestMemory is about what a connection and its goroutine take.
	requestMemory = 24 << 10
	// metadataCopies counts a header's copies while it is parsed and written.
	metadataCopies = 4

	// maxLatency bounds how long /blackhole can hold up a graceful stop.
	maxLatency = 5 * time.Minute
)

// public serves DeltaFi's endpoints.
type public struct {
	sink        *Sink
	memory      *semaphore.Weighted
	lastCapture atomic.Int64
}

// Handler serves DeltaFi's endpoints: /, /blackhole, /capture and /probe. It asks for no credentials.
func (s *Sink) Handler() http.Handler {
	return &public{sink: s, memory: semaphore.NewWeighted(publicMemory)}
}

// ServeHTTP uses no ServeMux, which would redirect paths that are not clean.
func (p *public) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == "/probe" {
		return
	}
	cost := requestMemory + int64(inlineLimit)
	if r.ContentLength >= 0 {
		cost = requestMemory + min(r.ContentLength, inlineLimit)
	}
	for _, values := range r.Header {
		for _, value := range values {
			cost += metadataCopies * int64(len(value))
		}
	}
	if !p.memory.TryAcquire(cost) {
		httpserve.Overloaded(w)
		return
	}
	defer p.memory.Release(cost)
	switch r.URL.Path {
	case "/blackhole":
		blackhole(w, r)
	case "/capture":
		p.store(w, r, "", File{Flow: "capture", Name: p.captureName()})
	default:
		method := strings.ToUpper(r.Method)
		file, err := parseHeader(httpserve.HeaderText(r.Header, metadataHeader))
		if err == nil && !isMethod(method) {
			err = fmt.Errorf("method %.40q cannot be part of a metadata file's name; use POST", r.Method)
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		p.store(w, r, method, file)
	}
}

func (p *public) store(w http.ResponseWriter, r *http.Request, method string, file File) {
	file.Size, file.Content = r.ContentLength, r.Body
	results, err := p.sink.write(r.Context(), method, 1, func(int) (File, error) { return file, nil })
	if err == nil {
		err = results[0]
	}
	if err != nil {
		p.sink.fail(w, r, err, http.StatusInternalServerError)
	}
}

// captureName never repeats, even on a clock that is coarse.
func (p *public) captureName() string {
	for {
		last := p.lastCapture.Load()
		if now := max(time.Now().UnixNano(), last+1); p.lastCapture.CompareAndSwap(last, now) {
			return strconv.FormatInt(now, 10) + ".bin"
		}
	}
}

func blackhole(w http.ResponseWriter, r *http.Request) {
	var latency time.Duration
	if text := r.URL.Query().Get("latency"); text != "" {
		var err error
		if latency, err = time.ParseDuration(text); err != nil {
			latency, err = time.ParseDuration(text + "s")
		}
		if err != nil || latency < 0 || latency > maxLatency {
			http.Error(w, fmt.Sprintf("latency %.40q: use seconds (0.5) or a duration (500ms), up to %v", text, maxLatency), http.StatusBadRequest)
			return
		}
	}
	if _, err := io.Copy(io.Discard, r.Body); err != nil {
		http.Error(w, "read the body: "+err.Error(), http.StatusBadRequest)
		return
	}
	select {
	case <-time.After(latency):
	case <-r.Context().Done():
	}
}

// fail answers an error of write, with the status full if space has run out.
func (s *Sink) fail(w http.ResponseWriter, r *http.Request, err error, full int) {
	status := http.StatusInternalServerError
	var content *contentError
	switch {
	case errors.Is(err, ErrRejected), errors.As(err, &content):
		status = http.StatusBadRequest
	case disk.IsFull(err):
		status = full
		w.Header().Set("Retry-After", "30")
	case errors.Is(err, errClosed):
		status = http.StatusServiceUnavailable
		w.Header().Set("Retry-After", "1")
	}
	if status != http.StatusBadRequest && r.Context().Err() == nil {
		s.options.Log.Error("cannot write to the sink", "error", err)
	}
	http.Error(w, err.Error(), status)
}
