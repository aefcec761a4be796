package httpserve_test

import (
	"context"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/deltagate/deltagate/dataplane/httpserve"
)

func TestLargeHeadersTakeTurnsAndDelayNoSmallOnes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		listener, ended := pipes{conns: make(chan net.Conn)}, make(chan error)
		ctx, stop := context.WithCancel(t.Context())
		var sent, handled atomic.Int32
		go func() {
			ended <- httpserve.Serve(ctx, listener, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
				handled.Add(1)
				_, _ = io.Copy(io.Discard, r.Body) // never arrives
			}), slog.New(slog.DiscardHandler))
		}()
		send := func(padding int, finish <-chan struct{}) {
			ours, theirs := net.Pipe()
			listener.conns <- theirs
			go func() {
				defer ours.Close()
				_, _ = io.WriteString(ours, "POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 1\r\nPadding: "+strings.Repeat("x", padding))
				sent.Add(1)
				<-finish
				_, _ = io.WriteString(ours, "\r\n\r\n")
				<-ctx.Done()
			}()
		}
		now, later := make(chan struct{}), make(chan struct{})
		close(now)
		for range 20 {
			send(100<<10, later)
		}
		send(10<<10, now)
		synctest.Wait()
		if sent.Load() != 4+1 || handled.Load() != 1 {
			t.Errorf("%d requests were read and %d handled; want four large ones read, and the small one handled", sent.Load(), handled.Load())
		}
		close(later)
		synctest.Wait()
		if handled.Load() != 21 {
			t.Errorf("%d of 21 requests were handled", handled.Load())
		}
		stop()
		if err := <-ended; err != nil {
			t.Error(err)
		}
		time.Sleep(time.Hour) // lets the server's own timers run out
	})
}
