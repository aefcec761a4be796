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
	// After sprint, a count that nobody waits for rests restFactor times as long as it works, and leaves the core to ingress.
	sprint, restFactor = 250 * time.Millisecond, 9
)

// paced is a count whose cost grows with what it counts.
type paced[T any] struct {
	// count calls rest often, while it holds nothing of the catalog.
	count func(ctx context.Context, rest func()) (T, error)

	counting sync.Mutex
	waiting  atomic.Int32
	last     atomic.Pointer[counted[T]]
	// outdated is when something last happened that a caller expects to see.
	outdated atomic.Pointer[time.Time]
}

type counted[T any] struct {
	value T
	began time.Time
	// cost leaves out the rests.
	cost time.Duration
}

func (p *paced[T]) outdate() { p.outdated.Store(new(time.Now())) }

// get returns a count that is current, or else slow to make.
func (p *paced[T]) get(ctx context.Context) (*counted[T], error) {
	asked, outdated := time.Now(), p.outdated.Load()
	suits := func(c *counted[T]) bool {
		// The age covers a refresh that keeps failing.
		return c.began.After(asked) ||
			c.cost > quick && asked.Sub(c.began) < 2*max(pace*c.cost, idleEvery) && (outdated == nil || c.began.After(*outdated))
	}
	if last := p.last.Load(); last != nil && suits(last) {
		return last, nil
	}
	p.waiting.Add(1)
	defer p.waiting.Add(-1)
	return p.obtain(ctx, suits)
}

// refresh returns a count that is no older than every, or than its cost allows.
func (p *paced[T]) refresh(ctx context.Context, every time.Duration) (*counted[T], error) {
	asked := time.Now()
	return p.obtain(ctx, func(c *counted[T]) bool {
		if c.cost > quick {
			return asked.Sub(c.began) < pace*c.cost
		}
		return asked.Sub(c.began) < every
	})
}

// obtain counts unless the last count suits. Callers who wait together share one.
func (p *paced[T]) obtain(ctx context.Context, suits func(*counted[T]) bool) (*counted[T], error) {
	p.counting.Lock()
	defer p.counting.Unlock()
	if last := p.last.Load(); last != nil && suits(last) {
		return last, nil
	}
	began, rested := time.Now(), time.Duration(0)
	value, err := p.count(ctx, func() {
		now := time.Now()
		// Short naps let a caller who comes meanwhile end the rest.
		owed := restFactor*(now.Sub(began)-rested-sprint) - rested
		if owed < quick {
			return
		}
		for p.waiting.Load() == 0 && ctx.Err() == nil && time.Since(now) < owed {
			time.Sleep(quick)
		}
		rested += time.Since(now)
	})
	if err != nil {
		return nil, err
	}
	fresh := &counted[T]{value: value, began: began, cost: time.Since(began) - rested}
	p.last.Store(fresh)
	return fresh, nil
}
