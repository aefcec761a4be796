package client

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"time"
)

// watch ends a request whose server has gone silent. Its clock stops while the
// caller's own reader or writer is the slow one.
type watch struct {
	ctx     context.Context
	cancel  context.CancelCauseFunc
	timer   *time.Timer
	url     string
	timeout time.Duration
}

func newWatch(ctx context.Context, url string, timeout time.Duration) *watch {
	w := &watch{url: url, timeout: timeout}
	w.ctx, w.cancel = context.WithCancelCause(ctx)
	w.timer = time.AfterFunc(timeout, func() {
		w.cancel(&ConnectionError{URL: url, Err: fmt.Errorf("the server was silent for %s", timeout)})
	})
	return w
}

func (w *watch) end() {
	w.timer.Stop()
	w.cancel(nil)
}

// explain blames the connection for err, unless the request was ended from this side.
func (w *watch) explain(err error) error {
	if cause := context.Cause(w.ctx); cause != nil {
		return cause
	}
	return &ConnectionError{URL: w.url, Err: err}
}

// upload is the body of a request. Its own failures are not the connection's.
type upload struct {
	watch   *watch
	request request
	sent    int64
}

func (u *upload) Read(p []byte) (int, error) {
	u.watch.timer.Stop()
	n, err := u.request.stream.Read(p)
	ended := err == io.EOF
	u.sent += int64(n)
	if size := u.request.size; size >= 0 && (u.sent > size || ended && u.sent < size) {
		n, ended, err = 0, false, fmt.Errorf("the content does not have the %d bytes that were announced", size)
	}
	if err != nil && !ended {
		u.watch.cancel(err)
	} else if err == nil || !u.request.patient {
		u.watch.timer.Reset(u.watch.timeout)
	}
	return n, err
}

func (*upload) Close() error { return nil }

// reply is a response whose body is read under watch.
type reply struct {
	*http.Response
	watch *watch
}

func (r *reply) Read(p []byte) (int, error) {
	r.watch.timer.Reset(r.watch.timeout)
	n, err := r.Body.Read(p)
	r.watch.timer.Stop()
	if err != nil && err != io.EOF {
		err = r.watch.explain(fmt.Errorf("the reply was cut off: %w", err))
	}
	return n, err
}

func (r *reply) Close() error {
	defer r.watch.end()
	return r.Body.Close()
}
