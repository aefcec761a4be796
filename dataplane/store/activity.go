package store

import (
	"sync"
	"time"

	"github.com/deltagate/deltagate/dataplane/catalog"
	"github.com/deltagate/deltagate/dataplane/deltafile"
)

// activity gathers traffic in memory, so that rates cost no write per file.
type activity struct {
	mu      sync.Mutex
	pending catalog.Activity
	// flushing lets a reader wait for a flush that is under way.
	flushing sync.Mutex
}

func (a *activity) add(now time.Time, file *deltafile.DeltaFile, sink string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.pending == nil {
		a.pending = catalog.Activity{}
	}
	a.pending.Add(catalog.ActivitySteps[0], catalog.Period{Start: now.Unix(), DataSource: file.DataSource, Sink: sink},
		catalog.Traffic{Files: 1, Bytes: file.Content.Size})
}

// FlushActivity adds this replica's recent traffic to the catalog. What fails
// to get there is dropped: it only draws charts.
func (s *Store) FlushActivity() error {
	a := &s.activity
	a.flushing.Lock()
	defer a.flushing.Unlock()
	a.mu.Lock()
	pending := a.pending
	a.pending = nil
	a.mu.Unlock()
	if pending == nil {
		return nil
	}
	return s.Update(func(tx *catalog.Tx) error { return tx.AddActivity(pending) })
}
