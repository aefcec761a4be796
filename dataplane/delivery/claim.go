package delivery

import (
	"context"
	"time"

	"github.com/deltagate/deltagate/dataplane/catalog"
	"github.com/deltagate/deltagate/dataplane/deltafile"
)

// commitSkew is how far out of order other replicas' files usually become
// visible. Any that are later still are found from the start of the outbox.
const commitSkew = 250 * time.Millisecond

// outbox is a courier's place in its sink's outbox.
type outbox struct {
	// claimed holds the tasks of the batches in flight.
	claimed map[claim]bool
	// after spares each claim a walk over those, and over rows that have just left the index.
	after   catalog.Position
	rewound time.Time
	// limit follows the size of batches, since a server sends every row that is asked for.
	limit int
}

type claim struct {
	file  deltafile.Seq
	route string
}

func claimOf(task *deltafile.Task) claim { return claim{task.File.Seq, task.Delivery.Route} }

// claim takes the next tasks, and reports whether they are more than a light batch.
func (c *courier) claim(ctx context.Context) (tasks []*deltafile.Task, full bool, err error) {
	records, limit, held := c.store.Catalog, c.limit, len(c.claimed)
	if c.setbacks > 0 {
		limit = 1 // a probe
	}
	if records.Shared() {
		held = 0 // their leases hide them
	}
	// Resumed files, and those that another replica let go, lie behind the position.
	if time.Since(c.rewound) >= pollEvery {
		c.after, c.rewound = catalog.Start, time.Now()
		if waiting, err := records.Waiting(ctx, c.sink); !waiting {
			return nil, false, err
		}
	}

	count, bytes := 0, int64(0)
	tasks, err = records.Claim(ctx, catalog.Claim{
		Sink: c.sink, After: c.after, Now: c.store.Now(), Limit: limit + held,
		Offer: func(task *deltafile.Task) (take, more bool) {
			if c.claimed[claimOf(task)] {
				return false, true
			}
			if bytes += task.File.Content.Size + int64(task.File.Weight()); bytes > maxBatchBytes && count > 0 {
				return false, false // small files do not wait for a large one behind them
			}
			count++
			return true, count < limit && bytes < maxBatchBytes
		},
	})
	if len(tasks) == 0 {
		return nil, false, err
	}

	for _, task := range tasks {
		c.claimed[claimOf(task)] = true
	}
	if c.after = catalog.PositionOf(tasks[len(tasks)-1]); records.Shared() {
		c.after = catalog.Position{Due: deltafile.SeqAt(c.after.Due.Time().Add(-commitSkew))}
	}
	c.limit = min(max(4*len(tasks), 64), maxBatchFiles)
	return tasks, len(tasks) == limit || bytes >= lightBytes, nil
}
