package outbound

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"sync/atomic"
	"time"
)

// smallBody fits into a socket's buffer, so watching it would show no progress.
const smallBody = 64 << 10

// watchdog ends one exchange. It runs only while the server is the one being waited for.
type watchdog struct {
	ctx     context.Context
	cancel  context.CancelCauseFunc
	timer   *time.Timer
	timeout time.Duration
	host    string
	// replied stops a request's body that is still being read from moving the timer.
	replied atomic.Bool
}

func watch(ctx context.Context, timeout time.Duration, host string) *watchdog {
	w := &watchdog{timeout: timeout, host: host}
	w.ctx, w.cancel = context.WithCancelCause(ctx)
	w.timer = time.AfterFunc(timeout, func() { w.cancel(os.ErrDeadlineExceeded) })
	return w
}

// follow leaves a small body in memory as it is, for net/http to send in one write with the headers.
func (w *watchdog) follow(request *http.Request) {
	again := request.GetBody
	if request.Body == nil || request.Body == http.NoBody || again != nil && request.ContentLength > 0 && request.ContentLength <= smallBody {
		return
	}
	request.Body = &requestBody{request.Body, w}
	if again != nil {
		request.GetBody = func() (io.ReadCloser, error) {
			body, err := again()
			return &requestBody{body, w}, err
		}
	}
}

func (w *watchdog) answered() {
	w.replied.Store(true)
	w.timer.Stop()
}

func (w *watchdog) end() {
	w.answered()
	w.cancel(nil)
}

// explain words a failure alike each time, without the local port.
func (w *watchdog) explain(err error, hidden secrets) error {
	text := err.Error()
	if lookup, ok := errors.AsType[*net.DNSError](err); ok && lookup.IsNotFound {
		text = "no such host"
	} else if ok {
		text = "the name could not be looked up"
	} else if operation, ok := errors.AsType[*net.OpError](err); ok {
		text = operation.Err.Error()
	}
	switch {
	case errors.Is(context.Cause(w.ctx), os.ErrDeadlineExceeded):
		err, text = os.ErrDeadlineExceeded, fmt.Sprintf("timed out after %v without progress", w.timeout)
	case errors.Is(err, io.EOF):
		// Lest it pass for the end of some content.
		err, text = io.ErrUnexpectedEOF, "the connection was closed"
	}
	text = "call " + w.host + ": " + hidden.excerpt(text)
	if _, untrusted := errors.AsType[x509.UnknownAuthorityError](err); untrusted {
		text += "\nif the server has a private CA, name it in tls.caSecretRef"
	}
	return &callError{text: text, cause: err}
}

type callError struct {
	text  string
	cause error
}

func (e *callError) Error() string { return e.text }
func (e *callError) Unwrap() error { return e.cause }

type requestBody struct {
	io.ReadCloser
	*watchdog
}

func (b *requestBody) Read(p []byte) (int, error) {
	if b.replied.Load() {
		return b.ReadCloser.Read(p)
	}
	b.timer.Stop()
	n, err := b.ReadCloser.Read(p)
	if !b.replied.Load() {
		b.timer.Reset(b.timeout)
	}
	return n, err
}

type replyBody struct {
	io.ReadCloser
	*watchdog
}

func (b *replyBody) Read(p []byte) (int, error) {
	b.timer.Reset(b.timeout)
	n, err := b.ReadCloser.Read(p)
	b.timer.Stop()
	if err != nil && err != io.EOF {
		err = b.explain(err, nil)
	}
	return n, err
}

func (b *replyBody) Close() error {
	defer b.end()
	return b.ReadCloser.Close()
}
