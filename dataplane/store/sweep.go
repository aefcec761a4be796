package store

import (
	"context"
	"time"

	"github.com/deltagate/deltagate/dataplane/catalog"
)

const sweepEvery = 5 * time.Minute

// Sweep tidies up now and then, until ctx ends. Replicas take turns.
func (s *Store) Sweep(ctx context.Context) {
	for {
		if err := s.sweep(ctx); err != nil && ctx.Err() == nil {
			s.log.Warn("could not tidy the store", "error", err)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(sweepEvery / 4):
		}
	}
}

func (s *Store) sweep(ctx context.Context) error {
	var ours bool
	err := s.Update(func(tx *catalog.Tx) (err error) {
		if ours, err = tx.ClaimSweep(sweepEvery); !ours {
			return err
		}
		return tx.DropActivity(tx.Now)
	})
	for dropped := int64(bulkStep); ours && err == nil && dropped == bulkStep && ctx.Err() == nil; {
		err = s.Update(func(tx *catalog.Tx) (err error) {
			dropped, err = tx.DropReceipts(tx.Now, bulkStep)
			return err
		})
	}
	if !ours || err != nil {
		return err
	}
	return s.content.Tidy(ctx)
}
