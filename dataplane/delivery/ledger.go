package delivery

import (
	"slices"
	"time"

	"github.com/deltagate/deltagate/dataplane/catalog"
	"github.com/deltagate/deltagate/dataplane/deltafile"
)

const (
	// maxRecord bounds a write, and so what a crash can cause to be sent twice.
	maxRecord = 2 * maxClaim
	// recordEvery spares calls of one file a sync for every few of them.
	recordEvery = 10 * time.Millisecond
)

// ledger writes outcomes to the catalog, one write at a time, each with all that
// came during the one before. No call waits for it.
type ledger struct {
	outcomes  []*item
	recording bool
	recorded  chan record
	renewed   time.Time
	// recordAfter is the earliest time of the next write.
	recordAfter time.Time
	// unrecordable stops new calls until a write succeeds.
	unrecordable bool
}

// record is one write.
type record struct {
	items []*item
	err   error
}

// release gives tasks back untouched. They are still due.
func (c *Courier) release(items []*item) {
	if c.service.store.Catalog.Shared() {
		c.outcomes = append(c.outcomes, items...) // to end their leases
		return
	}
	for _, it := range items {
		c.forget(it)
	}
}

func (c *Courier) forget(it *item) {
	delete(c.claimed, claimOf(it.Task))
	c.hold(-it.weight)
	if it == c.gathering {
		c.gathering, c.gatherUntil = nil, time.Time{}
	}
	if it.Delivery.State == deltafile.InFlight && !it.Delivery.Due.Time().After(c.service.now()) {
		c.rewind() // it may lie behind the position
	}
}

// record starts a write, if one is called for and none is running.
func (c *Courier) record() {
	files, now := c.service.store, c.service.now()
	if c.recording || now.Before(c.recordAfter) {
		return
	}
	var leased []*deltafile.Task
	if files.Catalog.Shared() && now.Sub(c.renewed) >= catalog.Lease/4 {
		c.renewed = now
		for _, it := range c.claimed {
			leased = append(leased, it.Task)
		}
	}
	if len(c.outcomes) == 0 && len(leased) == 0 {
		return
	}
	count := min(len(c.outcomes), maxRecord)
	r, tasks := record{items: c.outcomes[:count:count]}, make([]*deltafile.Task, count)
	c.outcomes, c.recording = slices.Clone(c.outcomes[count:]), true
	if c.sink.Batching == nil {
		c.recordAfter = now.Add(recordEvery)
	}
	for i, it := range r.items {
		// With one time for all, their outcomes are equal and take one statement.
		if tasks[i] = it.Task; it.tried && it.Delivery.State != deltafile.InFlight {
			it.Delivery.Modified = now
		}
	}
	go func() {
		if len(leased) > 0 {
			// Failing this, another replica may send them too, which at-least-once delivery allows.
			if err := files.Update(func(tx *catalog.Tx) error { return tx.Renew(leased) }); err != nil {
				c.log.Warn("could not renew the claim on a delivery", "error", err)
			}
		}
		if len(tasks) > 0 {
			r.err = files.Settle(tasks)
		}
		c.recorded <- r
	}()
}

func (c *Courier) endRecord(r record) {
	c.recording, c.drained = false, false
	if c.unrecordable = r.err != nil; c.unrecordable {
		// Keeping the outcomes spares the sink duplicates.
		c.outcomes = append(r.items, c.outcomes...)
		c.setBack(r.err, true)
		c.recordAfter = c.service.now().Add(pollEvery)
		return
	}
	for _, it := range r.items {
		if c.forget(it); it.tried {
			c.report(it.Task)
		}
	}
}

// recordTheRest stops at a failure: what is not recorded is sent again.
func (c *Courier) recordTheRest() {
	for {
		c.recordAfter = time.Time{}
		if c.record(); !c.recording {
			return
		}
		if c.endRecord(<-c.recorded); c.unrecordable {
			return
		}
	}
}

func (c *Courier) report(task *deltafile.Task) {
	switch task.Delivery.State {
	case deltafile.Complete:
		c.meters.files.Inc()
		c.meters.bytes.Add(float64(task.File.Content.Size))
	case deltafile.Error:
		c.meters.errors.Inc()
		c.log.Error("gave up on a file", "did", task.File.DID, "route", task.Delivery.Route, "error", task.Delivery.LastError)
	default:
		c.meters.retries.Inc()
	}
}
