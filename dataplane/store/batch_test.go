package store

import (
	"testing"
	"testing/synctest"
	"time"
)

// committers take batches from one batcher, and hold each until the test ends it.
type committers struct {
	t       *testing.T
	batcher batcher
	started chan *batch
}

func withCommitters(t *testing.T, test func(*committers)) {
	synctest.Test(t, func(t *testing.T) {
		c := &committers{t: t, batcher: batcher{jobs: make(chan *job, maxBatchJobs), ended: make(chan ending, 9)}, started: make(chan *batch, 9)}
		defer close(c.batcher.jobs)
		go func() {
			for b := new(batch); c.batcher.next(b); b = new(batch) {
				c.started <- b
			}
		}()
		test(c)
	})
}

func (c *committers) send(jobs, bytes int) {
	for range jobs {
		c.batcher.jobs <- &job{upload: &Upload{heldBytes: bytes}}
		synctest.Wait()
	}
}

// expect checks that a batch of this many jobs has started by now, or with 0 that none has.
func (c *committers) expect(jobs int) *batch {
	c.t.Helper()
	synctest.Wait()
	b := new(batch)
	if len(c.started) > 0 {
		b = <-c.started
	}
	if len(b.jobs) != jobs {
		c.t.Fatalf("%d jobs started, want %d", len(b.jobs), jobs)
	}
	return b
}

func TestALoneSenderNeverWaits(t *testing.T) {
	withCommitters(t, func(c *committers) {
		for range 3 {
			c.send(1, 100)
			c.batcher.committed(c.expect(1), time.Second)
		}
	})
}

func TestOnlyAHeavyBatchStartsBesideAnother(t *testing.T) {
	withCommitters(t, func(c *committers) {
		c.send(1, 100)
		first := c.expect(1)
		c.send(3, heavyBytes/4)
		c.expect(0)
		c.send(1, heavyBytes/4)
		heavy := c.expect(4)

		c.send(2, 100)
		c.batcher.committed(first, 0)
		c.expect(0)
		c.batcher.committed(heavy, 0)
		c.expect(2)
	})
}

func TestAfterASlowCommitABatchWaitsBrieflyForItsSenders(t *testing.T) {
	withCommitters(t, func(c *committers) {
		c.send(1, 100)
		first := c.expect(1)
		c.send(2, 100)
		c.batcher.committed(first, time.Second)
		c.expect(0)
		c.send(1, 100)
		c.batcher.committed(c.expect(3), time.Second)

		c.send(2, 100) // the third has left
		c.expect(0)
		time.Sleep(maxLinger)
		c.expect(2)
	})
}
