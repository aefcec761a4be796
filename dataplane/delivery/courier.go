package delivery

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/deltagate/deltagate/dataplane/catalog"
	"github.com/deltagate/deltagate/dataplane/deltafile"
	"github.com/deltagate/deltagate/dataplane/store"
)

const (
	maxBatches    = 4
	maxBatchFiles = 1000
	maxBatchBytes = 8 << 20
	// Below lightBytes and maxBatchFiles a batch is light. Only one light batch
	// is in flight, so that the next one gathers all that arrives meanwhile.
	lightBytes = 1 << 20

	// pollEvery finds the retries that have come due; fresh files send a signal.
	pollEvery = time.Second
	// stopGrace lets the attempts in flight finish when a courier is stopped.
	stopGrace = 5 * time.Second
)

// courier works through one sink's outbox. Only run's goroutine touches the
// fields below trouble.
type courier struct {
	sink        string
	destination Destination
	store       *store.Store
	log         *slog.Logger
	meters      meters
	hurry       chan struct{}
	trouble     atomic.Pointer[Trouble]

	outbox
	batches int
	light   bool
	// setbacks counts failures of the sink in a row; it rests until restUntil.
	setbacks  int
	restUntil time.Time
}

func (c *courier) run(ctx context.Context) {
	attemptCtx, abort := context.WithCancel(context.WithoutCancel(ctx))
	defer abort()
	c.outbox = outbox{claimed: map[claim]bool{}, after: catalog.Start, limit: maxBatchFiles}
	c.meters.up.Set(1)
	queued, done := c.store.Queued(c.sink), make(chan *batch)
	timer := time.NewTimer(pollEvery)
	defer timer.Stop()

	for ctx.Err() == nil {
		for c.mayStart() {
			b := c.next(attemptCtx)
			if b == nil {
				break
			}
			go func() {
				c.attempt(attemptCtx, b)
				done <- b
			}()
		}
		wake, wait := queued, pollEvery
		if !c.mayStart() {
			wake = nil
		}
		if rest := time.Until(c.restUntil); rest > 0 {
			wait = rest
		}
		timer.Reset(wait)
		select {
		case b := <-done:
			c.finish(b)
		case <-wake:
		case <-c.hurry:
			c.restUntil, c.rewound = time.Time{}, time.Time{}
		case <-timer.C:
		case <-ctx.Done():
		}
	}

	defer time.AfterFunc(stopGrace, abort).Stop()
	for ; c.batches > 0; c.batches-- {
		<-done
	}
}

func (c *courier) mayStart() bool {
	if c.setbacks > 0 {
		return c.batches == 0 && !time.Now().Before(c.restUntil)
	}
	return c.batches < maxBatches && !c.light
}

// next claims the next batch, or returns nil if nothing is due.
func (c *courier) next(ctx context.Context) *batch {
	tasks, full, err := c.claim(ctx)
	if err != nil {
		c.setBack(err)
	}
	if len(tasks) == 0 {
		if err == nil && c.setbacks > 0 {
			// Another replica may have drained the backlog, or the trouble was the database's.
			if waiting, err := c.store.Catalog.Waiting(ctx, c.sink); err == nil && !waiting {
				c.recover()
			}
		}
		return nil
	}
	b := &batch{tasks: tasks, light: !full}
	c.light = c.light || b.light
	c.batches++
	return b
}

func (c *courier) finish(b *batch) {
	c.batches--
	c.light = c.light && !b.light
	for _, task := range b.tasks {
		delete(c.claimed, claimOf(task))
		if task.Delivery.State == deltafile.InFlight {
			c.after = catalog.Start // it waits again, perhaps behind the position
		}
	}
	switch {
	case b.trouble != nil:
		c.after = catalog.Start
		c.setBack(b.trouble)
	case c.setbacks > 0 && b.reached:
		c.recover()
	}
}

func (c *courier) recover() {
	c.log.Info("delivery works again")
	c.setbacks, c.restUntil = 0, time.Time{}
	c.trouble.Store(nil)
	c.meters.up.Set(1)
}

// setBack rests the courier. It logs when trouble starts, and rarely while it lasts.
func (c *courier) setBack(cause error) {
	c.setbacks++
	c.restUntil = time.Now().Add(sinkBackoff.delay(c.setbacks))
	if before := c.trouble.Swap(&Trouble{Cause: describe(cause), NextAttempt: c.restUntil}); before == nil || c.setbacks%60 == 0 {
		c.log.Warn("cannot deliver; files wait and are tried again", "error", cause)
	}
	c.meters.up.Set(0)
}
