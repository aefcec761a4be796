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

// Carry carries out an order, which is no replay, and returns what it has done, also after
// an error. It commits in steps, between which senders get their turn. Files
// that arrive meanwhile are left out, so that it ends.
func (s *Store) Carry(ctx context.Context, order Order) (done deltafile.Outcome, err error) {
	start := time.Now()
	query := catalog.Query{Filter: order.Filter, Limit: bulkStep}
	if query.Through, err = s.Catalog.Newest(ctx); err != nil || query.Through == nil {
		return done, err
	}
	for {
		var files []int64
		var undelivered int
		if order.Action == deltafile.Delete {
			files, undelivered, err = s.delete(ctx, query, order.DryRun)
		} else if files, err = s.Catalog.Affected(ctx, order.Action, query); err == nil && len(files) > 0 && !order.DryRun {
			err = s.apply(&order, files, start)
		}
		if err != nil {
			return done, fmt.Errorf("after %d files: %w", done.Count, err)
		}
		if done.Count, done.Undelivered = done.Count+len(files), done.Undelivered+undelivered; len(files) < query.Limit {
			return done, nil
		}
		query.After = new(deltafile.Seq(files[len(files)-1]))
	}
}

func (s *Store) apply(order *Order, files []int64, start time.Time) error {
	return s.Update(func(tx *catalog.Tx) error {
		switch order.Action {
		case deltafile.Resume:
			return tx.Resume(files, order.Filter.Sinks)
		case deltafile.Cancel:
			return tx.Cancel(files, order.Filter.Sinks)
		case deltafile.Acknowledge:
			return tx.Acknowledge(files, start, order.Reason)
		}
		return fmt.Errorf("the store cannot %s", order.Action)
	})
}

func (s *Store) delete(ctx context.Context, query catalog.Query, dryRun bool) (files []int64, undelivered int, err error) {
	doomed, err := s.Catalog.Doom(ctx, query)
	if err == nil {
		undelivered, err = s.Catalog.Unsettled(ctx, doomed.Files)
	}
	if err != nil || len(doomed.Files) == 0 || dryRun {
		return doomed.Files, undelivered, err
	}
	var deleted int64
	err = s.Update(func(tx *catalog.Tx) (err error) {
		deleted, err = tx.Delete(doomed)
		return err
	})
	if err == nil {
		s.deleted.Add(deleted)
	}
	return doomed.Files, undelivered, err
}
