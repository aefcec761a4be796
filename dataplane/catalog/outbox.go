package catalog

import (
	"context"
	"fmt"
	"math"

	"github.com/deltagate/deltagate/dataplane/deltafile"
)

const deliveryColumns = `d.route, d.sink, d.flow, d.state, d.due, d.attempts, d.failing_since, d.modified, d.last_error`

// deliveryFields appends the targets of deliveryColumns.
func deliveryFields(fields []any, d *deltafile.Delivery) []any {
	return append(fields, &d.Route, &d.Sink, &d.Flow, (*string)(&d.State), (*int64)(&d.Due),
		&d.Attempts, (*microsColumn)(&d.FailingSince), (*microsColumn)(&d.Modified), &d.LastError)
}

func (c *Catalog) loadDeliveries(ctx context.Context, file *deltafile.DeltaFile) error {
	const query = `SELECT ` + deliveryColumns + ` FROM deliveries d WHERE d.file = ? ORDER BY d.route`
	err := each(c.reader.rows(ctx, query, int64(file.Seq)))(func(row scanner) error {
		file.Deliveries = append(file.Deliveries, deltafile.Delivery{})
		return row.Scan(deliveryFields(nil, &file.Deliveries[len(file.Deliveries)-1])...)
	})
	if len(file.Deliveries) > 0 {
		// A delivery may have ended since the file's row was read.
		file.Stage = deltafile.StageOf(file.Deliveries)
	}
	return err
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

// Due visits the waiting deliveries of sink that lie after a position and are
// due by now, in order, until visit returns false. visit must not block.
func (c *Catalog) Due(ctx context.Context, sink string, after Position, now deltafile.Seq, visit func(*deltafile.Task) bool) error {
	const query = `SELECT ` + fileColumns + `, ` + deliveryColumns + `
		FROM deliveries d JOIN files f ON f.seq = d.file
		WHERE d.state = 'IN_FLIGHT' AND d.sink = ? AND (d.due, d.file, d.route) > (?, ?, ?) AND d.due <= ?
		ORDER BY d.due, d.file, d.route`
	err := each(c.reader.rows(ctx, query, sink, int64(after.Due), int64(after.File), after.Route, int64(now)))(func(row scanner) error {
		task := &deltafile.Task{}
		if err := row.Scan(deliveryFields(fileFields(&task.File), &task.Delivery)...); err != nil {
			return err
		}
		if !visit(task) {
			return errEnough
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("read the outbox of %s: %w", sink, err)
	}
	return nil
}

// Settle stores the outcome of an attempt, and the stage of its file that
// follows. A delivery that is no longer waiting stays as it is.
func (tx *Tx) Settle(task *deltafile.Task) error {
	d, seq := &task.Delivery, int64(task.File.Seq)
	changed, err := tx.Exec(`UPDATE deliveries SET state = ?, due = ?, attempts = ?, failing_since = ?, modified = ?, last_error = ?
		WHERE file = ? AND route = ? AND state = 'IN_FLIGHT'`,
		string(d.State), int64(d.Due), d.Attempts, micros(d.FailingSince), micros(d.Modified), d.LastError, seq, d.Route)
	if err == nil && changed > 0 && d.State != deltafile.InFlight {
		// deltafile.StageOf, in SQL.
		_, err = tx.Exec(`UPDATE files SET stage = (
			SELECT CASE min(CASE state WHEN 'ERROR' THEN 1 WHEN 'IN_FLIGHT' THEN 2 WHEN 'CANCELLED' THEN 3 END)
				WHEN 1 THEN 'ERROR' WHEN 2 THEN 'IN_FLIGHT' WHEN 3 THEN 'CANCELLED' ELSE 'COMPLETE' END
			FROM deliveries WHERE file = files.seq) WHERE seq = ?`, seq)
	}
	if err == nil && changed > 0 && d.State == deltafile.Error {
		// An acknowledgement covers only the errors that came before it.
		_, err = tx.Exec(`UPDATE files SET acknowledged = 0, reason = '' WHERE seq = ?`, seq)
	}
	if err != nil {
		return fmt.Errorf("record the delivery of %s: %w", task.File.DID, err)
	}
	return nil
}

// Backlog is what waits for one sink.
type Backlog struct {
	Sink   string
	Files  int64
	Oldest deltafile.Seq
}

// Backlogs lists the sinks for which files wait, configured or not.
func (c *Catalog) Backlogs(ctx context.Context) ([]Backlog, error) {
	var backlogs []Backlog
	const query = `SELECT sink, count(*), min(file) FROM deliveries WHERE state = 'IN_FLIGHT' GROUP BY sink ORDER BY sink`
	err := each(c.reader.rows(ctx, query))(func(row scanner) error {
		var b Backlog
		err := row.Scan(&b.Sink, &b.Files, &b.Oldest)
		backlogs = append(backlogs, b)
		return err
	})
	return backlogs, err
}
