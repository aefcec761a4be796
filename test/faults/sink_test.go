package faults_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	toxiproxy "github.com/Shopify/toxiproxy/v2"

	"github.com/deltagate/deltagate/dataplane/egresssink"
)

const sinkToken = "secret"

// remoteSink is an EgressSink on a drive of its own, behind a link that can be cut.
type remoteSink struct {
	t       *testing.T
	drive   *drive
	link    *toxiproxy.Proxy
	sink    *egresssink.Sink
	handler atomic.Pointer[http.Handler]
	// hang, while it is set, holds deliveries until their senders leave.
	hang, hanging atomic.Bool
}

func newRemoteSink(t *testing.T) *remoteSink {
	s := &remoteSink{t: t, drive: newDrive(t)}
	s.start()
	server := httptest.NewServer(s)
	t.Cleanup(func() {
		server.Close()
		_ = s.sink.Close() // a failed test may have left it without a disk
	})
	s.link = link(t, server.Listener.Addr().String())
	return s
}

func (s *remoteSink) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if !s.hang.Load() || r.Method == http.MethodGet {
		(*s.handler.Load()).ServeHTTP(w, r)
		return
	}
	s.hanging.Store(true)
	_, _ = io.Copy(io.Discard, r.Body)
	<-r.Context().Done()
}

func (s *remoteSink) start() {
	var options egresssink.Options
	options.Dir, options.Tap = s.drive.mount()
	var err error
	s.sink, err = egresssink.Open(options)
	must(s.t, err)
	s.handler.Store(new(s.sink.APIHandler(sinkToken)))
}

func (s *remoteSink) restart() {
	_ = s.sink.Close() // it reports the fault
	s.start()
}
