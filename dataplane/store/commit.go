package store

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/deltagate/deltagate/dataplane/catalog"
	"github.com/deltagate/deltagate/dataplane/deltafile"
)

// job is one caller's share of a batch: an upload with its files, or a change.
type job struct {
	upload  *Upload
	files   []*deltafile.DeltaFile
	receipt *catalog.Receipt
	change  func(*catalog.Tx) error

	// earlier is the receipt that made the job a repeat, of which nothing is stored.
	earlier *catalog.Receipt
	err     error
	done    chan struct{}
}

func (j *job) heldBytes() int {
	if j.upload == nil {
		return 0
	}
	return j.upload.heldBytes
}

// Update runs change in a transaction, and returns once that is durable. change
// may run again if a neighbour fails, and must not block.
func (s *Store) Update(change func(*catalog.Tx) error) error {
	if s.Catalog.Shared() {
		// A server takes many writers, so no sender need wait for this one's locks.
		return s.Catalog.Update(context.Background(), change)
	}
	return s.commit(&job{change: change})
}

func (s *Store) commit(j *job) error {
	j.done = make(chan struct{})
	s.queue.put(j)
	<-j.done
	return j.err
}

// commitLoop is one committer, which has a pack to itself.
func (s *Store) commitLoop(ctx context.Context, b *batcher, pack *openPack) {
	pack.encoded, pack.appended = make(chan struct{}, 1), make(chan error, 1)
	defer close(pack.encoded)
	s.committers.Go(func() { pack.appendLoop(ctx) })
	for batch := b.next(); len(batch) > 0; batch = b.next() {
		start := time.Now()
		pack.mu.Lock()
		s.commitBatch(ctx, pack, batch)
		pack.mu.Unlock()
		b.committed(time.Since(start))
		for _, j := range batch {
			if j.err == nil && j.earlier == nil {
				s.announce(j.files)
			}
			close(j.done)
		}
	}
}

// commitBatch sets the outcome of every job.
func (s *Store) commitBatch(ctx context.Context, pack *openPack, batch []*job) {
	if batch = s.withoutRepeats(ctx, batch); len(batch) == 0 {
		return
	}
	// The pack is written and synced while the rows go in; only the commit waits for it.
	packed := s.startPacking(ctx, pack, batch)
	err := s.record(ctx, batch, packed)
	packErr := packed()
	if err == nil {
		return
	}
	// away spares each job a wait of its own for a catalog that has stopped answering.
	var away error
	for _, j := range batch {
		switch {
		case packErr != nil && j.heldBytes() > 0:
			j.err = packErr
		case packErr == nil && (errors.Is(err, catalog.ErrUnknownOutcome) || errors.Is(err, deltafile.Unavailable)):
			j.err = err
		case away != nil:
			j.err = away
		default:
			s.recordAlone(ctx, j) // whoever spoilt the batch now fails alone
			if outage, ok := errors.AsType[*deltafile.Outage](j.err); ok {
				away = outage
			}
		}
		if j.heldBytes() > 0 && (j.err != nil || j.earlier != nil) && pack.pack != nil {
			s.spoilt.add(pack.id)
		}
	}
}

// withoutRepeats returns the jobs that remain to be done, which keeps a repeat's bytes out of the pack.
func (s *Store) withoutRepeats(ctx context.Context, jobs []*job) []*job {
	var keys [][]byte
	for _, j := range jobs {
		if j.receipt != nil {
			keys = append(keys, j.receipt.Key)
		}
	}
	if len(keys) == 0 {
		return jobs
	}
	ctx, cancel := context.WithTimeout(ctx, catalog.WritePatience)
	defer cancel()
	earlier, err := s.Catalog.Receipts(ctx, keys, time.Now())
	var unconfirmed error
	if len(earlier) > 0 {
		unconfirmed = s.Catalog.Confirm(ctx)
	}
	return slices.DeleteFunc(slices.Clone(jobs), func(j *job) bool {
		if j.receipt != nil {
			j.earlier, j.err = earlier[string(j.receipt.Key)], err
		}
		if j.earlier != nil && unconfirmed != nil {
			j.earlier, j.err = nil, unconfirmed
		}
		return j.earlier != nil || j.err != nil
	})
}

// recordAlone commits a job whose content is durable. It may lose a race for
// its key, with a neighbour or another replica, and is then a repeat.
func (s *Store) recordAlone(ctx context.Context, j *job) {
	alone := []*job{j}
	if j.err = s.record(ctx, alone, func() error { return nil }); errors.Is(j.err, catalog.ErrKeyTaken) {
		if len(s.withoutRepeats(ctx, alone)) > 0 {
			j.err = deltafile.Unavailable.Errorf("the Idempotency-Key is just expiring; try again")
		}
	}
}

// record runs jobs in one transaction, which commits once ready returns nil.
func (s *Store) record(ctx context.Context, jobs []*job, ready func() error) error {
	var files []*deltafile.DeltaFile
	err := s.Catalog.Update(ctx, func(tx *catalog.Tx) error {
		var receipts []*catalog.Receipt
		for _, j := range jobs {
			if files = append(files, j.files...); j.receipt != nil {
				receipts = append(receipts, j.receipt)
			}
			if j.change == nil {
				continue
			}
			if err := j.change(tx); err != nil {
				return err
			}
		}
		if err := tx.KeepReceipts(receipts, time.Now()); err != nil {
			return err
		}
		// Numbered here, an embedded store's files become visible in the order of their Seqs.
		seq := s.clock.take(tx.Now, len(files)) + tx.Lane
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
	if errors.Is(err, catalog.ErrUnknownOutcome) && len(files) > 0 && s.arrived(ctx, files[0]) {
		return nil
	}
	return err
}

// arrived looks whether a commit whose reply was lost went through after all,
// which spares a sender with no idempotency key a duplicate.
func (s *Store) arrived(ctx context.Context, file *deltafile.DeltaFile) bool {
	if !s.Catalog.Shared() {
		return false // after a failed sync, what can be read proves nothing
	}
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	for ctx.Err() == nil {
		if found, _ := s.Catalog.Has(ctx, file.DID); found && s.Catalog.Confirm(ctx) == nil {
			return true
		}
		time.Sleep(100 * time.Millisecond)
	}
	return false
}
