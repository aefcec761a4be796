package catalog

import (
	"context"
	"database/sql"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/deltagate/deltagate/dataplane/deltafile"
)

// maxPageBytes ends a page early, since one record can hold megabytes.
const maxPageBytes = 2 << 20

// Query asks for one page of files.
type Query struct {
	Filter      deltafile.Filter
	OldestFirst bool
	// After is the Seq of the previous page's last file.
	After *deltafile.Seq
	// Through is the highest Seq to return.
	Through *deltafile.Seq
	Limit   int
}

// bounds merges all limits on Seq: given two, a database may seek by the wrong
// one, and then each page costs more than the last.
func (q *Query) bounds() (first, last deltafile.Seq) {
	first, last = math.MinInt64, math.MaxInt64
	// Times are compared as they are shown: in whole milliseconds.
	if after := q.Filter.CreatedAfter; !after.IsZero() {
		first = deltafile.SeqAt(after.Truncate(time.Millisecond).Add(time.Millisecond))
	}
	if before := q.Filter.CreatedBefore; !before.IsZero() {
		last = deltafile.SeqAt(before.Add(time.Millisecond-1).Truncate(time.Millisecond)) - 1
	}
	if q.Through != nil {
		last = min(last, *q.Through)
	}
	if q.After != nil && q.OldestFirst {
		first = max(first, *q.After+1)
	} else if q.After != nil {
		last = min(last, *q.After-1)
	}
	return first, last
}

// Search returns a page of files with their deliveries, and whether more follow.
// Names, metadata and annotations have no index, which would slow every ingest:
// they are found by a scan in key order that ends when the page is full.
func (c *Catalog) Search(ctx context.Context, q Query) (files []*deltafile.DeltaFile, more bool, err error) {
	where := c.conditions(&q)
	order := "DESC"
	if q.OldestFirst {
		order = "ASC"
	}
	query := `SELECT ` + fileColumns + ` FROM files f WHERE ` + where.String() + ` ORDER BY f.seq ` + order + ` LIMIT ?`
	bytes := 0
	err = c.page(ctx, &q, query, append(where.args, q.Limit+1))(func(row *sql.Rows) error {
		if more = len(files) == q.Limit || bytes > maxPageBytes; more {
			return errEnough
		}
		file := &deltafile.DeltaFile{}
		err := row.Scan(fileFields(file)...)
		files, bytes = append(files, file), bytes+file.Weight()
		return err
	})
	if err == nil {
		err = c.loadDeliveries(ctx, files...)
	}
	if err != nil {
		return nil, false, fmt.Errorf("search: %w", err)
	}
	return files, more, nil
}

func (c *Catalog) page(ctx context.Context, q *Query, query string, args []any) result {
	if q.Filter.DIDs != nil {
		return c.reader.queryOnce(ctx, query, args...) // a few lookups, and a sort
	}
	return c.reader.walk(ctx, query, args...)
}

// conditions is a WHERE clause. Callers' values go only into args.
type conditions struct {
	terms []string
	args  []any
}

func (w *conditions) add(term string, args ...any) {
	w.terms, w.args = append(w.terms, term), append(w.args, args...)
}

func (w *conditions) String() string { return strings.Join(w.terms, " AND ") }

// addIn requires column to be one of values, unless those are nil.
func addIn[T any](w *conditions, column string, values []T, argument func(T) any) {
	if values == nil {
		return
	}
	if len(values) == 0 {
		w.add("1 = 0")
		return
	}
	w.add(column + " IN " + placeholders(len(values)))
	for _, value := range values {
		w.args = append(w.args, argument(value))
	}
}

// atSinks is the condition that a delivery goes to one of sinks, or to any if those are nil.
// The expression keeps the planner on the file's own deliveries.
func atSinks(sinks []string) *conditions {
	w := &conditions{terms: []string{"1 = 1"}}
	addIn(w, "sink || ''", sinks, func(sink string) any { return sink })
	return w
}

