package httpserve

import (
	"container/list"
	"sync"
	"time"
)

const (
	lobbyMemory = 48 << 20
	// connMemory is about what a connection takes with its goroutine and buffers.
	connMemory = 24 << 10
	// headerCopies counts a header's copies while it is read.
	headerCopies = 2
	// lobbyGrace lets a burst of senders be heard before any is sent away.
	lobbyGrace = 100 * time.Millisecond
)

// lobby holds the connections that no handler is serving, and so no handler can
// refuse: those that are idle, have not finished their headers, or are being
// drained after a refusal. When it is full, it closes those that came first.
type lobby struct {
	mu     sync.Mutex
	queue  list.List // of *conn, by seat.since
	weight int
}

// seat is a connection's part of the lobby, and is guarded by the lobby's lock.
type seat struct {
	// place is nil while the connection is elsewhere.
	place  *list.Element
	since  time.Time
	weight int
}

// enter puts c at the end of the queue, also if it is there already.
func (l *lobby) enter(c *conn) {
	l.mu.Lock()
	defer l.mu.Unlock()
	select {
	case <-c.closed:
		return
	default:
	}
	if c.seat.since = time.Now(); c.seat.place == nil {
		c.seat.place = l.queue.PushBack(c)
	} else {
		l.queue.MoveToBack(c.seat.place)
	}
	l.weigh(c)
}

// reweigh follows a change in the headers that c holds.
func (l *lobby) reweigh(c *conn) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if c.seat.place != nil {
		l.weigh(c)
	}
}

func (l *lobby) weigh(c *conn) {
	// What lies beyond smallHeaders is bounded by the turns.
	weight := connMemory + headerCopies*int(min(c.headerBytes.Load(), smallHeaders))
	l.weight += weight - c.seat.weight
	c.seat.weight = weight
}

func (l *lobby) leave(c *conn) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if c.seat.place != nil {
		l.queue.Remove(c.seat.place)
		l.weight -= c.seat.weight
		c.seat = seat{}
	}
}

// trim closes connections until one more fits. It returns how long to wait
// before another try, if the rest have only just come.
func (l *lobby) trim() time.Duration {
	for {
		c, wait := l.surplus()
		if c == nil || wait > 0 {
			return wait
		}
		_ = c.Close() // it has nothing to flush
	}
}

// surplus returns the connection that has to go, if any, and how much is left of its grace.
func (l *lobby) surplus() (*conn, time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.weight+connMemory <= lobbyMemory {
		return nil, 0
	}
	c := l.queue.Front().Value.(*conn)
	return c, lobbyGrace - time.Since(c.seat.since)
}
