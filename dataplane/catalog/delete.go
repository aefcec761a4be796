package catalog

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	"github.com/deltagate/deltagate/dataplane/deltafile"
)

// settled is the condition that nobody waits for the file f: not a sink, and
// not a person who has yet to see its error. Partial indexes repeat its first two terms.
const settled = `(f.stage <> 'ERROR' OR f.acknowledged <> 0) AND (f.stage <> 'IN_FLIGHT' OR f.imported <> 0)
	AND (f.stage <> 'ERROR' OR NOT EXISTS (SELECT 1 FROM deliveries WHERE file = f.seq AND state = 'IN_FLIGHT'))`

// Doomed is a page of files to delete.
type Doomed struct {
	Files []int64
	// imported holds when those of them were imported that were. It tells them
	// from a later import, which may take the Seq of a deleted one.
	imported []int64
}

// Doom returns the files of a query, oldest first.
func (c *Catalog) Doom(ctx context.Context, q Query) (doomed Doomed, err error) {
	err = c.affected(ctx, deltafile.Delete, q, "f.seq, f.imported")(func(row *sql.Rows) error {
		var seq, imported int64
		err := row.Scan(&seq, &imported)
		if doomed.Files = append(doomed.Files, seq); imported != 0 {
			doomed.imported = append(doomed.imported, imported)
		}
		return err
	})
	if err != nil {
		return Doomed{}, fmt.Errorf("find the files to delete: %w", err)
	}
	return doomed, nil
}

// Delete removes those of the files that are still there, and makes their objects due.
func (tx *Tx) Delete(doomed Doomed) (deleted int64, err error) {
	files := doomed.Files
	if len(doomed.imported) > 0 {
		bySeq, seqs := tx.catalog.db.Dialect.In("seq", files)
		byTime, times := tx.catalog.db.Dialect.In("imported", doomed.imported)
		if err = tx.lockFiles(files...); err == nil {
			files, err = tx.query(`SELECT seq FROM files WHERE `+bySeq+` AND (imported = 0 OR `+byTime+`)`, seqs, times).numbers()
		}
	}
	if err != nil || len(files) == 0 {
		return 0, err
	}
	return tx.deleteFiles(files, 0)
}

// deleteFiles removes files whole. Their objects are to be looked at after wait.
func (tx *Tx) deleteFiles(files []int64, wait time.Duration) (deleted int64, err error) {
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

// deleteContent is deleteFiles for content alone.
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
	// Unless it is materialized, PostgreSQL reads the whole index of objects for their order.
	_, err := tx.Exec(`WITH named AS MATERIALIZED (
			SELECT object FROM files WHERE `+bySeq+` UNION ALL SELECT object FROM imported_objects WHERE `+byFile+`
		)
		INSERT INTO stale_objects (object, due) SELECT object, CAST(? AS BIGINT) FROM named WHERE object <> 0 GROUP BY object ORDER BY object`+staleAgain,
		argument, argument, micros(tx.Now.Add(wait)))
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
