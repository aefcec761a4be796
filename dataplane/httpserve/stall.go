package httpserve

import (
	"io"
	"net/http"
	"time"
)

// EndStalls gives every read of a request's body and every write of its reply
// a fresh deadline, so that a slow transfer lives and a stalled one ends.
func EndStalls(next http.Handler, timeout time.Duration) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		t := &transfer{ResponseWriter: w, body: r.Body, control: *http.NewResponseController(w), timeout: timeout}
		// The server looks at its own body to decide whether to reuse the connection.
		defer func() { r.Body = t.body }()
		if r.ContentLength != 0 {
			r.Body = t
			t.conn, _ = r.Context().Value(connKey{}).(*conn)
			// Also bounds the server's draining of a body that the handler never reads.
			t.extendRead()
		}
		// The first read of the body may write "100 Continue".
		t.extendWrite()
		next.ServeHTTP(t, r)
		t.extendWrite()
	})
}

// transfer is both the body and the ResponseWriter, to save an allocation per request.
type transfer struct {
	http.ResponseWriter
	body    io.ReadCloser
	control http.ResponseController
	timeout time.Duration
	// conn is nil once it has been told that the body is being read.
	conn *conn
}

// Setting a deadline fails only on a connection that is gone, which the read
// or write that follows reports.
func (t *transfer) extendRead()  { _ = t.control.SetReadDeadline(time.Now().Add(t.timeout)) }
func (t *transfer) extendWrite() { _ = t.control.SetWriteDeadline(time.Now().Add(t.timeout)) }

func (t *transfer) Read(p []byte) (int, error) {
	if t.conn != nil {
		t.conn.endTurn()
		t.conn = nil
	}
	t.extendRead()
	n, err := t.body.Read(p)
	if err == io.EOF {
		// Past the body, the server reads only to notice a hang-up. A deadline
		// there would cancel a request that merely takes long to answer.
		_ = t.control.SetReadDeadline(time.Time{})
	}
	return n, err
}

func (t *transfer) Close() error { return t.body.Close() }

// writeStep is how much of a reply must get out within one timeout.
const writeStep = 64 << 10

func (t *transfer) Write(p []byte) (written int, _ error) {
	for {
		t.extendWrite()
		n, err := t.ResponseWriter.Write(p[written:min(len(p), written+writeStep)])
		if written += n; err != nil || written == len(p) {
			return written, err
		}
	}
}

// Unwrap serves http.ResponseController.
func (t *transfer) Unwrap() http.ResponseWriter { return t.ResponseWriter }
