package httpserve

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"runtime/debug"
	"strconv"
)

// InProcess is an http.RoundTripper that calls a handler directly. Bodies stream both ways.
type InProcess struct {
	Handler http.Handler
	// RemoteAddr is where the handler takes the requests to come from.
	RemoteAddr string
	Log        *slog.Logger
}

// RoundTrip returns once the reply begins. Closing its body ends the handler and waits for it.
func (t InProcess) RoundTrip(out *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancel(out.Context())
	in := out.Clone(ctx)
	in.RemoteAddr, in.RequestURI = t.RemoteAddr, out.URL.RequestURI()
	if in.Body == nil {
		in.Body = http.NoBody
	}
	reader, writer := io.Pipe()
	body := &pipedBody{PipeReader: reader, cancel: cancel, done: make(chan struct{})}
	reply := &pipedReply{PipeWriter: writer, header: http.Header{}, begun: make(chan struct{})}
	go func() {
		defer close(body.done)
		defer in.Body.Close()
		defer func() { reply.end(t.failure(recover())) }()
		t.Handler.ServeHTTP(reply, in)
	}()
	<-reply.begun
	reply.response.Body, reply.response.Request = body, out
	return reply.response, nil
}

// failure does for a panic what net/http would: it breaks this reply and no other.
func (t InProcess) failure(panicked any) error {
	if panicked == nil {
		return nil
	}
	if panicked != http.ErrAbortHandler { //nolint:errorlint // a panic's value is not wrapped
		t.Log.Error("request failed", "error", fmt.Sprint(panicked), "stack", string(debug.Stack()))
	}
	return http.ErrAbortHandler
}

type pipedReply struct {
	*io.PipeWriter
	header   http.Header
	response *http.Response
	begun    chan struct{}
}

func (p *pipedReply) Header() http.Header { return p.header }

func (p *pipedReply) WriteHeader(status int) {
	if p.response != nil {
		return
	}
	length, err := strconv.ParseInt(p.header.Get("Content-Length"), 10, 64)
	if err != nil {
		length = -1
	}
	p.response = &http.Response{StatusCode: status, Header: p.header.Clone(), ContentLength: length}
	close(p.begun)
}

func (p *pipedReply) Write(data []byte) (int, error) {
	p.WriteHeader(http.StatusOK)
	return p.PipeWriter.Write(data)
}

// Flush has only the header to send, since a write returns when it has been read.
func (p *pipedReply) Flush() { p.WriteHeader(http.StatusOK) }

func (p *pipedReply) end(failure error) {
	if failure != nil {
		p.WriteHeader(http.StatusInternalServerError)
	}
	p.Flush()
	_ = p.CloseWithError(failure) // it always returns nil
}

type pipedBody struct {
	*io.PipeReader
	cancel context.CancelFunc
	done   chan struct{}
}

func (b *pipedBody) Close() error {
	// Cancelled first, the handler takes its failed write for a caller who has left.
	b.cancel()
	err := b.PipeReader.Close()
	<-b.done
	return err
}
