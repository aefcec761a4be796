package catalog

import (
	"context"
	"database/sql"
	"fmt"
	"math"
	"time"

	"github.com/deltagate/deltagate/dataplane/deltafile"
)

// Lease is how long a replica may hold deliveries without renewing its claim.
const Lease = 20 * time.Second

const deliveryColumns = `d.route, d.sink, d.flow, d.state, d.due, d.attempts, d.failing_since, d.modified, d.last_error`

// deliveryFields appends the targets of deliveryColumns.
func deliveryFields(fields []any, d *deltafile.Delivery) []any {
	return append(fields, &d.Route, &d.Sink, &d.Flow, (*string)(&d.State), (*int64)(&d.Due),
		&d.Attempts, (*microsColumn)(&d.FailingSince), (*microsColumn)(&d.Modified), &d.LastError)
}

func (c *Catalog) loadDeliveries(ctx context.Context, files ...*deltafile.DeltaFile) error {
	bySeq, seqs := map[int64]*deltafile.DeltaFile{}, []int64{}
	for _, file := range files {
		bySeq[int64(file.Seq)], seqs = file, append(seqs, int64(file.Seq))
	}
	among, argument := c.db.Dialect.In("d.file", seqs)
	return c.reader.query(ctx, `SELECT d.file, `+deliveryColumns+` FROM deliveries d WHERE `+among+` ORDER BY d.file, d.route`, argument)(func(row *sql.Rows) error {
		var seq int64
		var d deltafile.Delivery
		if err := row.Scan(deliveryFields([]any{&seq}, &d)...); err != nil {
			return err
		}
		// A delivery may have ended since the file's row was read.
		file := bySeq[seq]
		file.Deliveries = append(file.Deliveries, d)
		file.Stage = deltafile.StageOf(file.Deliveries)
		return nil
	})
}

// Position is a place in one sink's outbox.
type Position struct {
	Due, File deltafile.Seq
	Route     string
}

// Start lies before every delivery.
var Start = Position{Due: math.MinInt64}

// PositionOf returns the place of task.
func PositionOf(task *deltafile.Task) Position {
	return Position{Due: task.Delivery.Due, File: task.File.Seq, Route: task.Delivery.Route}
}

// Claim asks for waiting deliveries of one sink, in order.
type Claim struct {
	Sink  string
	After Position
	// Now serves an embedded catalog; a shared one goes by its own clock.
	Now   deltafile.Seq
	Limit int
	// NewestUntried asks, from the other end, for deliveries that have had no attempt.
	NewestUntried bool
	// Offer says whether to take a task, and whether to be offered more. It must not block.
	Offer func(*deltafile.Task) (take, more bool)
}

const due = `d.state = 'IN_FLIGHT' AND d.sink = ? AND (d.due, d.file, d.route) > (?, ?, ?) AND d.due <= ? AND d.lease <= ?`

func (claim *Claim) arguments(now deltafile.Seq) []any {
	return []any{claim.Sink, int64(claim.After.Due), int64(claim.After.File), claim.After.Route, int64(now), int64(now)}
}

// Claim returns the tasks that were taken. In a shared catalog they are leased:
// no replica gets them again until they are settled or the Lease runs out. An
// embedded one writes nothing, and its only process must remember what it holds.
func (c *Catalog) Claim(ctx context.Context, claim Claim) (tasks []*deltafile.Task, err error) {
	order := ` ORDER BY d.due, d.file, d.route`
	if claim.NewestUntried {
		order = ` AND d.attempts = 0 ORDER BY d.due DESC, d.file DESC, d.route DESC`
	}
	query := `SELECT ` + fileColumns + `, ` + deliveryColumns + ` FROM deliveries d JOIN files f ON f.seq = d.file WHERE ` + due + order + ` LIMIT ? `
	offer := func(row *sql.Rows) error {
		task := &deltafile.Task{}
		if err := row.Scan(deliveryFields(fileFields(&task.File), &task.Delivery)...); err != nil {
			return err
		}
		take, more := claim.Offer(task)
		if take {
			tasks = append(tasks, task)
		}
		if !more {
			return errEnough
		}
		return nil
	}
	if c.Shared() {
		err = c.Update(ctx, func(tx *Tx) error {
			if err := tx.query(query+c.sharing.SkipLocked, append(claim.arguments(deltafile.SeqAt(tx.Now)), claim.Limit)...)(offer); err != nil {
				return err
			}
			return tx.Renew(tasks)
		})
	} else {
		err = c.reader.query(ctx, query, append(claim.arguments(claim.Now), claim.Limit)...)(offer)
	}
	if err != nil {
		return nil, fmt.Errorf("read the outbox of %s: %w", claim.Sink, err)
	}
	return tasks, nil
}

// Waiting reports whether any file waits for sink. It costs less than an empty Claim.
func (c *Catalog) Waiting(ctx context.Context, sink string) (waiting bool, err error) {
	err = c.reader.query(ctx, `SELECT EXISTS (SELECT 1 FROM deliveries WHERE state = 'IN_FLIGHT' AND sink = ?)`, sink).scan(&waiting)
	return waiting, err
}

// Renew starts the Lease of tasks anew.
func (tx *Tx) Renew(tasks []*deltafile.Task) error {
	for route, seqs := range groupTasks(tasks, func(task *deltafile.Task) string { return task.Delivery.Route }) {
		among, argument := tx.catalog.db.Dialect.In("file", seqs)
		if _, err := tx.Exec(`UPDATE deliveries SET lease = ? WHERE route = ? AND `+among, int64(deltafile.SeqAt(tx.Now.Add(Lease))), route, argument); err != nil {
			return err
		}
	}
	return nil
}

// groupTasks returns the files of the tasks that share a key.
func groupTasks[K comparable](tasks []*deltafile.Task, key func(*deltafile.Task) K) map[K][]int64 {
	groups := map[K][]int64{}
	for _, task := range tasks {
		k := key(task)
		groups[k] = append(groups[k], int64(task.File.Seq))
	}
	return groups
}
