package store

import (
	"sync/atomic"
	"time"

	"github.com/deltagate/deltagate/dataplane/wake"
)

// A batch is whatever arrived during the previous one, up to these bounds.
const (
	maxBatchJobs  = 1024
	maxBatchBytes = 4 << 20
	maxBatchFiles = 10_000

	// Below minLinger, a wait costs more than the sync that it may save.
	minLinger, maxLinger = time.Millisecond, 10 * time.Millisecond
	// From heavyBytes on, a batch costs so much more than its syncs that it waits for nothing.
	heavyBytes = 7 << 18
)

// queue holds the jobs that wait for a batch.
type queue struct {
	jobs  chan *job
	bytes atomic.Int64
	// heavy calls a spare committer.
	heavy wake.Signal
}

func newQueue() *queue { return &queue{jobs: make(chan *job, maxBatchJobs), heavy: wake.New()} }

func (q *queue) put(j *job) {
	bytes := j.heldBytes() // the job is no longer ours once it is sent
	q.jobs <- j
	if q.bytes.Add(int64(bytes)) >= heavyBytes {
		q.heavy.Send()
	}
}

func (q *queue) close() {
	close(q.jobs)
	close(q.heavy)
}

// batcher forms one committer's batches. Senders that wait for their answers tend
// to split into two groups that take turns, each paying for a whole commit. So when
// commits are slow, it waits a moment for the group that has just been answered.
type batcher struct {
	*queue
	// spare takes only heavy batches. Light ones gain more from sharing a commit than from overlap.
	spare bool

	batch []*job
	// expected is how many senders were about when the last commit ended.
	expected int
	linger   time.Duration
}

func (b *batcher) committed(took time.Duration) {
	b.expected, b.linger = len(b.jobs), min(took, maxLinger)
	for _, j := range b.batch {
		if j.upload != nil {
			b.expected++
		}
	}
}

// next returns the next batch, valid until the next call, or none once the store closes.
func (b *batcher) next() []*job {
	clear(b.batch)
	b.batch = b.batch[:0]
	var patience <-chan time.Time
	if !b.spare && b.expected > 1 && b.linger >= minLinger {
		patience = time.After(b.linger)
	}
	j := b.first()
	for bytes, files := 0, 0; j != nil; {
		b.bytes.Add(-int64(j.heldBytes()))
		b.batch, bytes, files = append(b.batch, j), bytes+j.heldBytes(), files+len(j.files)
		if len(b.batch) == maxBatchJobs || bytes >= maxBatchBytes || files >= maxBatchFiles {
			break
		}
		if j = b.waiting(); j == nil && patience != nil && len(b.batch) < b.expected && bytes < heavyBytes {
			select {
			case j = <-b.jobs:
			case <-patience:
			}
		}
	}
	return b.batch
}

func (b *batcher) first() *job {
	if !b.spare {
		return <-b.jobs
	}
	for open := true; open; _, open = <-b.heavy {
		if b.bytes.Load() < heavyBytes {
			continue
		}
		if j := b.waiting(); j != nil {
			return j
		}
	}
	return nil
}

func (q *queue) waiting() *job {
	select {
	case j := <-q.jobs:
		return j
	default:
		return nil
	}
}
