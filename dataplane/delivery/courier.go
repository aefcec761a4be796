package delivery

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/deltagate/deltagate/dataplane/catalog"
	"github.com/deltagate/deltagate/dataplane/wake"
)

const (
	// pollEvery finds the retries that have come due; fresh files send a signal.
	pollEvery = time.Second
	// stopGrace lets the calls in flight finish when a sink is removed or moves.
	stopGrace = 5 * time.Second
)

// Courier works through one sink's outbox. One goroutine claims tasks, packs
// them into parcels and judges the outcomes; each call of the destination has a
// goroutine, and one more records the outcomes. Only the first touches the
// fields from sink on.
type Courier struct {
	service        *Service
	name           string
	log            *slog.Logger
	meters         meters
	hurry, changed wake.Signal
	wanted         atomic.Pointer[Sink]
	trouble        atomic.Pointer[Trouble]
	running        sync.WaitGroup

	sink *Sink
	// links ends with the one to sink's destination. The others still have calls in flight.
	links    []*link
	answered chan *parcel
	outbox
	health
	ledger
}

// link is a destination with its calls in flight.
type link struct {
	Destination
	address string
	ctx     context.Context
	abort   context.CancelFunc
	calls   int
}

func newCourier(s *Service, name string, sink Sink) *Courier {
	c := &Courier{
		service: s, name: name, log: s.log.With("sink", name), meters: s.metrics.of(name),
		hurry: wake.New(), changed: wake.New(), answered: make(chan *parcel, 64),
		sink:   &Sink{},
		outbox: outbox{claimed: map[claim]*item{}, after: catalog.Start, limit: minClaim},
		// Nothing was tried while there was no courier.
		health: health{awaySince: time.Unix(0, 0)},
		ledger: ledger{recorded: make(chan record)},
	}
	c.wanted.Store(&sink)
	return c
}

// Change applies to the calls that start from now on, and does not block. Those
// in flight go on, but only briefly if the Address has changed.
func (c *Courier) Change(sink Sink) {
	c.wanted.Store(&sink)
	c.changed.Send()
}

// Wait returns when the courier has stopped, and its last outcome is recorded.
func (c *Courier) Wait() { c.running.Wait() }

func (c *Courier) link() *link { return c.links[len(c.links)-1] }

func (c *Courier) run(ctx context.Context) {
	// Calls and claims outlast ctx, so that their outcome is known.
	lasting, abort := context.WithCancel(context.WithoutCancel(ctx))
	defer abort()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(c.service.grace, abort) })()
	queued, timer := c.service.store.Queued(c.name), time.NewTimer(pollEvery)
	defer timer.Stop()

	for ctx.Err() == nil {
		c.tidy()
		for c.adopt(lasting); ctx.Err() == nil && c.mayStart() && c.startNext(lasting); {
			c.adopt(lasting)
		}
		c.record()
		fresh := queued
		if !c.drained {
			fresh = nil
		}
		timer.Reset(c.nap())
		select {
		case p := <-c.answered:
			for c.judge(p); len(c.answered) > 0; {
				c.judge(<-c.answered)
			}
		case r := <-c.recorded:
			c.endRecord(r)
		case <-fresh:
			c.drained = false
		case <-c.hurry:
			c.restUntil, c.heldUntil, c.rewound = time.Time{}, time.Time{}, time.Time{}
		case <-c.changed:
		case <-timer.C:
		case <-ctx.Done():
		}
	}
	c.adopt(lasting)
	c.finish()
}

func (c *Courier) finish() {
	for len(c.links) > 1 || c.link().calls > 0 {
		c.judge(<-c.answered)
	}
	c.link().close()
	c.releaseReady()
	c.recordTheRest()
	c.hold(-c.held)
}

// nap is how long nothing will happen by itself.
func (c *Courier) nap() time.Duration {
	now, nap := c.service.now(), pollEvery
	for _, at := range [...]time.Time{c.restUntil, c.gatherUntil, c.rewound.Add(pollEvery), c.recordAfter} {
		if at.After(now) {
			nap = min(nap, at.Sub(now))
		}
	}
	return nap
}

// adopt takes up the last Change.
func (c *Courier) adopt(ctx context.Context) {
	before := c.sink
	if c.sink = c.wanted.Load(); c.sink == before {
		return
	}
	c.releaseReady()
	if len(c.links) == 0 || c.sink.Destination != before.Destination {
		for _, old := range c.links {
			if old.address != c.sink.Address && old.calls > 0 {
				time.AfterFunc(c.service.grace, old.abort)
			}
		}
		fresh := &link{Destination: c.sink.Destination, address: c.sink.Address}
		fresh.ctx, fresh.abort = context.WithCancel(ctx)
		c.links = append(c.links, fresh)
		c.closeOldLinks()
		c.probe, c.gathering, c.gatherUntil = nil, nil, time.Time{}
		c.restUntil, c.heldUntil = time.Time{}, time.Time{}
	}
	if c.sink.Paused || c.sink.Broken != nil {
		c.beginOutage()
	} else if c.setbacks == 0 {
		c.endOutage()
	}
	c.showUp()
}

func (c *Courier) closeOldLinks() {
	current := c.link()
	c.links = slices.DeleteFunc(c.links, func(l *link) bool {
		idle := l != current && l.calls == 0
		if idle {
			l.close()
		}
		return idle
	})
}

func (l *link) close() {
	if l.abort(); l.Destination != nil {
		l.Close()
	}
}

func (c *Courier) mayStart() bool {
	now := c.service.now()
	if c.sink.Paused || c.sink.Broken != nil || c.unrecordable || c.link().calls >= c.sink.Concurrency {
		return false
	}
	if c.setbacks > 0 {
		return c.probe == nil && !now.Before(c.restUntil)
	}
	return len(c.ready) > 0 || !now.Before(c.gatherUntil)
}

// startNext reports whether it has started a call, or claimed tasks for one.
func (c *Courier) startNext(ctx context.Context) bool {
	if len(c.ready) == 0 {
		return c.refill(ctx)
	}
	p := c.ready[0]
	if p.link = c.link(); p.link.calls > 0 && p.callWeight() > c.room() {
		return false
	}
	c.ready[0], c.ready = nil, c.ready[1:]
	p.link.calls++
	c.hold(p.callWeight())
	if c.setbacks > 0 {
		c.probe = p
	}
	go func() {
		p.send(c.service.store)
		c.answered <- p
	}()
	return true
}
