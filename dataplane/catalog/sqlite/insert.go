package sqlite

import (
	"slices"
	"strings"

	"github.com/deltagate/deltagate/dataplane/catalog"
	"github.com/deltagate/deltagate/dataplane/deltafile"
)

// OR FAIL spares SQLite a journal for each statement; a failure rolls back the
// whole transaction anyway.
var (
	insertFiles      = newBulk(`INSERT OR FAIL INTO files (`+catalog.NewFileColumns+`)`, `(?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`)
	insertDeliveries = newBulk(`INSERT OR FAIL INTO deliveries (`+catalog.NewDeliveryColumns+`, state)`, `(?, ?, ?, ?, ?, 'IN_FLIGHT')`)
)

// maxRows is where more rows to a statement stop paying. Within one, SQLite
// keeps its cursors at the ends of the trees and appends without a search.
const maxRows = 16

// maxBytes ends a statement sooner. SQLite copies all of its values into
// memory that lies outside Go's limit, and never gives that back.
const maxBytes = 256 << 10

// bulk is an INSERT for each number of rows up to maxRows.
type bulk struct {
	statements [maxRows + 1]string
	width      int
}

func newBulk(head, row string) *bulk {
	b := &bulk{width: strings.Count(row, "?")}
	for rows := 1; rows <= maxRows; rows++ {
		b.statements[rows] = head + " VALUES " + row + strings.Repeat(", "+row, rows-1)
	}
	return b
}

func (b *bulk) exec(tx *catalog.Tx, args []any) error {
	for rows := range slices.Chunk(args, maxRows*b.width) {
		if _, err := tx.Exec(b.statements[len(rows)/b.width], rows...); err != nil {
			return err
		}
	}
	return nil
}

func (dialect) Insert(tx *catalog.Tx, files []*deltafile.DeltaFile) error {
	args := make([]any, 0, min(len(files), maxRows)*insertFiles.width)
	for len(files) > 0 {
		count := 0
		for bytes := 0; count < min(len(files), maxRows) && bytes < maxBytes; count++ {
			bytes += files[count].Weight()
		}
		step := files[:count]
		args, files = args[:0], files[count:]
		for _, f := range step {
			args = catalog.AppendFile(args, f)
		}
		if err := insertFiles.exec(tx, args); err != nil {
			return err
		}
		args = args[:0]
		for _, f := range step {
			for i := range f.Deliveries {
				args = catalog.AppendDelivery(args, f, &f.Deliveries[i])
			}
		}
		if err := insertDeliveries.exec(tx, args); err != nil {
			return err
		}
	}
	return nil
}
