// Package sqlite is the embedded catalog's dialect.
package sqlite

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"regexp"
	"strings"
	"sync/atomic"
	"time"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/driver"
	"github.com/pressly/goose/v3"

	"github.com/deltagate/deltagate/dataplane/catalog"
	"github.com/deltagate/deltagate/dataplane/deltafile"
	"github.com/deltagate/deltagate/dataplane/disk"
)

//go:embed migrations/*.sql
var migrations embed.FS

// readers bounds the memory of reading; further readers wait their turn.
const readers = 8

// Open opens or creates the database at path, which must be absolute.
func Open(path string, tap *disk.Tap) (catalog.Database, error) {
	d := dialect{lostPages: &atomic.Bool{}}
	broken := make(chan error, 1)
	system := newVFS(tap, d.lostPages, broken)
	address := func(pragmas ...string) string {
		// The image has no directory for temporary files.
		query := url.Values{"_pragma": append(pragmas, "temp_store(memory)"), "vfs": {system}}
		return (&url.URL{Scheme: "file", Path: path, RawQuery: query.Encode()}).String()
	}
	// It can only be chosen before the first page is written; later it would just take the write lock.
	vacuum := "auto_vacuum"
	if info, err := os.Stat(path); err != nil || info.Size() == 0 {
		vacuum += "(incremental)"
	}
	writer, err := driver.Open(address(
		vacuum,
		"journal_mode(wal)",
		"synchronous(full)",
		"fullfsync(on)", // on macOS, a plain fsync leaves data in the drive's cache
		"cache_size(-8192)",
		"wal_autocheckpoint(4000)",
		"journal_size_limit(33554432)",
	), lowerAnyLetter)
	if err != nil {
		return catalog.Database{}, fmt.Errorf("open %s: %w", path, err)
	}
	writer.SetMaxOpenConns(1)
	reader, err := driver.Open(address("query_only(on)", "cache_size(-1024)"), lowerAnyLetter)
	if err != nil {
		return catalog.Database{}, errors.Join(fmt.Errorf("open %s: %w", path, err), writer.Close())
	}
	reader.SetMaxOpenConns(readers)
	reader.SetMaxIdleConns(readers)
	reader.SetConnMaxIdleTime(time.Minute)
	return catalog.Database{Writer: writer, Reader: reader, Dialect: d, Broken: broken}, nil
}

// lowerAnyLetter replaces SQLite's lower, which knows only ASCII.
func lowerAnyLetter(conn *sqlite3.Conn) error {
	return conn.CreateFunction("lower", 1, sqlite3.DETERMINISTIC|sqlite3.INNOCUOUS, func(result sqlite3.Context, args ...sqlite3.Value) {
		result.ResultText(strings.ToLower(args[0].Text()))
	})
}

// Recover moves what the log holds into the main file. After a failed sync the log may
// have pages that only the cache holds, and a power cut would lose all commits after them.
func Recover(ctx context.Context, db catalog.Database) error {
	_, err := db.Writer.ExecContext(ctx, checkpoint)
	if err = db.Dialect.Classify(err); errors.Is(err, deltafile.Full) {
		return nil // a full disk must still serve
	}
	return err
}

const checkpoint = `PRAGMA wal_checkpoint(TRUNCATE)`

type dialect struct{ lostPages *atomic.Bool }

func (dialect) Migrations() (goose.Dialect, fs.FS) {
	sub, _ := fs.Sub(migrations, "migrations") // fails only on a malformed name
	return goose.DialectSQLite3, sub
}

func (dialect) Position(text, part string) string { return "instr(" + text + ", " + part + ")" }

// globSet finds the sets of a glob, which SQLite negates only with "^".
var globSet = regexp.MustCompile(`(?s)\[[!^]?.[^\]]*\]?`)

func (dialect) Glob(column, glob string) (condition, argument string) {
	return column + " GLOB ?", globSet.ReplaceAllStringFunc(glob, func(set string) string {
		if set[1] == '!' {
			return "[^" + set[2:]
		}
		return set
	})
}

func (dialect) In(column string, values []int64) (condition string, argument any) {
	list, _ := json.Marshal(values) // numbers cannot fail
	return column + " IN (SELECT value FROM json_each(?))", string(list)
}

func (dialect) Sharing() *catalog.Sharing { return nil }

func (d dialect) Classify(err error) error {
	switch {
	case errors.Is(err, sqlite3.IOERR) && d.lostPages.Load():
		return fmt.Errorf("%w: %w", errLostPages, err)
	case errors.Is(err, sqlite3.FULL) || disk.IsFull(err):
		return deltafile.Full.Errorf("out of disk space: %w", err)
	case errors.Is(err, sqlite3.BUSY):
		return &deltafile.Outage{What: "the catalog", Cause: err}
	}
	return err
}
