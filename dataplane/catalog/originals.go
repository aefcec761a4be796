package catalog

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"time"
)

// OriginalKey names an original within its pull.
type OriginalKey string

// KeyOf returns the key for a path of any length and encoding. Keys keep the
// order of paths, so that a listing touches few pages of the index.
func KeyOf(path string) OriginalKey {
	const plain = 200
	if len(path) <= plain {
		return OriginalKey(path)
	}
	sum := sha256.Sum256([]byte(path))
	return OriginalKey(path[:plain] + string(sum[:]))
}

// Original is what is remembered of a file or an object that a pull has taken.
type Original struct {
	Key OriginalKey
	// Stamp is a hash of what a listing showed, Version one of what was stored.
	Stamp, Version int64
	// Missing is since when listings have lacked it.
	Missing time.Time
}

// originalStep is the most originals in one statement.
const originalStep = 64

const selectOriginals = `SELECT key, stamp, version, missing FROM originals WHERE pull = ? AND `

var amongKeys = `key IN ` + placeholders(originalStep)

// keyArguments repeats the last key, so that one statement serves any number.
func keyArguments(id PullID, keys []OriginalKey) []any {
	args := append(make([]any, 0, 1+originalStep), int64(id))
	for i := range originalStep {
		args = append(args, []byte(keys[min(i, len(keys)-1)]))
	}
	return args
}

func (r result) originals(found []Original) ([]Original, error) {
	err := r(func(row *sql.Rows) error {
		var o Original
		err := row.Scan((*string)(&o.Key), &o.Stamp, &o.Version, (*microsColumn)(&o.Missing))
		found = append(found, o)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("read what has been pulled: %w", err)
	}
	return found, nil
}

// CountOriginals returns how many originals a pull remembers.
func (c *Catalog) CountOriginals(ctx context.Context, id PullID) (count int, err error) {
	err = c.reader.query(ctx, `SELECT count(*) FROM originals WHERE pull = ?`, int64(id)).scan(&count)
	return count, err
}

// Originals returns those of the keys that are remembered, in any order.
func (c *Catalog) Originals(ctx context.Context, id PullID, keys []OriginalKey) (found []Original, err error) {
	for step := range slices.Chunk(keys, originalStep) {
		if found, err = c.reader.query(ctx, selectOriginals+amongKeys, keyArguments(id, step)...).originals(found); err != nil {
			return nil, err
		}
	}
	return found, nil
}

// OriginalsAfter returns a page of originals in the order of their keys.
func (c *Catalog) OriginalsAfter(ctx context.Context, id PullID, after OriginalKey, limit int) ([]Original, error) {
	return c.reader.query(ctx, selectOriginals+`key > ? ORDER BY key LIMIT ?`, int64(id), []byte(after), limit).originals(nil)
}

// KeepOriginals stores originals, each of which must be new or differ from its
// row. That keeps out a file which one listing has shown twice.
func (tx *Tx) KeepOriginals(id PullID, originals []Original) error {
	var args []any
	for step := range slices.Chunk(originals, originalStep) {
		args = args[:0]
		for _, o := range step {
			args = append(args, int64(id), []byte(o.Key), o.Stamp, o.Version, micros(o.Missing))
		}
		kept, err := tx.Exec(InsertInto("originals", "pull, key, stamp, version, missing", len(step))+`
			ON CONFLICT (pull, key) DO UPDATE SET stamp = excluded.stamp, version = excluded.version, missing = excluded.missing
			WHERE originals.stamp <> excluded.stamp OR originals.missing <> excluded.missing`, args...)
		if err != nil {
			return fmt.Errorf("record what has been pulled: %w", err)
		}
		if int(kept) < len(step) {
			return errors.New("the listing showed a file twice; the next run goes on from there")
		}
	}
	return nil
}

// ForgetOriginals removes what is remembered under keys.
func (tx *Tx) ForgetOriginals(id PullID, keys []OriginalKey) error {
	for step := range slices.Chunk(keys, originalStep) {
		if _, err := tx.Exec(`DELETE FROM originals WHERE pull = ? AND `+amongKeys, keyArguments(id, step)...); err != nil {
			return fmt.Errorf("forget what has been pulled: %w", err)
		}
	}
	return nil
}
