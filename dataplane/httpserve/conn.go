package httpserve

import (
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"os"
	"sync"
	"sync/atomic"
	"time"
)

// net/http reads all of a request's headers before a handler can weigh or
// refuse it. So that many senders cannot fill memory that way, headers beyond
// smallHeaders are read by only a few connections at a time.
const (
	smallHeaders = 32 << 10
	headerTurns  = 4
)

// boundedListener bounds the memory that its connections take outside handlers.
type boundedListener struct {
	net.Listener
	turns chan struct{}
	lobby lobby
}

func (l *boundedListener) Accept() (net.Conn, error) {
	accepted, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	for wait := l.lobby.trim(); wait > 0; wait = l.lobby.trim() {
		time.Sleep(wait)
	}
	c := &conn{Conn: accepted, turns: l.turns, lobby: &l.lobby, closed: make(chan struct{})}
	l.lobby.enter(c)
	return c, nil
}

// conn keeps a turn until the handler takes the request on by reading its
// body, or the request ends: a refused one holds its headers while it is drained.
type conn struct {
	net.Conn
	turns chan struct{}
	lobby *lobby
	seat  seat

	pastHeaders, hasTurn atomic.Bool
	headerBytes          atomic.Int64
	closed               chan struct{}
	closing              sync.Once
}

func (c *conn) Read(p []byte) (int, error) {
	if c.pastHeaders.Load() {
		return c.Conn.Read(p)
	}
	if c.headerBytes.Load() > smallHeaders && !c.hasTurn.Load() {
		select {
		case c.turns <- struct{}{}:
			c.hasTurn.Store(true)
		case <-c.closed:
			return 0, net.ErrClosed
		case <-time.After(StallTimeout):
			return 0, os.ErrDeadlineExceeded
		}
	}
	n, err := c.Conn.Read(p)
	switch total := c.headerBytes.Add(int64(n)); {
	case n == 0:
	case total == int64(n):
		c.lobby.enter(c) // a request does not answer for the idle time before it
	case total-int64(n) < smallHeaders:
		c.lobby.reweigh(c)
		c.lobby.trim()
	}
	return n, err
}

func (c *conn) endTurn() {
	if c.hasTurn.Swap(false) {
		<-c.turns
	}
}

func (c *conn) Close() error {
	c.closing.Do(func() { close(c.closed) })
	c.lobby.leave(c)
	return c.Conn.Close()
}

// CloseWrite lets net/http get a refusal across to a peer that is still sending.
func (c *conn) CloseWrite() error {
	if tcp, ok := c.Conn.(*net.TCPConn); ok {
		return tcp.CloseWrite()
	}
	return nil
}

func unwrap(outer net.Conn) *conn {
	if secure, ok := outer.(*tls.Conn); ok {
		outer = secure.NetConn()
	}
	return outer.(*conn)
}

// followState is an http.Server's ConnState. A connection becomes active once its headers have been read.
func followState(outer net.Conn, state http.ConnState) {
	c := unwrap(outer)
	c.pastHeaders.Store(state == http.StateActive)
	if state == http.StateIdle || state == http.StateClosed {
		c.headerBytes.Store(0)
		c.endTurn()
		c.lobby.reweigh(c)
	}
}

type connKey struct{}

func withConn(ctx context.Context, outer net.Conn) context.Context {
	return context.WithValue(ctx, connKey{}, unwrap(outer))
}
