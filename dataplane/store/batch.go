package store

import "time"

// A batch is whatever arrived during the previous one, up to these bounds.
const (
	maxBatchJobs  = 1024
	maxBatchBytes = 4 << 20
	maxBatchFiles = 10_000

	// Below minLinger, a wait costs more than the sync that it may save.
	minLinger, maxLinger = time.Millisecond, 10 * time.Millisecond
	// Above lingerBytes, a batch is better written while the next one arrives.
	lingerBytes = 1 << 20
)

// batcher forms batches. Senders that wait for their answers tend to split into
// two groups that take turns, each paying for a whole commit. So when commits
// are slow, it waits a moment for the group that has just been answered.
type batcher struct {
	jobs  chan *job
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
	if b.expected > 1 && b.linger >= minLinger {
		patience = time.After(b.linger)
	}
	for bytes, files := 0, 0; len(b.batch) < maxBatchJobs && bytes < maxBatchBytes && files < maxBatchFiles; {
		var j *job
		switch {
		case len(b.batch) == 0 || len(b.jobs) > 0:
			j = <-b.jobs
		case patience != nil && len(b.batch) < b.expected && bytes < lingerBytes:
			select {
			case j = <-b.jobs:
			case <-patience:
			}
		}
		if j == nil {
			break
		}
		b.batch, bytes, files = append(b.batch, j), bytes+j.heldBytes(), files+len(j.files)
	}
	return b.batch
}
