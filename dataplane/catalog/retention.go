package catalog

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	"github.com/deltagate/deltagate/dataplane/deltafile"
)

// Rule is what retention takes of a file. Its value is a column's name.
type Rule string

// The rules.
const (
	Content Rule = "content"
	Records Rule = "records"
)

// Unset is an age that a source leaves to the default.
const Unset = -time.Microsecond

// Retention is what the catalog remembers of one source's retention.
type Retention struct {
	Content, Records time.Duration
}

// Retentions returns an entry for every source that has files, or has had a retention.
func (c *Catalog) Retentions(ctx context.Context) (map[string]Retention, error) {
	// The recursion hops through the index, from each source to the next.
	const query = `WITH RECURSIVE sources (source) AS (
			SELECT min(data_source) FROM files
			UNION ALL SELECT (SELECT min(data_source) FROM files WHERE data_source > source) FROM sources WHERE source IS NOT NULL
		)
		SELECT data_source, content, records FROM retentions
		UNION ALL SELECT source, -1, -1 FROM sources WHERE source IS NOT NULL AND source NOT IN (SELECT data_source FROM retentions)`
	retentions := map[string]Retention{}
	return retentions, c.reader.query(ctx, query)(func(row *sql.Rows) error {
		var source string
		var content, records time.Duration
		err := row.Scan(&source, &content, &records)
		retentions[source] = Retention{Content: content * time.Microsecond, Records: records * time.Microsecond}
		return err
	})
}

// SetRetention remembers a source's own retention, which then outlasts the source.
func (tx *Tx) SetRetention(source string, retention Retention) error {
	_, err := tx.Exec(`INSERT INTO retentions (data_source, content, records) VALUES (?, ?, ?)
		ON CONFLICT (data_source) DO UPDATE SET content = excluded.content, records = excluded.records`,
		source, retention.Content.Microseconds(), retention.Records.Microseconds())
	return err
}

// Expiry applies a rule to the files of a source that are older than Before.
//
// A mark passes over each file once. One that must be spared then is given its
// age in the column aging, as imported files are from the start, and shows up in
// a partial index as soon as it is settled. So a pass costs what it removes,
// however much is stored, and files that are delivered in time pay for no index.
type Expiry struct {
	Rule       Rule
	DataSource string
	Before     time.Time
}

// Unmarked returns up to limit files that the mark has yet to pass, oldest first.
func (c *Catalog) Unmarked(ctx context.Context, e Expiry, limit int) ([]int64, error) {
	return c.reader.walk(ctx, `SELECT seq FROM files WHERE data_source = ? AND seq < ?
		AND seq > coalesce((SELECT `+string(e.Rule)+`_mark FROM retentions WHERE data_source = ?), 0) AND seq % 2 = 0 ORDER BY seq LIMIT ?`,
		e.DataSource, int64(deltafile.SeqAt(e.Before)), e.DataSource, limit).numbers()
}

// Overdue returns up to limit files that were spared or imported, and can go now.
func (c *Catalog) Overdue(ctx context.Context, e Expiry, limit int) ([]int64, error) {
	query := `SELECT f.seq FROM files f WHERE f.data_source = ? AND f.aging <> 0 AND f.aging < ? AND ` + settled
	if e.Rule == Content {
		query += ` AND f.content_deleted = 0`
	}
	return c.reader.query(ctx, query+` ORDER BY f.aging LIMIT ?`, e.DataSource, micros(e.Before), limit).numbers()
}

// Expire applies e to those of files that are settled, and returns how many it changed.
// Their objects are to be looked at after wait.
func (tx *Tx) Expire(e Expiry, files []int64, wait time.Duration) (expired int64, err error) {
	if err := tx.lockFiles(files...); err != nil {
		return 0, err
	}
	among, argument := tx.catalog.db.Dialect.In("seq", files)
	// An import may have taken the Seq of a file that was deleted since it was found.
	spared, err := tx.query(`SELECT seq FROM files f WHERE (NOT (`+settled+`) OR imported <> 0 AND (data_source <> ? OR aging >= ?)) AND `+among,
		e.DataSource, micros(e.Before), argument).numbers()
	if err == nil && len(spared) > 0 {
		among, argument = tx.catalog.db.Dialect.In("seq", spared)
		_, err = tx.Exec(`UPDATE files SET aging = seq / ? WHERE aging = 0 AND `+among, int64(deltafile.SeqTick), argument)
		files = without(files, spared)
	}
	switch {
	case err != nil || len(files) == 0:
	case e.Rule == Content:
		expired, err = tx.deleteContent(files, wait)
	default:
		expired, err = tx.deleteFiles(files, wait)
	}
	if err != nil {
		return 0, fmt.Errorf("expire the %s of %s: %w", e.Rule, e.DataSource, err)
	}
	return expired, nil
}

func without(all, some []int64) (rest []int64) {
	left := make(map[int64]bool, len(some))
	for _, number := range some {
		left[number] = true
	}
	for _, number := range all {
		if !left[number] {
			rest = append(rest, number)
		}
	}
	return rest
}

// Mark records that Expire has seen all files of e's source up to this one.
func (tx *Tx) Mark(e Expiry, file int64) error {
	mark := string(e.Rule) + "_mark"
	_, err := tx.Exec(`INSERT INTO retentions (data_source, `+mark+`) VALUES (?, ?)
		ON CONFLICT (data_source) DO UPDATE SET `+mark+` = excluded.`+mark+` WHERE retentions.`+mark+` < excluded.`+mark, e.DataSource, file)
	return err
}