// hasDelivery is the condition that the file f has such a delivery. PostgreSQL would turn
// EXISTS into a join that reads the deliveries from their start again for each page.
func hasDelivery(such *conditions) string {
	return "(SELECT 1 FROM deliveries WHERE file = f.seq AND " + such.String() + " LIMIT 1) IS NOT NULL"
}

func (c *Catalog) conditions(q *Query) *conditions {
	w, dialect, f := &conditions{}, c.db.Dialect, &q.Filter
	first, last := q.bounds()
	w.add("f.seq BETWEEN ? AND ?", int64(first), int64(last))
	addIn(w, "f.did", f.DIDs, func(did uuid.UUID) any { return did[:] })
	source := "f.data_source"
	if f.DIDs != nil || f.Stage == deltafile.Error || f.ErrorCause != "" || f.ExactCause != nil {
		source += " || ''" // keeps the planner on the index that selects far fewer
	}
	addIn(w, source, f.Scope.Narrow(f.DataSources), func(name string) any { return name })
	if strings.ContainsAny(f.Name, "*?[") {
		// A name such as "report[1].txt" must find itself.
		condition, pattern := dialect.Glob("f.name", f.Name)
		w.add("(f.name = ? OR "+condition+")", f.Name, pattern)
	} else if f.Name != "" {
		w.add("f.name = ?", f.Name)
	}
	if f.Stage == deltafile.Error {
		w.add("f.stage = 'ERROR'") // a partial index needs the literal
	} else if f.Stage != "" && f.Sinks == nil {
		w.add("f.stage = ?", string(f.Stage))
	}
	addIsSet(w, "f.acknowledged", f.Acknowledged)
	addIsSet(w, "f.imported", f.Imported)
	for column, entries := range map[string]map[string]string{"f.metadata": f.Metadata, "f.annotations": f.Annotations} {
		for key, value := range entries {
			w.add(dialect.Position(column, "?")+" > 0", deltafile.PairsEntry(key, value))
		}
	}
	if f.Sinks != nil {
		// With a sink, the stage asked for is that of the delivery to it.
		delivery := atSinks(f.Sinks)
		if f.Stage != "" {
			delivery.add("state || '' = ?", string(f.Stage))
		}
		if f.Stage == deltafile.InFlight {
			w.add("f.stage IN ('IN_FLIGHT', 'ERROR')") // spares most files the lookup
		}
		w.add(hasDelivery(delivery), delivery.args...)
	}
	if f.ErrorCause != "" {
		addError(w, f.Sinks, "error_cause", func(message string) string {
			return dialect.Position("lower("+message+")", "lower(?)") + " > 0"
		}, f.ErrorCause)
	}
	if f.ExactCause != nil {
		// An imported message is cut as CountErrors cuts it.
		addError(w, f.Sinks, importedCause, func(message string) string {
			return dialect.Position(message+" || ?", "?") + " = 1"
		}, "\n", *f.ExactCause+"\n")
	}
	return w
}

// addIsSet requires that a column of times has one, or has none, unless wanted is nil.
func addIsSet(w *conditions, column string, wanted *bool) {
	if wanted != nil {
		w.add(column + map[bool]string{false: " = 0", true: " <> 0"}[*wanted])
	}
}

// addError requires an error, at one of sinks or imported, whose message meets a condition with these args.
func addError(w *conditions, sinks []string, importedMessage string, meets func(message string) string, args ...any) {
	toSinks := atSinks(sinks)
	w.add(`f.stage = 'ERROR' AND (
		EXISTS (SELECT 1 FROM deliveries WHERE file = f.seq AND state = 'ERROR' AND `+toSinks.String()+` AND `+meets("last_error")+`) OR
		EXISTS (SELECT 1 FROM imports WHERE file = f.seq AND `+meets(importedMessage)+`))`,
		slices.Concat(toSinks.args, args, args)...)
}
