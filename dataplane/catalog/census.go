package catalog

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math"

	"github.com/deltagate/deltagate/dataplane/deltafile"
)

// censusPage bounds the rows that one query groups, which SQLite does in memory.
const censusPage = 10_000

// importedCause is as much of an imported error as tells its group.
const importedCause = `substr(error_cause, 1, 1024)`

// Tally is a number of deliveries that have a source, a sink and a cause in common.
// The counts of a census come in parts, so one such group may be visited many times.
type Tally struct {
	DataSource, Sink string
	// Cause is the first line of an error.
	Cause string
	Count int64
	// Files counts each file in only one of its tallies.
	Files          int64
	Oldest, Newest deltafile.Seq
}

// tallies visits a page only once its query has ended, so that visit may take its time.
func (r result) tallies(fields func(*Tally) []any, visit func(Tally)) error {
	var page []Tally
	err := r(func(row *sql.Rows) error {
		page = append(page, Tally{})
		return row.Scan(fields(&page[len(page)-1])...)
	})
	if err != nil {
		return err
	}
	for _, t := range page {
		visit(t)
	}
	return nil
}

// CountBacklog visits the deliveries that wait. It sets neither Cause nor Files.
func (c *Catalog) CountBacklog(ctx context.Context, visit func(Tally)) error {
	const (
		key   = `(d.sink, d.due, d.file, d.route)`
		page  = `FROM deliveries d WHERE d.state = 'IN_FLIGHT' AND ` + key + ` > (?, ?, ?, ?) ORDER BY d.sink, d.due, d.file, d.route`
		count = `SELECT (SELECT data_source FROM files WHERE seq = p.file), p.sink, count(*), min(p.file), max(p.file)
			FROM (SELECT d.sink, d.file ` + page + ` LIMIT ?) p GROUP BY 1, 2`
	)
	var sink, route string
	var due, file int64
	for {
		err := c.reader.walk(ctx, count, sink, due, file, route, censusPage).tallies(func(t *Tally) []any {
			return []any{&t.DataSource, &t.Sink, &t.Count, &t.Oldest, &t.Newest}
		}, visit)
		if err == nil {
			err = c.reader.walk(ctx, `SELECT d.sink, d.due, d.file, d.route `+page+` LIMIT 1 OFFSET ?`, sink, due, file, route, censusPage-1).
				scan(&sink, &due, &file, &route)
		}
		if errors.Is(err, sql.ErrNoRows) {
			return nil
		}
		if err != nil {
			return fmt.Errorf("count the backlog: %w", err)
		}
	}
}

// CountErrors visits the unacknowledged errors. Those of imported files have no Sink.
func (c *Catalog) CountErrors(ctx context.Context, visit func(Tally)) error {
	query := `SELECT data_source, sink, substr(message, 1, ` + c.db.Dialect.Position("message || ?", "?") + ` - 1),
			count(*), count(CASE WHEN first THEN 1 END), min(seq), max(seq)
		FROM (
			SELECT f.seq, f.data_source, coalesce(d.sink, '') AS sink,
				coalesce(d.last_error, (SELECT ` + importedCause + ` FROM imports WHERE file = f.seq), '') AS message,
				NOT EXISTS (SELECT 1 FROM deliveries e WHERE e.file = f.seq AND e.route < d.route AND e.state = 'ERROR') AS first
			FROM (SELECT seq, data_source FROM files WHERE stage = 'ERROR' AND acknowledged = 0 AND seq > ? ORDER BY seq LIMIT ?) f
			LEFT JOIN deliveries d ON d.file = f.seq AND d.state = 'ERROR' AND d.file > ?
		) errors GROUP BY 1, 2, 3`
	for after, files := int64(math.MinInt64), int64(censusPage); files == censusPage; {
		files = 0
		err := c.reader.walk(ctx, query, "\n", "\n", after, censusPage, after).tallies(func(t *Tally) []any {
			return []any{&t.DataSource, &t.Sink, &t.Cause, &t.Count, &t.Files, &t.Oldest, &t.Newest}
		}, func(t Tally) {
			after, files = max(after, int64(t.Newest)), files+t.Files
			visit(t)
		})
		if err != nil {
			return fmt.Errorf("count the errors: %w", err)
		}
	}
	return nil
}
