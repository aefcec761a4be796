package store

import (
	"context"
	"fmt"
	"time"

	"github.com/deltagate/deltagate/dataplane/catalog"
	"github.com/deltagate/deltagate/dataplane/deltafile"
)

// Order asks for an action on every file that matches Filter. With a sink in
// the filter, resume and cancel touch only the deliveries to that sink.
type Order struct {
	Action deltafile.Action
	Filter deltafile.Filter
	// Reason is stored with an acknowledgement.
	Reason string
	DryRun bool
}

// Carry carries out an order and returns how many files it changed, also after
// an error. It commits in steps, between which senders get their turn. Files
// that arrive meanwhile are left out, so that it ends.
func (s *Store) Carry(ctx context.Context, order Order) (count int, err error) {
	start := time.Now()
	query := catalog.Query{Filter: order.Filter, Limit: bulkStep}
	if query.Through, err = s.Catalog.Newest(ctx); err != nil || query.Through == nil {
		return 0, err
	}
	for {
		files, err := s.Catalog.Affected(ctx, order.Action, query)
		if err == nil && len(files) > 0 && !order.DryRun {
			err = s.Update(func(tx *catalog.Tx) error { return order.apply(tx, files, start) })
		}
		if err != nil {
			return count, fmt.Errorf("after %d files: %w", count, err)
		}
		if count += len(files); len(files) < query.Limit {
			return count, nil
		}
		query.After = new(deltafile.Seq(files[len(files)-1]))
	}
}

func (o *Order) apply(tx *catalog.Tx, files []int64, start time.Time) error {
	switch o.Action {
	case deltafile.Resume:
		return tx.Resume(files, o.Filter.Sink)
	case deltafile.Cancel:
		return tx.Cancel(files, o.Filter.Sink)
	default:
		return tx.Acknowledge(files, start, o.Reason)
	}
}
