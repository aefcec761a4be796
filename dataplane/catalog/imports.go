package catalog

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/google/uuid"

	"github.com/deltagate/deltagate/dataplane/deltafile"
)

// InsertImported adds an imported file, unless its DID is taken. The file's Seq
// gives its time of creation, and it takes the next odd Seq of that millisecond.
func (tx *Tx) InsertImported(file deltafile.DeltaFile, imported *deltafile.Import) (inserted bool, err error) {
	if err := tx.lock(lockImport); err != nil {
		return false, err
	}
	var taken bool
	if err := tx.query(hasQuery, file.DID[:]).scan(&taken); err != nil || taken {
		return false, err
	}
	created := file.Seq.Time().Truncate(time.Millisecond)
	first, end := int64(deltafile.SeqAt(created)), int64(deltafile.SeqAt(created.Add(time.Millisecond)))
	err = tx.query(`SELECT 2 + coalesce((SELECT seq FROM files WHERE seq > ? AND seq < ? AND seq % 2 <> 0 ORDER BY seq DESC LIMIT 1), ?)`,
		first, end, first-1).scan(&file.Seq)
	if err == nil {
		err = tx.insertImported(&file, imported)
	}
	if err != nil {
		return false, fmt.Errorf("insert the record of %s: %w", file.DID, err)
	}
	return true, nil
}

func (tx *Tx) insertImported(file *deltafile.DeltaFile, imported *deltafile.Import) error {
	seq := int64(file.Seq)
	if err := tx.Insert([]*deltafile.DeltaFile{file}); err != nil {
		return err
	}
	_, err := tx.Exec(`UPDATE files SET imported = ?, aging = ?, content_deleted = ?, acknowledged = ?, reason = ? WHERE seq = ?`,
		micros(file.Imported), micros(file.Imported), micros(file.ContentDeleted), micros(file.Acknowledged), deltafile.Storable(file.AcknowledgedReason), seq)
	if err != nil {
		return err
	}
	for id, extent := range imported.Objects {
		_, err := tx.Exec(`INSERT INTO imported_objects (file, uuid, object, object_offset, size) VALUES (?, ?, ?, ?, ?)`,
			seq, id[:], int64(extent.Object), extent.Offset, extent.Size)
		if err != nil {
			return err
		}
	}
	_, err = tx.Exec(`INSERT INTO imports (file, error_cause, record) VALUES (?, ?, ?)`, seq, deltafile.Storable(imported.ErrorCause), imported.Record)
	return err
}

// ImportSize returns the length of an imported file's record, without reading it.
func (c *Catalog) ImportSize(ctx context.Context, file *deltafile.DeltaFile) (size int, err error) {
	err = c.reader.query(ctx, `SELECT length(record) FROM imports WHERE file = ?`, int64(file.Seq)).scan(&size)
	if errors.Is(err, sql.ErrNoRows) {
		err = deltafile.UnknownDID(file.DID)
	}
	return size, err
}

// Import returns the rest of an imported file, and brings its ContentDeleted up to date.
func (c *Catalog) Import(ctx context.Context, file *deltafile.DeltaFile) (*deltafile.Import, error) {
	imported := &deltafile.Import{Objects: map[uuid.UUID]deltafile.Extent{}}
	err := c.reader.query(ctx, `SELECT error_cause, record FROM imports WHERE file = ?`, int64(file.Seq)).scan(&imported.ErrorCause, &imported.Record)
	if err == nil {
		const query = `SELECT uuid, object, object_offset, size FROM imported_objects WHERE file = ?`
		err = c.reader.query(ctx, query, int64(file.Seq))(func(row *sql.Rows) error {
			extent := deltafile.Extent{File: file.Seq}
			err := row.Scan(&extent.Part, (*int64)(&extent.Object), &extent.Offset, &extent.Size)
			imported.Objects[extent.Part] = extent
			return err
		})
	}
	// Read last, since it explains objects that have gone.
	if err == nil {
		err = c.reader.query(ctx, `SELECT content_deleted FROM files WHERE seq = ?`, int64(file.Seq)).scan((*microsColumn)(&file.ContentDeleted))
	}
	if errors.Is(err, sql.ErrNoRows) {
		return nil, deltafile.UnknownDID(file.DID)
	}
	if err != nil {
		return nil, fmt.Errorf("read the imported record of %s: %w", file.DID, err)
	}
	return imported, nil
}
