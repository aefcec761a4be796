package store

import (
	"testing"
	"testing/synctest"
	"time"
)

// committer takes batches, and holds each until the test ends it.
type committer struct {
	t       *testing.T
	started chan int
	took    chan time.Duration
}

// withCommitters runs test on a queue that has a committer and a spare one.
func withCommitters(t *testing.T, test func(send func(jobs, bytes int), first, spare *committer)) {
	synctest.Test(t, func(t *testing.T) {
		q := newQueue()
		defer q.close()
		start := func(b *batcher) *committer {
			c := &committer{t: t, started: make(chan int, 9), took: make(chan time.Duration)}
			t.Cleanup(func() { close(c.took) })
			go func() {
				for batch := b.next(); len(batch) > 0; batch = b.next() {
					c.started <- len(batch)
					b.committed(<-c.took)
				}
			}()
			return c
		}
		test(func(jobs, bytes int) {
			for range jobs {
				q.put(&job{upload: &Upload{heldBytes: bytes}})
				synctest.Wait()
			}
		}, start(&batcher{queue: q}), start(&batcher{queue: q, spare: true}))
	})
}

// expect checks that a batch of this many jobs has started by now, or with 0 that none has.
func (c *committer) expect(want int) {
	c.t.Helper()
	synctest.Wait()
	var jobs int
	if len(c.started) > 0 {
		jobs = <-c.started
	}
	if jobs != want {
		c.t.Fatalf("%d jobs started, want %d", jobs, want)
	}
}

func TestALoneSenderNeverWaits(t *testing.T) {
	withCommitters(t, func(send func(int, int), first, _ *committer) {
		for range 3 {
			send(1, 100)
			first.expect(1)
			first.took <- time.Second
			synctest.Wait()
		}
	})
}

func TestOnlyAHeavyBatchStartsBesideAnother(t *testing.T) {
	withCommitters(t, func(send func(int, int), first, spare *committer) {
		send(1, 100)
		first.expect(1)
		send(3, heavyBytes/4)
		spare.expect(0)
		send(1, heavyBytes/4)
		spare.expect(4)

		send(2, 100)
		spare.took <- 0
		spare.expect(0)
		first.took <- 0
		first.expect(2)
	})
}

func TestAfterASlowCommitABatchWaitsBrieflyForItsSenders(t *testing.T) {
	withCommitters(t, func(send func(int, int), first, _ *committer) {
		send(1, 100)
		first.expect(1)
		send(2, 100)
		first.took <- time.Second
		first.expect(0)
		send(1, 100)
		first.expect(3)
		first.took <- time.Second
		synctest.Wait()

		send(2, 100) // the third has left
		first.expect(0)
		time.Sleep(maxLinger)
		first.expect(2)
	})
}
