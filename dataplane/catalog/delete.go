package catalog

import (
	"database/sql"
	"fmt"
	"time"

	"github.com/deltagate/deltagate/dataplane/deltafile"
)

// settled is the condition that nobody waits for the file f: not a sink, and
// not a person who has yet to see its error. Partial indexes repeat its first two terms.
const settled = `(f.stage <> 'ERROR' OR f.acknowledged <> 0) AND (f.stage <> 'IN_FLIGHT' OR f.imported <> 0)
	AND (f.stage <> 'ERROR' OR NOT EXISTS (SELECT 1 FROM deliveries WHERE file = f.seq AND state = 'IN_FLIGHT'))`

// Delete removes files whole. Their objects are to be looked at after wait.
func (tx *Tx) Delete(files []int64, wait time.Duration) (deleted int64, err error) {
	if err := tx.release(files, wait); err != nil {
		return 0, err
	}
	among, argument := tx.catalog.db.Dialect.In("file", files)
	for _, table := range []string{"deliveries", "imports"} {
		if _, err := tx.Exec(`DELETE FROM `+table+` WHERE `+among, argument); err != nil {
			return 0, err
		}
	}
	among, argument = tx.catalog.db.Dialect.In("seq", files)
	return tx.Exec(`DELETE FROM files WHERE `+among, argument)
}

// deleteContent is Delete for content alone.
func (tx *Tx) deleteContent(files []int64, wait time.Duration) (deleted int64, err error) {
	if err := tx.release(files, wait); err != nil {
		return 0, err
	}
	among, argument := tx.catalog.db.Dialect.In("seq", files)
	return tx.Exec(`UPDATE files SET object = 0, object_offset = 0, content_deleted = ? WHERE content_deleted = 0 AND `+among, micros(tx.Now), argument)
}

// release locks files, marks their objects as stale, and drops what only imported ones have of them.
func (tx *Tx) release(files []int64, wait time.Duration) error {
	if err := tx.lockFiles(files...); err != nil {
		return err
	}
	dialect := tx.catalog.db.Dialect
	bySeq, argument := dialect.In("seq", files)
	byFile, _ := dialect.In("file", files)
	_, err := tx.Exec(`INSERT INTO stale_objects (object, due) SELECT object, CAST(? AS BIGINT) FROM (
			SELECT object FROM files WHERE `+bySeq+` UNION SELECT object FROM imported_objects WHERE `+byFile+`
		) named WHERE object <> 0 ORDER BY object
		ON CONFLICT (object) DO UPDATE SET changes = stale_objects.changes + 1, unnamed = 0,
			due = CASE WHEN excluded.due < stale_objects.due THEN excluded.due ELSE stale_objects.due END`,
		micros(tx.Now.Add(wait)), argument, argument)
	if err == nil {
		_, err = tx.Exec(`DELETE FROM imported_objects WHERE `+byFile, argument)
	}
	if err != nil {
		return fmt.Errorf("let go of content: %w", err)
	}
	return nil
}

// Extents locks files, and returns where the content lies of those that still have it.
// It stays there, or is kept there, for whatever this transaction makes name it.
func (tx *Tx) Extents(files []int64) (map[deltafile.Seq]deltafile.Extent, error) {
	if err := tx.lockFiles(files...); err != nil {
		return nil, err
	}
	extents := map[deltafile.Seq]deltafile.Extent{}
	among, argument := tx.catalog.db.Dialect.In("seq", files)
	return extents, tx.query(`SELECT seq, object, object_offset, size FROM files WHERE content_deleted = 0 AND `+among, argument)(func(row *sql.Rows) error {
		var e deltafile.Extent
		err := row.Scan(&e.File, &e.Object, &e.Offset, &e.Size)
		extents[e.File] = e
		return err
	})
}
