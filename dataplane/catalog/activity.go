package catalog

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// ActivitySamples is how many sums are kept for each of ActivitySteps.
const ActivitySamples = 60

// ActivitySteps are in seconds, and multiples of the first.
var ActivitySteps = []int64{10, 60, 24 * 60}

// Period is a step of one source's time, at one sink or, with none, at ingress.
type Period struct {
	// Start is in Unix seconds, and a multiple of the step.
	Start            int64
	DataSource, Sink string
}

// Traffic is what passed in a Period.
type Traffic struct{ Files, Bytes int64 }

// Activity is traffic by period.
type Activity map[Period]Traffic

// Add adds traffic to the step of the given length in which period starts.
func (a Activity) Add(step int64, period Period, traffic Traffic) {
	period.Start -= period.Start % step
	a[period] = Traffic{Files: a[period].Files + traffic.Files, Bytes: a[period].Bytes + traffic.Bytes}
}

// activityRows is the most rows in one statement.
const activityRows = 32

// AddActivity adds to the sums of every step.
func (tx *Tx) AddActivity(activity Activity) error {
	for _, step := range ActivitySteps {
		sums := Activity{}
		for period, traffic := range activity {
			sums.Add(step, period, traffic)
		}
		// In order, so that two replicas cannot deadlock.
		periods := slices.SortedFunc(maps.Keys(sums), func(a, b Period) int {
			return cmp.Or(cmp.Compare(a.Start, b.Start), strings.Compare(a.DataSource, b.DataSource), strings.Compare(a.Sink, b.Sink))
		})
		for rows := range slices.Chunk(periods, activityRows) {
			var args []any
			for _, p := range rows {
				args = append(args, step, p.Start, p.DataSource, p.Sink, sums[p].Files, sums[p].Bytes)
			}
			_, err := tx.Exec(InsertInto("activity", "step, start, data_source, sink, files, bytes", len(rows))+`
				ON CONFLICT (step, start, data_source, sink)
				DO UPDATE SET files = activity.files + excluded.files, bytes = activity.bytes + excluded.bytes`, args...)
			if err != nil {
				return fmt.Errorf("record activity: %w", err)
			}
		}
	}
	return nil
}

// Activity visits the sums of one step that start at since or later.
func (c *Catalog) Activity(ctx context.Context, step, since int64, visit func(Period, Traffic)) error {
	const query = `SELECT start, data_source, sink, files, bytes FROM activity WHERE step = ? AND start >= ?`
	return c.reader.query(ctx, query, step, since)(func(row *sql.Rows) error {
		var period Period
		var traffic Traffic
		err := row.Scan(&period.Start, &period.DataSource, &period.Sink, &traffic.Files, &traffic.Bytes)
		visit(period, traffic)
		return err
	})
}

// DropActivity deletes the sums that are too old to be shown.
func (tx *Tx) DropActivity(now time.Time) error {
	for _, step := range ActivitySteps {
		if _, err := tx.Exec(`DELETE FROM activity WHERE step = ? AND start < ?`, step, now.Unix()-step*(ActivitySamples+1)); err != nil {
			return err
		}
	}
	return nil
}
