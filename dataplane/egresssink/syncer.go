package egresssink

import (
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/deltagate/deltagate/dataplane/disk"
)

// syncer shares one sync of the whole file system among all who wait for one,
// which costs far less than a sync for each file.
type syncer struct {
	dir      *disk.Dir
	started  atomic.Uint64
	failures atomic.Uint64

	mu   sync.Mutex
	last error
}

// mark is to be taken before the writes that a later sync is about.
func (s *syncer) mark() uint64 { return s.failures.Load() }

// sync makes every write since mark durable. The kernel reports a lost write
// only once, and not whose it was, so any failure since mark fails the call.
func (s *syncer) sync(mark uint64) error {
	before := s.started.Load()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.started.Load() == before {
		s.started.Add(1)
		if err := s.dir.SyncAll(); err != nil {
			s.last = err
			s.failures.Add(1)
		}
	}
	if s.failures.Load() != mark {
		return fmt.Errorf("sync the sink's files: %w", s.last)
	}
	return nil
}
