package delivery

import (
	"context"
	"io"
	"math"
	"time"

	"github.com/deltagate/deltagate/dataplane/catalog"
	"github.com/deltagate/deltagate/dataplane/deltafile"
)

const (
	minClaim, maxClaim = 64, 1000
	// commitSkew is how far out of order other replicas' files usually become
	// visible. Any that are later still are found from the start of the outbox.
	commitSkew = 250 * time.Millisecond
	// lightBytes is the size from which a batch is worth a call whatever its count.
	lightBytes = 1 << 20
	// smallFile is the most content that is read ahead, a pack at a time, for calls of one file.
	smallFile = 64 << 10
	// shelfLife is how long a claimed task may wait for its call. After that
	// it may have been cancelled, or another replica may have time for it.
	shelfLife = time.Second

	// The couriers share sharedMemory. One takes at most mostMemory of it, and has
	// leastMemory whatever the others hold, so that a sink that hangs stops no other.
	sharedMemory, mostMemory, leastMemory = 80 << 20, 64 << 20, 2 << 20
	// claimMemory bounds one claim.
	claimMemory = 8 << 20
)

// outbox is a courier's place in its sink's outbox.
type outbox struct {
	// claimed holds every task from its claim until its outcome is recorded, and held is their weight.
	claimed map[claim]*item
	held    int64
	// ready waits for calls, since filled.
	ready  []*parcel
	filled time.Time
	// after spares each claim a walk over claimed, and over rows that have just left the index.
	after   catalog.Position
	rewound time.Time
	// drained says that nothing was due, and nothing has happened since.
	drained bool
	// limit follows the demand, since a server sends every row that is asked for.
	limit int
	// gathering is an item of the light batch that holds back the next until gatherUntil.
	gathering   *item
	gatherUntil time.Time
}

type claim struct {
	file  deltafile.Seq
	route string
}

func claimOf(task *deltafile.Task) claim { return claim{task.File.Seq, task.Delivery.Route} }

// item is a claimed task.
type item struct {
	*deltafile.Task
	data   []byte
	weight int64
	// tried says that the task's Delivery has a new outcome.
	tried bool
}

func (c *Courier) hold(bytes int64) {
	c.held += bytes
	c.service.memory.Add(bytes)
}

func (c *Courier) room() int64 {
	others := c.service.memory.Load() - c.held
	return min(max(sharedMemory-others, leastMemory), mostMemory) - c.held
}

func (c *Courier) readsAhead(task *deltafile.Task) bool {
	return c.sink.Batching == nil && task.File.Content.Size <= smallFile
}

// weigh counts a record with the copies that encoding it makes.
func (c *Courier) weigh(task *deltafile.Task) int64 {
	weight := 4 * int64(task.File.Weight())
	if c.readsAhead(task) {
		weight += task.File.Content.Size
	}
	return weight
}

func (c *Courier) rewind() { c.after, c.drained = catalog.Start, false }

// tidy does what time alone calls for.
func (c *Courier) tidy() {
	now := c.service.now()
	if len(c.ready) > 0 && now.Sub(c.filled) > shelfLife {
		c.releaseReady()
	}
	// Resumed files, and those that another replica let go, lie behind the position.
	if now.Sub(c.rewound) >= pollEvery {
		c.drained = false
	}
}

// releaseReady gives back the tasks that have not been started.
func (c *Courier) releaseReady() {
	for _, p := range c.ready {
		c.release(p.items)
		c.limit = 1
	}
	c.ready = nil
}

