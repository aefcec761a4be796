package catalog

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	"github.com/deltagate/deltagate/dataplane/deltafile"
)

// unfinished is the condition on a delivery that resume and cancel act on. Its
// two arguments are a sink, or "" for all.
const unfinished = `state IN ('IN_FLIGHT', 'ERROR') AND (sink = ? OR '' = ?)`

// Affected returns the files of a query that action would change, oldest first.
func (c *Catalog) Affected(ctx context.Context, action deltafile.Action, q Query) (files []int64, err error) {
	q.OldestFirst = true
	where := c.conditions(&q)
	if action == deltafile.Acknowledge {
		where.add("f.stage = 'ERROR' AND f.acknowledged = 0")
	} else {
		where.add("f.stage IN ('IN_FLIGHT', 'ERROR') AND EXISTS (SELECT 1 FROM deliveries WHERE file = f.seq AND "+unfinished+")", q.Filter.Sink, q.Filter.Sink)
	}
	query := `SELECT f.seq FROM files f WHERE ` + where.String() + ` ORDER BY f.seq LIMIT ?`
	err = c.reader.queryOnce(ctx, query, append(where.args, q.Limit)...)(func(row *sql.Rows) error {
		files = append(files, 0)
		return row.Scan(&files[len(files)-1])
	})
	if err != nil {
		return nil, fmt.Errorf("find the files to %s: %w", action, err)
	}
	return files, nil
}

// Resume makes the failed and waiting deliveries of files due now, in their
// original order. Those that are complete stay so, which spares their sinks a duplicate.
func (tx *Tx) Resume(files []int64, sink string) error {
	return tx.changeUnfinished(files, sink, `state = 'IN_FLIGHT', due = file, failing_since = 0`)
}

// Cancel ends the failed and waiting deliveries of files.
func (tx *Tx) Cancel(files []int64, sink string) error {
	return tx.changeUnfinished(files, sink, `state = 'CANCELLED'`)
}

func (tx *Tx) changeUnfinished(files []int64, sink, assignments string) error {
	if err := tx.lockFiles(files...); err != nil {
		return err
	}
	among, argument := tx.catalog.db.Dialect.In("file", files)
	if _, err := tx.Exec(`UPDATE deliveries SET `+assignments+` WHERE `+unfinished+` AND `+among, sink, sink, argument); err != nil {
		return err
	}
	if err := tx.restage(files); err != nil {
		return err
	}
	among, argument = tx.catalog.db.Dialect.In("seq", files)
	_, err := tx.Exec(`UPDATE files SET acknowledged = 0, reason = '' WHERE acknowledged <> 0 AND stage <> 'ERROR' AND `+among, argument)
	return err
}

// Acknowledge marks the errors of files as dealt with at the given time, but
// for a file that has had a further one since.
func (tx *Tx) Acknowledge(files []int64, at time.Time, reason string) error {
	if err := tx.lockFiles(files...); err != nil {
		return err
	}
	among, argument := tx.catalog.db.Dialect.In("seq", files)
	_, err := tx.Exec(`UPDATE files SET acknowledged = ?, reason = ? WHERE stage || '' = 'ERROR' AND acknowledged = 0
		AND NOT EXISTS (SELECT 1 FROM deliveries WHERE file = files.seq AND state = 'ERROR' AND modified > ?) AND `+among,
		micros(at), reason, micros(at), argument)
	return err
}
