package store

import (
	"context"
	"time"

	"github.com/deltagate/deltagate/dataplane/catalog"
)

const (
	// A pack expires bit by bit. Before it is rewritten, more of it gets time to
	// go; on a shared store much more, since each version of it is kept for a day.
	embeddedGather, sharedGather = 20 * time.Second, time.Hour
	// maxExpiryStep keeps up with the largest batches.
	maxExpiryStep = 2 * maxBatchFiles
)

// Expire applies one rule of retention, and spares files that a sink or a person still waits for.
func (s *Store) Expire(ctx context.Context, e catalog.Expiry, now time.Time) error {
	gather, marked := embeddedGather, e
	if s.Catalog.Shared() {
		// The mark must not pass a file that another replica has yet to commit.
		if committed := now.Add(-4 * catalog.WritePatience); e.Before.After(committed) {
			marked.Before = committed
		}
		gather = sharedGather
	}
	if err := s.expire(ctx, marked, gather, true); err != nil {
		return err
	}
	return s.expire(ctx, e, gather, false)
}

// expire takes steps that grow with ingress, so that it is never outrun.
func (s *Store) expire(ctx context.Context, e catalog.Expiry, gather time.Duration, mark bool) error {
	find := s.Catalog.Overdue
	if mark {
		find = s.Catalog.Unmarked
	}
	for limit := bulkStep; ; {
		before := s.stored.Load()
		files, err := find(ctx, e, limit)
		if err != nil || len(files) == 0 {
			return err
		}
		var expired int64
		err = s.Update(func(tx *catalog.Tx) (err error) {
			if expired, err = tx.Expire(e, files, gather); err != nil || !mark {
				return err
			}
			return tx.Mark(e, files[len(files)-1])
		})
		if err != nil {
			return err
		}
		if s.deleted.Add(expired); len(files) < limit {
			return nil
		}
		limit = min(max(4*int(s.stored.Load()-before), bulkStep), maxExpiryStep)
	}
}

// Deleted counts the files of which this process has deleted the content, or everything.
func (s *Store) Deleted() int64 { return s.deleted.Load() }
