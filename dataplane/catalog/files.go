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
	// A dialect queues every delivery. Few start as anything else: those whose condition failed.
	var failed []*deltafile.Task
	for _, file := range files {
		for _, d := range file.Deliveries {
			if d.State != deltafile.InFlight {
				failed = append(failed, &deltafile.Task{File: deltafile.DeltaFile{Seq: file.Seq}, Delivery: d})
			}
		}
	}
	return tx.Settle(failed)
}

const fileColumns = `f.seq, f.did, f.data_source, f.stage, f.object, f.object_offset, f.size, f.seq,
	f.imported, f.acknowledged, f.content_deleted, f.account, f.media_type, f.name, f.reason, f.annotations, f.metadata`

// fileFields lists the targets of fileColumns. Scan is quickest on plain types.
func fileFields(f *deltafile.DeltaFile) []any {
	return []any{
		(*int64)(&f.Seq), &f.DID, &f.DataSource, (*string)(&f.Stage),
		(*int64)(&f.Content.Object), &f.Content.Offset, &f.Content.Size, (*int64)(&f.Content.File),
		(*microsColumn)(&f.Imported), (*microsColumn)(&f.Acknowledged), (*microsColumn)(&f.ContentDeleted), &f.Account,
		&f.MediaType, &f.Name, &f.AcknowledgedReason, (*string)(&f.Annotations), (*string)(&f.Metadata),
	}
}

// Get returns a file with its deliveries, or deltafile.NotFound, also for one outside scope.
func (c *Catalog) Get(ctx context.Context, did uuid.UUID, scope deltafile.Scope) (*deltafile.DeltaFile, error) {
	file := &deltafile.DeltaFile{}
	err := c.reader.query(ctx, `SELECT `+fileColumns+` FROM files f WHERE f.did = ?`, did[:]).scan(fileFields(file)...)
	if errors.Is(err, sql.ErrNoRows) || err == nil && !scope.Has(file.DataSource) {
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

const hasQuery = `SELECT EXISTS (SELECT 1 FROM files WHERE did = ?)`

// Has reports whether a file has this DID.
func (c *Catalog) Has(ctx context.Context, did uuid.UUID) (has bool, err error) {
	err = c.reader.query(ctx, hasQuery, did[:]).scan(&has)
	return has, err
}

// Annotations locks a file and returns its annotations, or deltafile.NotFound.
func (tx *Tx) Annotations(file *deltafile.DeltaFile) (annotations deltafile.Pairs, err error) {
	if err := tx.lockFiles(int64(file.Seq)); err != nil {
		return "", err
	}
	err = tx.query(`SELECT annotations FROM files WHERE seq = ?`, int64(file.Seq)).scan(&annotations)
	if errors.Is(err, sql.ErrNoRows) {
		err = deltafile.UnknownDID(file.DID)
	}
	return annotations, err
}

// SetAnnotations replaces a file's annotations.
func (tx *Tx) SetAnnotations(file *deltafile.DeltaFile, annotations deltafile.Pairs) error {
	_, err := tx.Exec(`UPDATE files SET annotations = ? WHERE seq = ?`, string(annotations), int64(file.Seq))
	return err
}

// Newest returns the highest Seq of any file, or nil if there is none.
func (c *Catalog) Newest(ctx context.Context) (newest *deltafile.Seq, err error) {
	err = c.reader.query(ctx, `SELECT max(seq) FROM files`).scan(&newest)
	return newest, err
}

// NewestNative returns the highest Seq of any file that was not imported, or 0.
func (c *Catalog) NewestNative(ctx context.Context) (newest deltafile.Seq, err error) {
	err = c.reader.query(ctx, `SELECT coalesce((`+newestNative+`), 0)`, 0).scan(&newest)
	return newest, err
}

const newestNative = `SELECT seq FROM files WHERE seq > ? AND seq % 2 = 0 ORDER BY seq DESC LIMIT 1`

// LatestSeq returns the highest Seq that a store's clock has given out, or
// floor if that is higher.
func (tx *Tx) LatestSeq(floor deltafile.Seq) (deltafile.Seq, error) {
	err := tx.query(newestNative, int64(floor)).scan(&floor)
	if errors.Is(err, sql.ErrNoRows) {
		err = nil
	}
	return floor, err
}

// IsEmpty reports whether the catalog holds no file.
func (c *Catalog) IsEmpty(ctx context.Context) (bool, error) {
	var empty bool
	err := c.reader.query(ctx, `SELECT NOT EXISTS (SELECT 1 FROM files)`).scan(&empty)
	return empty, err
}
