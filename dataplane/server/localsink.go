package server

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"

	"github.com/deltagate/deltagate/bundle"
	"github.com/deltagate/deltagate/dataplane/egresssink"
)

// localSink is a sink in this process. One that cannot be opened is tried again
// with each delivery, so its files wait as they would for any sink that is down.
//
// It is open while its courier or an upload holds it. So an upload can outlast
// the sink's removal, and the sink can come back before the upload has ended.
type localSink struct {
	mu      sync.Mutex
	options egresssink.Options
	holds   int
	sink    *egresssink.Sink
	handler http.Handler
}

func (l *localSink) hold() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.holds++
}

func (l *localSink) release() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.holds--; l.holds > 0 || l.sink == nil {
		return nil
	}
	sink := l.sink
	l.sink, l.handler = nil, nil
	return sink.Close()
}

func (l *localSink) open() (*egresssink.Sink, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.holds == 0 {
		return nil, errors.New("the sink has been removed")
	}
	if l.sink == nil {
		sink, err := egresssink.Open(l.options)
		if err != nil {
			return nil, fmt.Errorf("open the EgressSink in %s: %w", l.options.Dir, err)
		}
		l.sink, l.handler = sink, sink.Handler()
	}
	return l.sink, nil
}

func (l *localSink) adjust(spec bundle.EgressSink) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.options.DropMetadata, l.options.Retention = spec.DropMetadata, spec.Retention
	if l.sink != nil {
		l.sink.SetDropMetadata(spec.DropMetadata)
		l.sink.SetRetention(spec.Retention)
	}
}

// endRetention keeps a removed sink from removing files while its last uploads run.
func (l *localSink) endRetention() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.options.Retention = 0; l.sink != nil {
		l.sink.SetRetention(0)
	}
}

func (l *localSink) Deliver(ctx context.Context, files []egresssink.File) ([]error, error) {
	sink, err := l.open()
	if err != nil {
		return nil, err
	}
	return sink.Deliver(ctx, files)
}

// ServeHTTP serves DeltaFi's endpoints.
func (l *localSink) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	l.hold()
	defer func() {
		if err := l.release(); err != nil {
			l.options.Log.Error("cannot close a removed sink", "error", err)
		}
	}()
	if _, err := l.open(); err != nil {
		unavailable(w, err.Error())
		return
	}
	l.handler.ServeHTTP(w, r)
}

func unavailable(w http.ResponseWriter, why string) {
	w.Header().Set("Retry-After", "5")
	http.Error(w, why, http.StatusServiceUnavailable)
}
