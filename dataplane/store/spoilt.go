package store

import (
	"maps"
	"slices"
	"sync"

	"github.com/deltagate/deltagate/dataplane/catalog"
	"github.com/deltagate/deltagate/dataplane/deltafile"
)

// maxSpoilt bounds the memory of a long outage. Later packs are left to verify.
const maxSpoilt = 100_000

// spoiltPacks hold the bytes of a request that was not stored. They wait in
// memory, since the catalog that should hear of them may be what failed.
type spoiltPacks struct {
	mu  sync.Mutex
	ids map[deltafile.ObjectID]bool
}

func (p *spoiltPacks) add(ids ...deltafile.ObjectID) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.ids == nil {
		p.ids = map[deltafile.ObjectID]bool{}
	}
	for _, id := range ids {
		if len(p.ids) < maxSpoilt {
			p.ids[id] = true
		}
	}
}

func (p *spoiltPacks) take() []deltafile.ObjectID {
	p.mu.Lock()
	defer p.mu.Unlock()
	ids := slices.Sorted(maps.Keys(p.ids))
	p.ids = nil
	return ids
}

// reportSpoilt hands the spoilt packs to compaction, which keeps whatever a record names of them.
func (s *Store) reportSpoilt() error {
	for ids := s.spoilt.take(); len(ids) > 0; {
		step := ids[:min(len(ids), compactPage)]
		if err := s.Update(func(tx *catalog.Tx) error { return tx.AddStale(tx.Now, step...) }); err != nil {
			s.spoilt.add(ids...)
			return err
		}
		ids = ids[len(step):]
	}
	return nil
}
