// Package httpserve holds what all of deltagate's HTTP servers share: limits,
// deadlines that move with progress, a graceful stop, and the checks that keep
// web pages away from a loopback port.
package httpserve

import (
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync/atomic"
	"time"
)

const (
	// MaxHeaderBytes admits 1 MiB of metadata written as \u escapes, which
	// triples its size, with room for the other headers.
	MaxHeaderBytes = 3<<20 + 64<<10

	// StallTimeout is how long a peer may send or read nothing in mid-request.
	StallTimeout = time.Minute

	// idleTimeout outlasts the 90 s for which Go clients and proxies keep a
	// connection, so that they close it and never send into a closing one.
	idleTimeout = 2 * time.Minute

	// maxUploads bounds the requests with a body, whatever they are for. Handlers
	// that weigh their requests refuse before it is reached.
	maxUploads = 4096
)

// Serve answers requests on listener until ctx ends. It then stops accepting
// and returns once the requests in flight have finished or stalled.
func Serve(ctx context.Context, listener net.Listener, handler http.Handler, log *slog.Logger) error {
	return ServeTLS(ctx, listener, nil, handler, log)
}

// ServeTLS is Serve behind TLS, unless secure is nil.
func ServeTLS(ctx context.Context, listener net.Listener, secure *tls.Config, handler http.Handler, log *slog.Logger) error {
	listener = &boundedListener{Listener: listener, turns: make(chan struct{}, headerTurns)}
	if secure != nil {
		listener = tls.NewListener(listener, secure)
	}
	server := &http.Server{
		Handler:           EndStalls(admit(handler), StallTimeout),
		ReadHeaderTimeout: StallTimeout,
		IdleTimeout:       idleTimeout,
		MaxHeaderBytes:    MaxHeaderBytes,
		ConnState:         followState,
		ConnContext:       withConn,
		ErrorLog:          slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return fmt.Errorf("serve on %s: %w", listener.Addr(), err)
	case <-ctx.Done():
	}
	err := server.Shutdown(context.WithoutCancel(ctx))
	<-failed
	return err
}

// admit takes a connection out of the lobby for as long as next serves it.
func admit(next http.Handler) http.Handler {
	var uploads atomic.Int32
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.ContentLength != 0 {
			defer uploads.Add(-1)
			if uploads.Add(1) > maxUploads {
				Overloaded(w)
				return
			}
		}
		c := r.Context().Value(connKey{}).(*conn)
		c.lobby.leave(c)
		defer c.lobby.enter(c)
		next.ServeHTTP(w, r)
	})
}

// Overloaded refuses a request for now.
func Overloaded(w http.ResponseWriter) {
	w.Header().Set("Retry-After", "1")
	// Otherwise the server would first wait for the body of a slow sender.
	w.Header().Set("Connection", "close")
	http.Error(w, "the server is overloaded; try again shortly", http.StatusServiceUnavailable)
}
