package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/deltagate/deltagate/dataplane/catalog"
	"github.com/deltagate/deltagate/dataplane/content"
	"github.com/deltagate/deltagate/dataplane/deltafile"
)

const (
	// compactPage is how many objects share a transaction.
	compactPage = 256
	// sharedWorkers hide a bucket's latency. An embedded store has one, since each needs room for a copy.
	sharedWorkers = 4
)

// grace is how long an object outlives the last record that named it. On a
// shared store a database that is restored within it finds its content, and
// another replica's import has ended.
func (s *Store) grace() time.Duration {
	if s.Catalog.Shared() {
		return PruneAge
	}
	return 0
}

// Compact takes the bytes of deleted files out of the objects that are due by now.
// An object is never changed: what is still named is copied to a new one, and the
// old one is removed once no record names it. Replicas may do this at the same time.
func (s *Store) Compact(ctx context.Context, now time.Time) error {
	s.compacting.Lock()
	defer s.compacting.Unlock()
	// Removing comes first, since it makes room for the copies.
	start := time.Now()
	err := errors.Join(s.reportSpoilt(), s.eachStale(ctx, now, s.removeUnnamed))
	return errors.Join(err, s.Catalog.Shrink(ctx), s.eachStale(ctx, now.Add(time.Since(start)), s.rewriteAll))
}

func (s *Store) eachStale(ctx context.Context, now time.Time, work func(context.Context, time.Time, []catalog.Stale) error) (failures error) {
	for after, start := deltafile.ObjectID(0), time.Now(); !s.content.Visited(); {
		page, err := s.Catalog.StaleObjects(ctx, after, now, compactPage)
		if err != nil || len(page) == 0 {
			return errors.Join(failures, err)
		}
		after = page[len(page)-1].Object
		if failures = errors.Join(failures, work(ctx, now.Add(time.Since(start)), s.withoutOpen(page))); errors.Is(failures, deltafile.Unavailable) {
			break
		}
	}
	return failures
}

// withoutOpen returns the objects that no more files will come to name. It ends any open pack among them.
func (s *Store) withoutOpen(objects []catalog.Stale) []catalog.Stale {
	for i := range s.packs {
		p := &s.packs[i]
		p.mu.Lock()
		if slices.ContainsFunc(objects, func(stale catalog.Stale) bool { return stale.Object == p.id }) {
			s.closePack(p)
		}
		p.mu.Unlock()
	}
	return slices.DeleteFunc(objects, func(stale catalog.Stale) bool {
		_, uploading := s.uploading.Load(stale.Object)
		return uploading
	})
}

// inParallel goes on after a failure, so that one bad object holds up no other.
func (s *Store) inParallel(objects []catalog.Stale, work func(catalog.Stale) error) (failures error) {
	var group errgroup.Group
	if group.SetLimit(1); s.Catalog.Shared() {
		group.SetLimit(sharedWorkers)
	}
	var mu sync.Mutex
	for _, stale := range objects {
		group.Go(func() error {
			mu.Lock()
			away := errors.Is(failures, deltafile.Unavailable)
			mu.Unlock()
			if away {
				return nil
			}
			if err := work(stale); err != nil {
				mu.Lock()
				defer mu.Unlock()
				failures = errors.Join(failures, fmt.Errorf("compact the object %s: %w", content.Name(stale.Object), err))
			}
			return nil
		})
	}
	return errors.Join(group.Wait(), failures)
}

// removeUnnamed starts the grace of the objects that no file names, and removes those whose grace is over.
func (s *Store) removeUnnamed(ctx context.Context, now time.Time, objects []catalog.Stale) error {
	var unnamed, over []catalog.Stale
	for _, stale := range objects {
		if named, err := s.Catalog.Named(ctx, stale.Object); err != nil {
			return err
		} else if !named {
			unnamed = append(unnamed, stale)
		}
	}
	if len(unnamed) == 0 {
		return nil
	}
	// This commit also buries any earlier one whose sync failed, and that a restart might have brought back.
	err := s.Update(func(tx *catalog.Tx) error {
		over = over[:0]
		for _, stale := range unnamed {
			since := stale.Unnamed
			if since.IsZero() {
				since = now
			}
			if stale, ours, err := tx.Postpone(stale, since.Add(s.grace()), since); err != nil {
				return err
			} else if ours && !stale.Due.After(now) {
				over = append(over, stale)
			}
		}
		return nil
	})
	// A backup that starts after this check sees a catalog that names none of them.
	if err != nil || len(over) == 0 || s.content.Visited() {
		return err
	}
	if err := s.inParallel(over, func(stale catalog.Stale) error { return s.content.Remove(ctx, stale.Object) }); err != nil {
		return err
	}
	return s.dropStale(over...)
}

func (s *Store) dropStale(objects ...catalog.Stale) error {
	return s.Update(func(tx *catalog.Tx) error {
		for _, stale := range objects {
			if err := tx.DropStale(stale); err != nil {
				return err
			}
		}
		return nil
	})
}
