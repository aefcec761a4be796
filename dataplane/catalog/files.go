package catalog

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/google/uuid"

	"github.com/deltagate/deltagate/dataplane/deltafile"
)

// Insert adds files, which have their Seq, with their deliveries.
func (tx *Tx) Insert(files []*deltafile.DeltaFile) error {
	if err := tx.catalog.db.Dialect.Insert(tx, files); err != nil {
		return fmt.Errorf("insert records: %w", err)
	}
	return nil
}

const fileColumns = `f.seq, f.did, f.data_source, f.stage, f.object, f.object_offset, f.size,
	f.media_type, f.name, f.annotations, f.metadata`

// fileFields lists the targets of fileColumns. Scan is quickest on plain types.
func fileFields(f *deltafile.DeltaFile) []any {
	return []any{
		(*int64)(&f.Seq), &f.DID, &f.DataSource, (*string)(&f.Stage),
		(*int64)(&f.Content.Object), &f.Content.Offset, &f.Content.Size,
		&f.MediaType, &f.Name, (*string)(&f.Annotations), (*string)(&f.Metadata),
	}
}

// Get returns a file with its deliveries, or deltafile.NotFound.
func (c *Catalog) Get(ctx context.Context, did uuid.UUID) (*deltafile.DeltaFile, error) {
	file := &deltafile.DeltaFile{}
	err := c.reader.row(ctx, `SELECT `+fileColumns+` FROM files f WHERE f.did = ?`, did[:]).Scan(fileFields(file)...)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, deltafile.UnknownDID(did)
	}
	if err == nil {
		err = c.loadDeliveries(ctx, file)
	}
	if err != nil {
		return nil, fmt.Errorf("read the record of %s: %w", did, err)
	}
	return file, nil
}

// LatestSeq returns the highest Seq that the store's clock has given out, or
// floor if that is higher.
func (c *Catalog) LatestSeq(ctx context.Context, floor deltafile.Seq) (deltafile.Seq, error) {
	err := c.reader.row(ctx, `SELECT seq FROM files WHERE seq > ? AND seq % 2 = 0 ORDER BY seq DESC LIMIT 1`, int64(floor)).Scan(&floor)
	if errors.Is(err, sql.ErrNoRows) {
		err = nil
	}
	return floor, err
}

// IsEmpty reports whether the catalog holds no file.
func (c *Catalog) IsEmpty(ctx context.Context) (bool, error) {
	var empty bool
	err := c.reader.row(ctx, `SELECT NOT EXISTS (SELECT 1 FROM files)`).Scan(&empty)
	return empty, err
}
