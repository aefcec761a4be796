package main

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"math"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// load sends traffic over raw keep-alive connections, each with one request in
// flight. It shares the cores with the server, so a request is built once and
// only its serial numbers change.
type load struct {
	senders []*sender
	sent    atomic.Int64 // files; the source of serial numbers too
	names   int64
	hangUp  context.CancelFunc
}

type sender struct {
	conn    net.Conn
	in      *bufio.Reader
	request []byte
	serials [][]byte     // the parts of request to number
	reply   bytes.Buffer // the body of the last one
}

// connect opens the connections, which last until hangUp or the end of ctx.
func connect(ctx context.Context, address string, t traffic) (*load, error) {
	ctx, hangUp := context.WithCancel(ctx)
	l := &load{names: cmp.Or(t.names, math.MaxInt64), hangUp: hangUp}
	for range t.connections {
		conn, err := net.Dial("tcp", address)
		if err != nil {
			hangUp()
			return nil, err
		}
		context.AfterFunc(ctx, func() { _ = conn.Close() })
		s := &sender{conn: conn, in: bufio.NewReader(conn), request: t.wire(address)}
		for rest := s.request; ; {
			i := bytes.Index(rest, []byte(serial))
			if i < 0 {
				break
			}
			s.serials, rest = append(s.serials, rest[i:i+len(serial)]), rest[i+len(serial):]
		}
		l.senders = append(l.senders, s)
	}
	return l, nil
}

// sendFor sends for d, and waits for the replies that are due. Anything but a 200 is an error.
func (l *load) sendFor(d time.Duration) error {
	end := time.Now().Add(d)
	var group errgroup.Group
	for _, s := range l.senders {
		group.Go(func() error {
			err := s.conn.SetDeadline(end.Add(patience))
			for err == nil && time.Now().Before(end) {
				err = l.send(s)
			}
			return err
		})
	}
	return group.Wait()
}

// send makes one request, and leaves the answer in s.reply.
func (l *load) send(s *sender) error {
	last := l.sent.Add(int64(len(s.serials)))
	for i, digits := range s.serials {
		n := (last - int64(i)) % l.names
		for place := len(digits) - 1; place >= 0; place-- {
			digits[place], n = '0'+byte(n%10), n/10
		}
	}
	// A server that refuses a large request hangs up on it, and its reply says why.
	_, writeErr := s.conn.Write(s.request)
	resp, err := http.ReadResponse(s.in, nil)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if err := refusal(resp); err != nil {
		return err
	}
	s.reply.Reset()
	if _, err := s.reply.ReadFrom(resp.Body); err != nil {
		return err
	}
	return writeErr
}

// throughput is the outcome of a timed load.
type throughput struct {
	rate  float64 // files per second
	total int64   // files, with those of the warm-up
}

// drive warms a server up, and then times t against it. With a counter of
// deliveries, the clock runs until every file is delivered.
func (r *run) drive(address string, t traffic, delivered counter) (throughput, error) {
	l, err := connect(r.ctx, address, t)
	if err != nil {
		return throughput{}, err
	}
	defer l.hangUp()
	phase := func(d time.Duration) error {
		if err := l.sendFor(d); err != nil || delivered == nil {
			return err
		}
		return r.await(delivered, l.sent.Load())
	}
	if err := r.settle(); err != nil {
		return throughput{}, err
	}
	if err := phase(r.duration / 8); err != nil {
		return throughput{}, err
	}
	warmUp, began := l.sent.Load(), time.Now()
	err = phase(r.duration)
	total := l.sent.Load()
	return throughput{rate: float64(total-warmUp) / time.Since(began).Seconds(), total: total}, err
}
