package faults_test

import (
	"bytes"
	"io"
	"net"
	"sync/atomic"
	"testing"

	toxiproxy "github.com/Shopify/toxiproxy/v2"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/rs/zerolog"
)

func link(t *testing.T, upstream string) *toxiproxy.Proxy {
	server := toxiproxy.NewServer(toxiproxy.NewMetricsContainer(prometheus.NewRegistry()), zerolog.Nop())
	proxy := toxiproxy.NewProxy(server, upstream, "127.0.0.1:0", upstream)
	must(t, proxy.Start())
	t.Cleanup(proxy.Stop)
	return proxy
}

// commitLoser stands before PostgreSQL. While lose is above zero, it passes on
// the COMMIT of new records and hangs up in place of the reply.
type commitLoser struct {
	net.Listener
	lose atomic.Int32
	// then runs in place of each lost reply.
	then atomic.Pointer[func()]
}

func loseCommits(t *testing.T, upstream string) *commitLoser {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	l := &commitLoser{Listener: listener}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go l.relay(client, upstream)
		}
	}()
	return l
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func (l *commitLoser) relay(client net.Conn, upstream string) {
	defer client.Close()
	server, err := net.Dial("tcp", upstream)
	if err != nil {
		return
	}
	var doomed atomic.Bool
	go func() {
		defer server.Close()
		inserting := false
		_, _ = io.Copy(writerFunc(func(p []byte) (int, error) {
			inserting = inserting || bytes.Contains(p, []byte("INSERT INTO files"))
			if bytes.HasSuffix(p, []byte("COMMIT\x00")) {
				doomed.Store(inserting && l.lose.Load() > 0)
				inserting = false
			}
			return server.Write(p)
		}), client)
	}()
	_, _ = io.Copy(writerFunc(func(p []byte) (int, error) {
		if !doomed.Load() {
			return client.Write(p)
		}
		if then := l.then.Load(); then != nil {
			(*then)()
		}
		l.lose.Add(-1)
		return 0, io.ErrClosedPipe
	}), server)
}
