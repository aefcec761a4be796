package catalog

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
)

// copied lists the tables that hold a store's state, beside its identity.
var copied = []string{"files", "deliveries", "imports", "imported_objects", "receipts", "stale_objects", "retentions", "activity", "pulls", "originals"}

// One statement of a copy holds at most this much.
const (
	copyRows  = 1000
	copyBytes = 4 << 20
)

// Rows counts the rows that CopyFrom would copy.
func (c *Catalog) Rows(ctx context.Context) (total int64, err error) {
	for _, table := range copied {
		var count int64
		if err := c.reader.query(ctx, `SELECT count(*) FROM `+table).scan(&count); err != nil {
			return 0, err
		}
		total += count
	}
	return total, nil
}

// CopyFrom replaces the state of a shared catalog with source's. Nothing else
// may use either meanwhile.
func (c *Catalog) CopyFrom(ctx context.Context, source *Catalog, progress func(rows int64)) error {
	var nextObject int64
	if err := source.reader.query(ctx, `SELECT next_object FROM identity`).scan(&nextObject); err != nil {
		return err
	}
	err := c.Update(ctx, func(tx *Tx) error {
		if _, err := tx.Exec(`TRUNCATE ` + strings.Join(copied, ", ")); err != nil {
			return err
		}
		_, err := tx.Exec(`UPDATE identity SET next_object = ?`, nextObject)
		return err
	})
	for i := 0; err == nil && i < len(copied); i++ {
		if err = c.copyTable(ctx, source, copied[i], progress); err != nil {
			err = fmt.Errorf("copy the table %s: %w", copied[i], err)
		}
	}
	return err
}

func (c *Catalog) copyTable(ctx context.Context, source *Catalog, table string, progress func(rows int64)) error {
	var columns []string
	var values []any
	var bytes int
	flush := func() error {
		if len(values) == 0 {
			return nil
		}
		rows := len(values) / len(columns)
		err := c.Update(ctx, func(tx *Tx) error {
			_, err := tx.Exec(InsertInto(table, strings.Join(columns, ", "), rows), values...)
			return err
		})
		values, bytes = values[:0], 0
		progress(int64(rows))
		return err
	}
	err := source.reader.query(ctx, `SELECT * FROM `+table)(func(row *sql.Rows) (err error) {
		if columns == nil {
			if columns, err = row.Columns(); err != nil {
				return err
			}
		}
		cells, targets := make([]any, len(columns)), make([]any, len(columns))
		for i := range cells {
			targets[i] = &cells[i]
		}
		if err := row.Scan(targets...); err != nil {
			return err
		}
		for _, cell := range cells {
			text, _ := cell.(string)
			blob, _ := cell.([]byte)
			bytes += len(text) + len(blob)
		}
		if values = append(values, cells...); len(values) == copyRows*len(columns) || bytes >= copyBytes {
			return flush()
		}
		return nil
	})
	if err != nil {
		return err
	}
	return flush()
}
