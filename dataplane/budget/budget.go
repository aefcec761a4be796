// Package budget bounds the memory that requests hold between them, by refusing
// the ones that would exceed it.
package budget

import (
	"sync/atomic"

	"github.com/deltagate/deltagate/dataplane/deltafile"
)

// Budget is a number of bytes to share. It is safe for concurrent use.
type Budget struct {
	limit int64
	used  atomic.Int64
	// led says that some share leads.
	led atomic.Bool
}

// New returns a budget of limit bytes.
func New(limit int64) *Budget { return &Budget{limit: limit} }

// Share is what one request holds of a budget. A request has only one, or it
// would mistake its own weight for an overload that passes.
type Share struct {
	budget *Budget
	held   int64
	// reused is the part of held that Reuse has taken.
	reused int
	// leads marks the one large share that may take all there is. Were large shares to race for
	// that, all could fail, and the collector would fall behind what the losers leave.
	leads bool
}

// Share returns an empty share. Release it when the request ends.
func (b *Budget) Share() Share { return Share{budget: b} }

// Grow takes size more bytes, or fails with deltafile.Unavailable, or with
// deltafile.TooLarge if not even an idle server could grant them.
func (s *Share) Grow(size int) error {
	s.held += int64(size)
	allowed := s.budget.limit
	if s.held > allowed/16 && !s.leads {
		if s.leads = s.budget.led.CompareAndSwap(false, true); !s.leads {
			allowed -= allowed / 4
		}
	}
	switch used := s.budget.used.Add(int64(size)); {
	case s.held > s.budget.limit:
		return deltafile.TooLarge.Errorf("the request's records need more than the limit of %d MiB of memory; send fewer files at once", s.budget.limit>>20)
	case used > allowed:
		return deltafile.Unavailable.Errorf("the server is overloaded; try again shortly")
	}
	return nil
}

// Reuse is Grow for memory that serves one item after another, so that only
// the largest counts.
func (s *Share) Reuse(size int) error {
	more := size - s.reused
	if more <= 0 {
		return nil
	}
	s.reused = size
	return s.Grow(more)
}

// Release gives everything back.
func (s *Share) Release() {
	s.budget.used.Add(-s.held)
	if s.leads {
		s.budget.led.Store(false)
	}
	*s = Share{budget: s.budget}
}
