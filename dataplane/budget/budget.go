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
}

// New returns a budget of limit bytes.
func New(limit int64) *Budget { return &Budget{limit: limit} }

// Share is what one request holds of a budget.
type Share struct {
	budget *Budget
	held   int64
}

// Share returns an empty share. Release it when the request ends.
func (b *Budget) Share() Share { return Share{budget: b} }

// Grow takes size more bytes, or fails with deltafile.Unavailable, or with
// deltafile.TooLarge if not even an idle server could grant them.
func (s *Share) Grow(size int) error {
	s.held += int64(size)
	switch used := s.budget.used.Add(int64(size)); {
	case s.held > s.budget.limit:
		return deltafile.TooLarge.Errorf("the request's records need more than the limit of %d MiB of memory; send fewer files at once", s.budget.limit>>20)
	case used > s.budget.limit:
		return deltafile.Unavailable.Errorf("the server is overloaded; try again shortly")
	}
	return nil
}

// Release gives everything back.
func (s *Share) Release() {
	s.budget.used.Add(-s.held)
	s.held = 0
}
