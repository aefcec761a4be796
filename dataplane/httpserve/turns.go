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

type turnListener struct {
	net.Listener
	turns chan struct{}
}

func (l turnListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return &turnConn{Conn: conn, turns: l.turns, closed: make(chan struct{})}, nil
}

// turnConn keeps a turn until the handler takes the request on by reading its
// body, or the request ends: a refused one holds its headers while it is drained.
type turnConn struct {
	net.Conn
	turns chan struct{}

	pastHeaders, hasTurn atomic.Bool
	headerBytes          atomic.Int64
	closed               chan struct{}
	closing              sync.Once
}

func (c *turnConn) Read(p []byte) (int, error) {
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
	c.headerBytes.Add(int64(n))
	return n, err
}

func (c *turnConn) endTurn() {
	if c.hasTurn.Swap(false) {
		<-c.turns
	}
}

func (c *turnConn) Close() error {
	c.closing.Do(func() { close(c.closed) })
	return c.Conn.Close()
}

// CloseWrite lets net/http get a refusal across to a peer that is still sending.
func (c *turnConn) CloseWrite() error {
	if tcp, ok := c.Conn.(*net.TCPConn); ok {
		return tcp.CloseWrite()
	}
	return nil
}

func turnConnOf(conn net.Conn) *turnConn {
	if secure, ok := conn.(*tls.Conn); ok {
		conn = secure.NetConn()
	}
	return conn.(*turnConn)
}

// followTurns is an http.Server's ConnState. A connection becomes active once its headers have been read.
func followTurns(conn net.Conn, state http.ConnState) {
	c := turnConnOf(conn)
	c.pastHeaders.Store(state == http.StateActive)
	if state != http.StateActive {
		c.headerBytes.Store(0)
		c.endTurn()
	}
}

type turnKey struct{}

func withTurn(ctx context.Context, conn net.Conn) context.Context {
	return context.WithValue(ctx, turnKey{}, turnConnOf(conn))
}
