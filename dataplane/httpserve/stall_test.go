package httpserve_test

import (
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"github.com/deltagate/deltagate/dataplane/httpserve"
)

// pipes is a listener in memory, so that a test can run on a fake clock.
type pipes struct {
	net.Listener
	conns chan net.Conn
}

func (p pipes) Accept() (net.Conn, error) {
	if conn, open := <-p.conns; open {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (p pipes) Close() error { close(p.conns); return nil }

// call has handler serve a request with a body of five bytes, and returns its outcome.
func call(t *testing.T, handler func(http.ResponseWriter, *http.Request) error, client func(net.Conn)) (err error) {
	synctest.Test(t, func(t *testing.T) {
		listener, outcome := pipes{conns: make(chan net.Conn, 1)}, make(chan error, 1)
		server := &http.Server{Handler: httpserve.EndStalls(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			outcome <- handler(w, r)
		}), time.Minute)}
		go func() { _ = server.Serve(listener) }()
		ours, theirs := net.Pipe()
		listener.conns <- theirs
		_, _ = io.WriteString(ours, "POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 5\r\n\r\n")
		client(ours)
		err = <-outcome
		if err := errors.Join(ours.Close(), server.Close()); err != nil {
			t.Error(err)
		}
		time.Sleep(time.Hour) // lets the server's own timers run out
	})
	return err
}

func readAll(_ http.ResponseWriter, r *http.Request) error {
	_, err := io.ReadAll(r.Body)
	return err
}

func drip(bytes int) func(net.Conn) {
	return func(conn net.Conn) {
		for range bytes {
			time.Sleep(50 * time.Second)
			_, _ = io.WriteString(conn, "x")
		}
	}
}

func TestASlowUploadLivesAndSoDoesASlowAnswer(t *testing.T) {
	if err := call(t, func(w http.ResponseWriter, r *http.Request) error {
		err := readAll(w, r)
		time.Sleep(time.Hour)
		return errors.Join(err, r.Context().Err())
	}, drip(5)); err != nil {
		t.Error(err)
	}
}

func TestAStalledUploadEnds(t *testing.T) {
	if err := call(t, readAll, drip(4)); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

func TestAStalledDownloadEnds(t *testing.T) {
	if err := call(t, func(w http.ResponseWriter, r *http.Request) error {
		err := readAll(w, r)
		if err == nil {
			_, err = w.Write(make([]byte, 1<<20))
		}
		return err
	}, drip(5)); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

func TestASlowDownloadOfOneLargeWriteLives(t *testing.T) {
	if err := call(t, func(w http.ResponseWriter, r *http.Request) error {
		err := readAll(w, r)
		if err == nil {
			_, err = w.Write(make([]byte, 1<<20))
		}
		return err
	}, func(conn net.Conn) {
		drip(5)(conn)
		for range 16 {
			time.Sleep(25 * time.Second)
			_, _ = io.CopyN(io.Discard, conn, 64<<10)
		}
		go func() { _, _ = io.Copy(io.Discard, conn) }()
	}); err != nil {
		t.Error(err)
	}
}
