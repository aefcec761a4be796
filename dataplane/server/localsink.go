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
type localSink struct {
	mu      sync.Mutex
	options egresssink.Options
	sink    *egresssink.Sink
	handler http.Handler
	closed  bool
}

func (l *localSink) open() (*egresssink.Sink, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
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

func (l *localSink) adjust(spec bundle.EgressSink) error {
	l.mu.Lock()
	l.options.DropMetadata, l.options.Retention = spec.DropMetadata, spec.Retention
	l.mu.Unlock()
	sink, err := l.open()
	if err == nil {
		sink.SetDropMetadata(spec.DropMetadata)
		sink.SetRetention(spec.Retention)
	}
	return err
}

func (l *localSink) Deliver(ctx context.Context, files []egresssink.File) ([]error, error) {
	sink, err := l.open()
	if err != nil {
		return nil, err
	}
	return sink.Deliver(ctx, files)
}

func (l *localSink) close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed = true; l.sink == nil {
		return nil
	}
	return l.sink.Close()
}
