package catalog

import (
	"context"
	"fmt"
	"time"

	"github.com/deltagate/deltagate/dataplane/deltafile"
)

// changeable is the condition on the deliveries that resume or cancel acts on.
// A condition that failed left an error with no attempt. To resume that would
// send the file where the condition might have forbidden it.
func changeable(action deltafile.Action, sinks []string) *conditions {
	w := atSinks(sinks)
	if action == deltafile.Resume {
		w.add(`(state || '' = 'IN_FLIGHT' OR state = 'ERROR' AND attempts > 0
			AND (SELECT content_deleted FROM files WHERE seq = deliveries.file) = 0)`)
	} else {
		w.add(`state || '' IN ('IN_FLIGHT', 'ERROR')`)
	}
	return w
}

// affected selects columns of those files of a query that action would change, oldest first.
func (c *Catalog) affected(ctx context.Context, action deltafile.Action, q Query, columns string) result {
	q.OldestFirst = true
	where := c.conditions(&q)
	switch action {
	case deltafile.Acknowledge:
		where.add("f.stage = 'ERROR' AND f.acknowledged = 0")
	case deltafile.Resume, deltafile.Cancel:
		deliveries := changeable(action, q.Filter.Sinks)
		where.add("f.stage IN ('IN_FLIGHT', 'ERROR') AND "+hasDelivery(deliveries), deliveries.args...)
	}
	return c.page(ctx, &q, `SELECT `+columns+` FROM files f WHERE `+where.String()+` ORDER BY f.seq LIMIT ?`, append(where.args, q.Limit))
}

// Affected returns the files of a query that action would change, oldest first.
func (c *Catalog) Affected(ctx context.Context, action deltafile.Action, q Query) ([]int64, error) {
	files, err := c.affected(ctx, action, q, "f.seq").numbers()
	if err != nil {
		return nil, fmt.Errorf("find the files to %s: %w", action, err)
	}
	return files, nil
}

// Unsettled counts those of files that a sink or a person still waits for.
func (c *Catalog) Unsettled(ctx context.Context, files []int64) (count int, err error) {
	among, argument := c.db.Dialect.In("seq", files)
	err = c.reader.walk(ctx, `SELECT count(*) FROM files f WHERE NOT (`+settled+`) AND `+among, argument).scan(&count)
	return count, err
}

// Resume makes the failed and waiting deliveries of files to sinks due now, in their
// original order. Those that are complete stay so, which spares their sinks a duplicate.
func (tx *Tx) Resume(files []int64, sinks []string) error {
	return tx.changeDeliveries(files, changeable(deltafile.Resume, sinks), `state = 'IN_FLIGHT', due = file, failing_since = 0`)
}

// Cancel ends the failed and waiting deliveries of files to sinks.
func (tx *Tx) Cancel(files []int64, sinks []string) error {
	return tx.changeDeliveries(files, changeable(deltafile.Cancel, sinks), `state = 'CANCELLED'`)
}

func (tx *Tx) changeDeliveries(files []int64, which *conditions, assignments string) error {
	if err := tx.lockFiles(files...); err != nil {
		return err
	}
	among, argument := tx.catalog.db.Dialect.In("file", files)
	which.add(among, argument)
	if _, err := tx.Exec(`UPDATE deliveries SET `+assignments+` WHERE `+which.String(), which.args...); err != nil {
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
