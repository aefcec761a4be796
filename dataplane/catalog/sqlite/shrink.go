package sqlite

import (
	"context"
	"database/sql"
)

const (
	// Free pages are kept for new records, up to keptPages or a quarter of the file.
	keptPages = 256
	// shrinkStep is about a batch's worth of writing.
	shrinkStep = `PRAGMA incremental_vacuum(500)`
)

func (dialect) Shrink(ctx context.Context, writer *sql.DB) error {
	for shrunk := false; ; shrunk = true {
		var free, all int64
		if err := writer.QueryRowContext(ctx, `SELECT * FROM pragma_freelist_count, pragma_page_count`).Scan(&free, &all); err != nil {
			return err
		}
		if !shrunk && free <= max(keptPages, all/4) {
			return nil
		}
		step := shrinkStep
		if free <= keptPages {
			step = checkpoint // only now does the file get shorter
		}
		if _, err := writer.ExecContext(ctx, step); err != nil || free <= keptPages {
			return err
		}
	}
}
