package catalogtest

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/deltagate/deltagate/dataplane/catalog"
	"github.com/deltagate/deltagate/dataplane/deltafile"
)

// together runs work on several connections at once, as replicas would.
func (f *fixture) together(work func(*catalog.Catalog) error) {
	var replicas sync.WaitGroup
	for range 4 {
		db := f.connect()
		replicas.Go(func() {
			records, err := catalog.Open(f.Context(), db)
			if err == nil {
				defer records.Close()
				err = work(records)
			}
			if err != nil {
				f.Error(err)
			}
		})
	}
	replicas.Wait()
}

func startTogether(f *fixture) {
	if f.catalog.Shared() {
		f.update(func(tx *catalog.Tx) error {
			_, err := tx.Exec(`DROP TABLE identity, files, deliveries, imports, imported_objects, receipts, stale_objects, retentions, activity, pulls, originals, schema_versions`)
			return err
		})
	}
	var seen sync.Map
	var serial, distinct atomic.Int32
	f.together(func(records *catalog.Catalog) error {
		offer := catalog.Identity{ID: string('a' + serial.Add(1)), Role: catalog.Serving}
		if err := records.Update(f.Context(), func(tx *catalog.Tx) error { return tx.OfferIdentity(offer) }); err != nil {
			return err
		}
		identity, err := records.Identity(f.Context())
		if _, known := seen.LoadOrStore(identity, true); !known {
			distinct.Add(1)
		}
		return err
	})
	if distinct.Load() != 1 {
		f.Errorf("the replicas see %d identities", distinct.Load())
	}
}

func givenOutOnce(f *fixture) {
	f.update(func(tx *catalog.Tx) error {
		return tx.OfferIdentity(catalog.Identity{ID: "one", Role: catalog.Serving})
	})
	const block = 1 << 40 // far more than the clock advances
	start := deltafile.ObjectID(deltafile.SeqAt(time.Now().Add(-time.Minute)))
	var mu sync.Mutex
	var firsts []deltafile.ObjectID
	sweeps := 0
	f.together(func(records *catalog.Catalog) error {
		return records.Update(f.Context(), func(tx *catalog.Tx) error {
			ours, err := tx.ClaimSweep(time.Hour)
			if err != nil {
				return err
			}
			first, err := tx.ReserveObjects(block)
			mu.Lock()
			defer mu.Unlock()
			if firsts = append(firsts, first); ours {
				sweeps++
			}
			return err
		})
	})
	slices.Sort(firsts)
	for _, first := range firsts {
		if first < start {
			f.Errorf("the blocks start at %v", firsts)
		}
		start = first + block
	}
	if sweeps != 1 {
		f.Errorf("%d replicas sweep", sweeps)
	}
}

// leases has replicas race for two routes of the same files.
func leases(f *fixture) {
	var files []*deltafile.DeltaFile
	for range 300 {
		files = append(files, f.file("file", "a", "b"))
	}
	f.insert(files...)
	var taken, serial atomic.Int32
	drain := func(records *catalog.Catalog) error {
		for sink := []string{"a", "b"}[serial.Add(1)%2]; ; {
			tasks, err := records.Claim(f.Context(), catalog.Claim{
				Sink: sink, After: catalog.Start, Now: deltafile.SeqAt(time.Now()), Limit: 7,
				Offer: func(*deltafile.Task) (take, more bool) { return true, true },
			})
			if len(tasks) == 0 {
				return err
			}
			taken.Add(int32(len(tasks)))
			for _, task := range tasks {
				task.Delivery.State = deltafile.Complete
			}
			if err := records.Update(f.Context(), func(tx *catalog.Tx) error { return tx.Settle(tasks) }); err != nil {
				return err
			}
		}
	}
	if f.catalog.Shared() {
		f.together(drain)
	} else {
		f.must(drain(f.catalog))
		f.must(drain(f.catalog))
	}
	if stuck := f.search(deltafile.Filter{Stage: deltafile.InFlight}); taken.Load() != 600 || stuck != "" {
		f.Errorf("%d of 600 deliveries were taken, and in flight are %q", taken.Load(), stuck)
	}
}
