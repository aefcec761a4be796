package catalog

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/google/uuid"

	"github.com/deltagate/deltagate/dataplane/deltafile"
)

// Stale is an object that may hold bytes which no file names.
type Stale struct {
	Object deltafile.ObjectID
	Due    time.Time
	// Unnamed is when it was found that no file names the object at all.
	Unnamed time.Time
	// changes counts deletes, so that the end of one look cannot hide a later delete.
	changes int64
}

// StaleObjects returns up to limit objects above after that are due by now, in order.
func (c *Catalog) StaleObjects(ctx context.Context, after deltafile.ObjectID, now time.Time, limit int) (stale []Stale, err error) {
	const query = `SELECT object, due, unnamed, changes FROM stale_objects WHERE object > ? AND due <= ? ORDER BY object LIMIT ?`
	err = c.reader.query(ctx, query, int64(after), micros(now), limit)(func(row *sql.Rows) error {
		var s Stale
		err := row.Scan(&s.Object, (*microsColumn)(&s.Due), (*microsColumn)(&s.Unnamed), &s.changes)
		stale = append(stale, s)
		return err
	})
	return stale, err
}

// IsStale reports whether object is on its way out.
func (c *Catalog) IsStale(ctx context.Context, object deltafile.ObjectID) (stale bool, err error) {
	err = c.reader.query(ctx, `SELECT EXISTS (SELECT 1 FROM stale_objects WHERE object = ?)`, int64(object)).scan(&stale)
	return stale, err
}

// staleAgain ends an INSERT, for an object that is listed already.
const staleAgain = ` ON CONFLICT (object) DO UPDATE SET changes = stale_objects.changes + 1, unnamed = 0,
	due = CASE WHEN excluded.due < stale_objects.due THEN excluded.due ELSE stale_objects.due END`

// AddStale has objects looked at by due. They must be in order, which rules out a deadlock.
func (tx *Tx) AddStale(due time.Time, objects ...deltafile.ObjectID) error {
	for _, object := range objects {
		if _, err := tx.Exec(`INSERT INTO stale_objects (object, due) VALUES (?, ?)`+staleAgain, int64(object), micros(due)); err != nil {
			return err
		}
	}
	return nil
}

const unchanged = `object = ? AND due = ? AND changes = ?`

// Postpone gives s new times, unless a file has left it since it was read. It returns the object as it then is.
func (tx *Tx) Postpone(s Stale, due, unnamed time.Time) (_ Stale, changed bool, err error) {
	rows, err := tx.Exec(`UPDATE stale_objects SET due = ?, unnamed = ? WHERE `+unchanged, micros(due), micros(unnamed), int64(s.Object), micros(s.Due), s.changes)
	s.Due, s.Unnamed = due, unnamed
	return s, rows > 0, err
}

// DropStale forgets s, unless a file has left it since it was read.
func (tx *Tx) DropStale(s Stale) error {
	_, err := tx.Exec(`DELETE FROM stale_objects WHERE `+unchanged, int64(s.Object), micros(s.Due), s.changes)
	return err
}

// The first term lets a database use its partial index.
const inObject = `object <> 0 AND object = ?`

// Named reports whether any file has bytes in object.
func (c *Catalog) Named(ctx context.Context, object deltafile.ObjectID) (named bool, err error) {
	err = c.reader.walk(ctx, `SELECT EXISTS (SELECT 1 FROM files WHERE `+inObject+`) OR EXISTS (SELECT 1 FROM imported_objects WHERE `+inObject+`)`,
		int64(object), int64(object)).scan(&named)
	return named, err
}

// Span is a part of an object that a file names.
type Span struct{ Offset, Size int64 }

// Spans returns each part of object that any file names once, in order.
func (c *Catalog) Spans(ctx context.Context, object deltafile.ObjectID) (spans []Span, err error) {
	const query = `SELECT object_offset, size FROM files WHERE ` + inObject + `
		UNION SELECT object_offset, size FROM imported_objects WHERE ` + inObject + ` ORDER BY 1`
	err = c.reader.walk(ctx, query, int64(object), int64(object))(func(row *sql.Rows) error {
		var span Span
		err := row.Scan(&span.Offset, &span.Size)
		spans = append(spans, span)
		return err
	})
	return spans, err
}

// Move says that the spans from First to Last, by their offsets, now start at To.
type Move struct{ First, Last, To int64 }

// Relocate points the files that name moved spans of from, which are in order, to their copies in to.
func (tx *Tx) Relocate(from, to deltafile.ObjectID, moves []Move) error {
	const within = inObject + ` AND object_offset BETWEEN ? AND ?`
	first, last := moves[0].First, moves[len(moves)-1].Last
	if tx.catalog.Shared() {
		files, err := tx.query(`SELECT seq FROM files WHERE `+within+` UNION ALL SELECT file FROM imported_objects WHERE `+within,
			int64(from), first, last, int64(from), first, last).numbers()
		if err == nil {
			err = tx.lockFiles(files...)
		}
		if err != nil {
			return err
		}
	}
	for _, table := range []string{"files", "imported_objects"} {
		var some bool
		if err := tx.query(`SELECT EXISTS (SELECT 1 FROM `+table+` WHERE `+within+`)`, int64(from), first, last).scan(&some); err != nil {
			return err
		}
		for i := 0; some && i < len(moves); i++ {
			m := moves[i]
			if _, err := tx.Exec(`UPDATE `+table+` SET object = ?, object_offset = object_offset + ? WHERE `+within, int64(to), m.To-m.First, int64(from), m.First, m.Last); err != nil {
				return err
			}
		}
	}
	return nil
}

// Locate returns where the content lies now that once lay at extent, or deltafile.NotFound.
func (c *Catalog) Locate(ctx context.Context, extent deltafile.Extent) (deltafile.Extent, error) {
	row := c.reader.query(ctx, `SELECT object, object_offset FROM files WHERE seq = ? AND object <> 0 AND size = ?`, int64(extent.File), extent.Size)
	if extent.Part != uuid.Nil {
		row = c.reader.query(ctx, `SELECT object, object_offset FROM imported_objects WHERE file = ? AND uuid = ? AND size = ?`,
			int64(extent.File), extent.Part[:], extent.Size)
	}
	err := row.scan(&extent.Object, &extent.Offset)
	if errors.Is(err, sql.ErrNoRows) {
		err = deltafile.NotFound.Errorf("the content has been deleted")
	}
	return extent, err
}
