package store

import (
	"context"
	"sync"
	"time"

	"github.com/deltagate/deltagate/dataplane/catalog"
	"github.com/deltagate/deltagate/dataplane/deltafile"
)

// clock gives out Seqs that only rise, even when the wall clock is set back:
// a sink would discard a new file that looked older than the one it replaces.
type clock struct {
	mu   sync.Mutex
	last deltafile.Seq
}

// take reserves n Seqs, a deltafile.SeqTick apart, and returns the first.
func (c *clock) take(now time.Time, n int) deltafile.Seq {
	c.mu.Lock()
	defer c.mu.Unlock()
	first := max(deltafile.SeqAt(now), c.last+deltafile.SeqTick)
	if n > 0 {
		c.last = first + deltafile.Seq(n-1)*deltafile.SeqTick
	}
	return first
}

// objectBlock is how many object ids a replica reserves at a time.
const objectBlock = 1 << 14

// objectIDs hands out ids that no other replica has, since writing an object
// under a used id would destroy another's files.
type objectIDs struct {
	mu        sync.Mutex
	next, end deltafile.ObjectID
}

func (o *objectIDs) take(ctx context.Context, records *catalog.Catalog) (deltafile.ObjectID, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.next == o.end {
		var first deltafile.ObjectID
		err := records.Update(ctx, func(tx *catalog.Tx) (err error) {
			first, err = tx.ReserveObjects(objectBlock)
			return err
		})
		if err != nil {
			return 0, err
		}
		o.next, o.end = first, first+objectBlock
	}
	o.next++
	return o.next - 1, nil
}
