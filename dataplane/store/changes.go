package store

import (
	"cmp"
	"slices"
	"time"

	"github.com/deltagate/deltagate/dataplane/catalog"
	"github.com/deltagate/deltagate/dataplane/deltafile"
)

// bulkStep bounds one job of a bulk change, which shares its batch with senders.
const bulkStep = 500

// Annotate adds annotations to a file; see deltafile.Annotate.
func (s *Store) Annotate(file *deltafile.DeltaFile, additions map[string]string, overwrite bool) (kept []string, err error) {
	var refusal error
	err = s.Update(func(tx *catalog.Tx) error {
		annotations, err := tx.Annotations(file)
		if err != nil {
			return err
		}
		// A refusal is kept apart, since an error would spoil the batch.
		if annotations, kept, refusal = deltafile.Annotate(annotations, additions, overwrite); refusal == nil {
			err = tx.SetAnnotations(file, annotations)
		}
		return err
	})
	return kept, cmp.Or(err, refusal)
}

// Settle records the outcome of an attempt; see catalog.Tx.Settle.
func (s *Store) Settle(tasks []*deltafile.Task) error {
	if err := s.Update(func(tx *catalog.Tx) error { return tx.Settle(tasks) }); err != nil {
		return err
	}
	now := time.Now()
	for _, task := range tasks {
		if task.Delivery.State == deltafile.Complete {
			s.activity.add(now, &task.File, task.Delivery.Sink)
		}
	}
	return nil
}

// Acknowledge marks the errors that files had at the given time as dealt with.
func (s *Store) Acknowledge(files []int64, at time.Time, reason string) error {
	for step := range slices.Chunk(files, bulkStep) {
		if err := s.Update(func(tx *catalog.Tx) error { return tx.Acknowledge(step, at, reason) }); err != nil {
			return err
		}
	}
	return nil
}

// Imported is a file from an archive, whose objects lie in a sealed Upload.
type Imported struct {
	File   deltafile.DeltaFile
	Import deltafile.Import
	// Duplicate is set by Upload.Import when the DID is taken.
	Duplicate bool
}

// Import records files in one transaction, but for those whose DID is taken.
// It may be called repeatedly; Close removes the objects that no file names.
func (u *Upload) Import(files []*Imported) error {
	size := 0
	for _, f := range files {
		size += f.File.Weight() + len(f.Import.Record)
	}
	if err := u.admit(size); err != nil {
		return err
	}
	err := u.store.Update(func(tx *catalog.Tx) error {
		for _, f := range files {
			inserted, err := tx.InsertImported(f.File, &f.Import)
			if err != nil {
				return err
			}
			f.Duplicate = !inserted
		}
		return nil
	})
	for _, f := range files {
		if f.Duplicate || !mayBeRecorded(err) {
			continue
		}
		for _, extent := range f.Import.Objects {
			delete(u.objects, extent.Object)
		}
	}
	return err
}
