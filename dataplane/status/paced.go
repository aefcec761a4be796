package status

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// quick is the cost up to which a count is made afresh for each caller.
	quick = 25 * time.Millisecond
	// pace is how many times its own cost a slower one is reused, which holds it to 5% of a core.
	pace = 20
)

// paced is a count whose cost grows with what it counts.
type paced[T any] struct {
	count func(context.Context) (T, error)

	counting sync.Mutex
	last     atomic.Pointer[counted[T]]
	// outdated is when something last happened that a caller expects to see.
	outdated atomic.Pointer[time.Time]
}

type counted[T any] struct {
	value T
	began time.Time
	cost  time.Duration
}

func (p *paced[T]) outdate() { p.outdated.Store(new(time.Now())) }

// get returns a count that is current, or else slow to make.
func (p *paced[T]) get(ctx context.Context) (*counted[T], error) {
	last, outdated := p.last.Load(), p.outdated.Load()
	// The age covers a refresh that keeps failing.
	if last != nil && last.cost > quick && time.Since(last.began) < 2*max(pace*last.cost, idleEvery) && (outdated == nil || last.began.After(*outdated)) {
		return last, nil
	}
	return p.since(ctx, time.Now())
}

// refresh returns a count that is no older than every, or than its cost allows.
func (p *paced[T]) refresh(ctx context.Context, every time.Duration) (*counted[T], error) {
	if last := p.last.Load(); last != nil && last.cost > quick {
		every = pace * last.cost
	}
	return p.since(ctx, time.Now().Add(-every))
}

// since returns a count that began after the given time. Callers who wait together share one.
func (p *paced[T]) since(ctx context.Context, earliest time.Time) (*counted[T], error) {
	p.counting.Lock()
	defer p.counting.Unlock()
	if last := p.last.Load(); last != nil && last.began.After(earliest) {
		return last, nil
	}
	began := time.Now()
	value, err := p.count(ctx)
	if err != nil {
		return nil, err
	}
	fresh := &counted[T]{value: value, began: began, cost: time.Since(began)}
	p.last.Store(fresh)
	return fresh, nil
}