// refill claims tasks, and reports whether any are ready.
func (c *Courier) refill(ctx context.Context) bool {
	if c.drained || len(c.outcomes) >= maxRecord || len(c.claimed) > 0 && c.room() <= 0 {
		return false
	}
	tasks, full, err := c.claim(ctx)
	if err != nil {
		c.setBack(err, true)
	}
	if c.drained = len(tasks) == 0 && err == nil; len(tasks) == 0 {
		return false
	}
	items := make([]*item, len(tasks))
	for i, task := range tasks {
		items[i] = &item{Task: task, weight: c.weigh(task)}
		c.claimed[claimOf(task)] = items[i]
		c.hold(items[i].weight)
	}
	if c.sink.Batching != nil {
		c.ready = append(c.ready, &parcel{items: items})
		if c.limit = min(max(4*len(items), minClaim), maxClaim); !full {
			c.gathering, c.gatherUntil = items[0], c.service.now().Add(c.sink.Batching.Gather)
		}
	} else {
		c.readAhead(ctx, items)
		for i := range items {
			c.ready = append(c.ready, &parcel{items: items[i : i+1]})
		}
		if c.limit, c.drained = len(items), !full; c.service.now().Sub(c.filled) < shelfLife/4 {
			c.limit = min(2*len(items), maxClaim)
		}
	}
	c.filled = c.service.now()
	return true
}

// claim takes the next tasks, and reports whether a limit ended it.
func (c *Courier) claim(ctx context.Context) (tasks []*deltafile.Task, full bool, err error) {
	records, now, batching := c.service.store.Catalog, c.service.now(), c.sink.Batching
	if now.Sub(c.rewound) >= pollEvery {
		c.after, c.rewound = catalog.Start, now
		if waiting, err := records.Waiting(ctx, c.name); !waiting {
			if err == nil && c.setbacks > 0 && !now.Before(c.heldUntil) {
				c.recover() // another replica has drained the backlog, or the trouble was the database's
			}
			return nil, false, err
		}
	}

	limit, maxBytes := max(c.limit, c.sink.Concurrency-c.link().calls), int64(math.MaxInt64)
	if batching != nil {
		limit, maxBytes = min(max(c.limit, minClaim), batching.Files), batching.Bytes
	}
	order := catalog.Claim{Sink: c.name, After: c.after, Now: max(c.service.store.Now(), deltafile.SeqAt(now))}
	if c.setbacks > 0 {
		limit, order.After, order.NewestUntried = 1, catalog.Start, c.probesNewest()
	}
	if order.Limit = limit; !records.Shared() {
		order.Limit += len(c.claimed) // no lease hides them
	}
	// Half of the room is left for the calls themselves.
	count, bytes, room := 0, int64(0), min(c.room()/2, claimMemory)
	order.Offer = func(task *deltafile.Task) (take, more bool) {
		if c.claimed[claimOf(task)] != nil {
			return false, true
		}
		bytes, room = bytes+task.File.Content.Size+int64(task.File.Weight()), room-c.weigh(task)
		if full = bytes > maxBytes || room < 0; full && count > 0 {
			return false, false // small files do not wait for a large one behind them
		}
		count++
		full = full || count == limit
		return true, !full
	}
	if tasks, err = records.Claim(ctx, order); len(tasks) == 0 && err == nil && order.NewestUntried {
		order.NewestUntried = false
		tasks, err = records.Claim(ctx, order)
	}
	if len(tasks) > 0 && c.setbacks == 0 {
		if c.after = catalog.PositionOf(tasks[len(tasks)-1]); records.Shared() {
			c.after = catalog.Position{Due: deltafile.SeqAt(c.after.Due.Time().Add(-commitSkew))}
		}
	}
	return tasks, full || batching != nil && bytes >= lightBytes, err
}

// readAhead stops at its first failure, which the file's own call then meets and judges.
func (c *Courier) readAhead(ctx context.Context, items []*item) {
	reader := c.service.store.NewReader(ctx)
	defer reader.Close()
	for _, it := range items {
		if c.readsAhead(it.Task) {
			reader.Expect(it.File.Content)
		}
	}
	for _, it := range items {
		if c.readsAhead(it.Task) {
			data := make([]byte, it.File.Content.Size)
			if _, err := io.ReadFull(reader.Section(it.File.Content), data); err != nil {
				return
			}
			it.data = data
		}
	}
}
