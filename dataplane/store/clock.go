package store

import (
	"math/rand/v2"
	"sync"
	"time"

	"github.com/deltagate/deltagate/dataplane/deltafile"
)

// clock gives out Seqs that only rise, even when the wall clock is set back:
// a sink would discard a new file that looked older than the one it replaces.
type clock struct {
	mu   sync.Mutex
	last deltafile.Seq
}

// take reserves n Seqs, a deltafile.SeqTick apart, and returns the first.
func (c *clock) take(n int) deltafile.Seq {
	c.mu.Lock()
	defer c.mu.Unlock()
	first := max(deltafile.SeqAt(time.Now()), c.last+deltafile.SeqTick)
	c.last = first + deltafile.Seq(n-1)*deltafile.SeqTick
	return first
}

// objectID adds chance to the time, since a restored catalog no longer knows
// which times have been used.
func (c *clock) objectID() deltafile.ObjectID {
	return deltafile.ObjectID(c.take(1) + rand.N(deltafile.SeqTick))
}
