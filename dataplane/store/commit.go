package store

import (
	"context"
	"errors"

	"github.com/deltagate/deltagate/dataplane/catalog"
	"github.com/deltagate/deltagate/dataplane/deltafile"
)

// A batch is whatever arrived during the previous one, up to these bounds.
const (
	maxBatchJobs  = 1024
	maxBatchBytes = 4 << 20
	maxBatchFiles = 10_000
)

// ErrDeclined is what a change returns, having changed nothing, to withdraw
// its job without disturbing the batch.
var ErrDeclined = errors.New("the change was declined")

// job is one caller's share of a batch.
type job struct {
	upload *Upload
	files  []*deltafile.DeltaFile
	change func(*catalog.Tx) error
	err    error
	done   chan struct{}
}

func (j *job) heldBytes() int {
	if j.upload == nil {
		return 0
	}
	return j.upload.heldBytes
}

// Update runs change in the next batch's transaction, and returns once that is
// durable. change runs again if a neighbour fails, and must not block.
func (s *Store) Update(change func(*catalog.Tx) error) error {
	return s.commit(&job{change: change})
}

func (s *Store) commit(j *job) error {
	j.done = make(chan struct{})
	s.jobs <- j
	<-j.done
	return j.err
}

func (s *Store) commitLoop(ctx context.Context) {
	defer close(s.stopped)
	var batch []*job
	for first := range s.jobs {
		batch = s.gather(append(batch[:0], first))
		s.commitBatch(ctx, batch)
		for _, j := range batch {
			if j.err == nil {
				s.announce(j.files)
			}
			close(j.done)
		}
		clear(batch)
	}
}

func (s *Store) gather(batch []*job) []*job {
	bytes, files := batch[0].heldBytes(), len(batch[0].files)
	for len(s.jobs) > 0 && len(batch) < maxBatchJobs && bytes < maxBatchBytes && files < maxBatchFiles {
		j := <-s.jobs
		batch, bytes, files = append(batch, j), bytes+j.heldBytes(), files+len(j.files)
	}
	return batch
}

// commitBatch sets the outcome of every job.
func (s *Store) commitBatch(ctx context.Context, batch []*job) {
	// The pack is written and synced while the rows go in; only the commit waits for it.
	packed := s.startPacking(ctx, batch)
	err := s.record(ctx, batch, packed)
	packErr := packed()
	if err == nil {
		return
	}
	for _, j := range batch {
		switch {
		case packErr != nil && j.heldBytes() > 0:
			j.err = packErr
		case len(batch) == 1 || errors.Is(err, catalog.ErrUnknownOutcome):
			j.err = err
		default:
			// Whoever spoilt the batch now fails alone.
			if err := s.record(ctx, []*job{j}, func() error { return nil }); err != nil {
				j.err = err
			}
		}
	}
}

// record runs jobs in one transaction, which commits once ready returns nil.
func (s *Store) record(ctx context.Context, jobs []*job, ready func() error) error {
	return s.Catalog.Update(ctx, func(tx *catalog.Tx) error {
		var files []*deltafile.DeltaFile
		for _, j := range jobs {
			if j.err = nil; j.change != nil {
				j.err = j.change(tx)
			}
			if j.err == nil {
				files = append(files, j.files...)
			} else if !errors.Is(j.err, ErrDeclined) {
				return j.err
			}
		}
		// Numbered here, files become visible in the order of their Seqs, so
		// that a reader who moves on by Seq misses none.
		seq := s.clock.take(len(files))
		for _, file := range files {
			file.Seq = seq
			for i := range file.Deliveries {
				file.Deliveries[i].Due = seq
			}
			seq += deltafile.SeqTick
		}
		if err := tx.Insert(files); err != nil {
			return err
		}
		return ready()
	})
}
