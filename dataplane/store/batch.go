package store

import (
	"sync"
	"time"
)

// A batch is whatever arrived during the previous one, up to these bounds.
const (
	maxBatchJobs  = 1024
	maxBatchBytes = 4 << 20
	maxBatchFiles = 10_000

	// Below minLinger, a wait costs more than the sync that it may save.
	minLinger, maxLinger = time.Millisecond, 10 * time.Millisecond
	// From lingerBytes on, a batch is better written while the next one arrives.
	lingerBytes = 1 << 20
	// From heavyBytes on, its bytes cost so much more than its PUT and commit that it waits for no other.
	heavyBytes = 7 << 18
)

type batch struct {
	jobs         []*job
	bytes, files int
}

func (b *batch) add(j *job) {
	b.jobs, b.bytes, b.files = append(b.jobs, j), b.bytes+j.heldBytes(), b.files+len(j.files)
}

func (b *batch) full() bool {
	return len(b.jobs) >= maxBatchJobs || b.bytes >= maxBatchBytes || b.files >= maxBatchFiles
}

// batcher forms batches for the committers, one at a time. A light batch waits
// for those under way to end, since sharing their cost gains more than overlap.
//
// Senders that wait for their answers tend to split into two groups that take
// turns, each paying for a whole commit. So when commits are slow, a light
// batch also waits a moment for the group that has just been answered.
type batcher struct {
	jobs chan *job
	// ended has room for a message from each committer.
	ended chan ending

	forming sync.Mutex
	running int
	last    ending
}

// ending tells that a batch is no longer under way.
type ending struct {
	// senders is how many were about, in the batch or in the queue.
	senders     int
	lingerUntil time.Time
}

// committed must follow each batch, before its senders are answered.
func (b *batcher) committed(done *batch, took time.Duration) {
	e := ending{senders: len(b.jobs)}
	for _, j := range done.jobs {
		if j.upload != nil {
			e.senders++
		}
	}
	if took >= minLinger {
		e.lingerUntil = time.Now().Add(min(took, maxLinger))
	}
	b.ended <- e
}

// next replaces the contents of into, and reports false once the store closes.
func (b *batcher) next(into *batch) bool {
	clear(into.jobs)
	*into = batch{jobs: into.jobs[:0]}
	b.forming.Lock()
	defer b.forming.Unlock()
	for j := <-b.jobs; j != nil; j = b.await(into) {
		into.add(j)
	}
	b.running++
	return len(into.jobs) > 0
}

// await returns another job for a batch, or nil when it should start.
func (b *batcher) await(forming *batch) *job {
	for len(b.ended) > 0 {
		b.last, b.running = <-b.ended, b.running-1
	}
	for !forming.full() {
		var patience <-chan time.Time
		switch {
		case len(b.jobs) > 0:
			return <-b.jobs
		case forming.bytes >= heavyBytes:
			return nil
		case b.running > 0:
		case forming.bytes < lingerBytes && len(forming.jobs) < b.last.senders && time.Now().Before(b.last.lingerUntil):
			patience = time.After(time.Until(b.last.lingerUntil))
		default:
			return nil
		}
		select {
		case j := <-b.jobs:
			return j
		case b.last = <-b.ended:
			b.running--
			b.last.senders += len(forming.jobs)
		case <-patience:
		}
	}
	return nil
}
