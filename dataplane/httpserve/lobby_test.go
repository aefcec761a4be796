package httpserve_test

import (
	"bufio"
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

const (
	probe  = "GET /probe HTTP/1.1\r\nHost: a\r\n\r\n"
	upload = "POST /upload HTTP/1.1\r\nHost: a\r\nContent-Length: 1\r\n\r\n"
)

// withServer gives test a way to open a connection and send text on it.
func withServer(t *testing.T, test func(t *testing.T, dial func(text string) net.Conn)) {
	synctest.Test(t, func(t *testing.T) {
		listener, ended := pipes{conns: make(chan net.Conn)}, make(chan error)
		ctx, stop := context.WithCancel(t.Context())
		go func() {
			ended <- httpserve.Serve(ctx, listener, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
				if r.URL.Path == "/upload" {
					_, _ = io.Copy(io.Discard, r.Body) // a failure shows at the sender
				}
			}), slog.New(slog.DiscardHandler))
		}()
		test(t, func(text string) net.Conn {
			ours, theirs := net.Pipe()
			context.AfterFunc(ctx, func() { _ = ours.Close() })
			listener.conns <- theirs
			if text != "" {
				_, _ = io.WriteString(ours, text) // a failure shows in the reply
			}
			return ours
		})
		stop()
		if err := <-ended; err != nil {
			t.Error(err)
		}
		time.Sleep(time.Hour) // lets the server's own timers run out
	})
}

func wantStatus(t *testing.T, conn net.Conn, status int) {
	t.Helper()
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil || response.Body.Close() != nil || response.StatusCode != status {
		t.Errorf("got %v, %v; want %d", response, err, status)
	}
}

func TestWaitingConnectionsMakeRoomAndUploadsStay(t *testing.T) {
	for name, c := range map[string]struct {
		text        string
		least, most int32
	}{
		"silent":       {"", 2000, 2048},
		"idle":         {probe, 2000, 2048},
		"long headers": {"GET / HTTP/1.1\r\nPadding: " + strings.Repeat("x", 30<<10), 500, 600},
		"refused":      {strings.Replace(upload, "/upload", "/refused", 1), 2000, 2048},
	} {
		t.Run(name, func(t *testing.T) {
			withServer(t, func(t *testing.T, dial func(string) net.Conn) {
				slow := dial(upload)
				synctest.Wait()
				var open atomic.Int32
				for range c.most + 100 {
					conn := dial(c.text)
					open.Add(1)
					go func() {
						defer open.Add(-1)
						_, _ = io.Copy(io.Discard, conn) // until it is closed
					}()
				}
				synctest.Wait()
				if n := open.Load(); n < c.least || n > c.most {
					t.Errorf("%d connections are open", n)
				}
				wantStatus(t, dial(probe), http.StatusOK)
				_, _ = io.WriteString(slow, "x") // a failure shows in the reply
				wantStatus(t, slow, http.StatusOK)
			})
		})
	}
}

func TestUploadsPastTheLimitAreRefusedButProbesAreNot(t *testing.T) {
	withServer(t, func(t *testing.T, dial func(string) net.Conn) {
		first := dial(upload)
		for range 4095 {
			dial(upload)
		}
		synctest.Wait()
		wantStatus(t, dial(upload), http.StatusServiceUnavailable)
		wantStatus(t, dial(probe), http.StatusOK)
		_, _ = io.WriteString(first, "x") // a failure shows in the reply
		wantStatus(t, first, http.StatusOK)
		wantStatus(t, dial(upload+"x"), http.StatusOK)
	})
}
