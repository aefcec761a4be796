// Package servertest runs a real data plane inside a test.
package servertest

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"testing"

	"github.com/deltagate/deltagate/bundle"
	"github.com/deltagate/deltagate/dataplane/auth"
	"github.com/deltagate/deltagate/dataplane/backend"
	"github.com/deltagate/deltagate/dataplane/server"
)

// Source returns a data source with a route, of the same name, to each of the EgressSinks.
func Source(name string, sinks ...string) bundle.DataSource {
	source := bundle.DataSource{Name: name}
	for _, sink := range sinks {
		source.Routes = append(source.Routes, bundle.Route{Name: sink, To: bundle.EgressSink{Name: sink}.Ref(), Flow: name})
	}
	return source
}

// Default returns the data source "default", routed to the EgressSink "egress-sink".
func Default() *bundle.Bundle {
	return &bundle.Bundle{
		DataSources: []bundle.DataSource{Source("default", server.OfferedSink)},
		EgressSinks: []bundle.EgressSink{{Name: server.OfferedSink}},
	}
}

// Server is a running data plane.
type Server struct {
	*server.Server
	URL, SinkURL, MetricsURL string
	backend.Location
	Log, Audit *Buffer
	Client     *http.Client
	// Stop ends the server gracefully. The end of the test does so too.
	Stop func() error
}

// Start runs a server on loopback, in a new directory unless adjust names one.
func Start(t testing.TB, config *bundle.Bundle, adjust ...func(*server.Options)) *Server {
	t.Helper()
	s := &Server{Log: &Buffer{}, Audit: &Buffer{}, Client: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64}}}
	options := server.Options{
		Location: backend.Location{DataDir: t.TempDir()}, Auth: auth.Auto,
		Log: slog.New(slog.NewTextHandler(s.Log, nil)), Audit: slog.New(slog.NewJSONHandler(s.Audit, nil)),
	}
	options.Listener, s.URL = listen(t)
	options.SinkListener, s.SinkURL = listen(t)
	options.MetricsListener, s.MetricsURL = listen(t)
	for _, change := range adjust {
		change(&options)
	}
	s.Location = options.Location

	var err error
	if s.Server, err = server.Open(t.Context(), options, config); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error, 1)
	go func() { done <- s.Run(ctx) }()
	stop := sync.OnceValue(func() error {
		s.Client.CloseIdleConnections()
		cancel()
		return errors.Join(<-done, s.Close())
	})
	stopped := false
	s.Stop = func() error {
		stopped = true
		return stop()
	}
	t.Cleanup(func() {
		if err := stop(); err != nil && !stopped {
			t.Errorf("stop the server: %v", err)
		}
		if t.Failed() {
			t.Logf("the server's log:\n%.4000s", s.Log)
		}
	})
	return s
}

func listen(t testing.TB) (net.Listener, string) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	return listener, "http://" + listener.Addr().String()
}

// Buffer collects a log, and is safe for concurrent use.
type Buffer struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (b *Buffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *Buffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}
