// Package catalog keeps records and the outbox in a SQL database. It holds all
// the SQL that databases share; a Dialect holds the rest.
package catalog

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/pressly/goose/v3"

	"github.com/deltagate/deltagate/dataplane/deltafile"
)

// Dialect is one kind of database. Every implementation passes catalogtest.Run.
type Dialect interface {
	// Migrations returns the versioned schema changes, which only ever grow.
	Migrations() (goose.Dialect, fs.FS)
	// Insert adds files and their deliveries in the fastest way that it has.
	Insert(tx *Tx, files []*deltafile.DeltaFile) error
	// Contains returns the condition that one text expression contains another.
	Contains(text, part string) string
	// Glob returns the condition that column matches glob, and its one argument.
	Glob(column, glob string) (condition, argument string)
	// Classify turns an error that will pass into deltafile.Full or
	// deltafile.Unavailable, and returns any other as it is.
	Classify(err error) error
}

// Database is an open database. Commits through Writer must be durable.
type Database struct {
	Writer, Reader *sql.DB
	Dialect        Dialect
}

// Close closes both pools.
func (db Database) Close() error { return errors.Join(db.Reader.Close(), db.Writer.Close()) }

// Catalog is safe for concurrent use.
type Catalog struct {
	db             Database
	writer, reader *statements
}

// Open migrates db to the current schema and takes it over, also on failure.
func Open(ctx context.Context, db Database) (*Catalog, error) {
	if err := migrate(ctx, db); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return &Catalog{db: db, writer: &statements{db: db.Writer}, reader: &statements{db: db.Reader}}, nil
}

func migrate(ctx context.Context, db Database) error {
	dialect, migrations := db.Dialect.Migrations()
	provider, err := goose.NewProvider(dialect, db.Writer, migrations,
		goose.WithTableName("schema_versions"), goose.WithDisableGlobalRegistry(true))
	if err != nil {
		return fmt.Errorf("read migrations: %w", err)
	}
	stored, known, err := provider.GetVersions(ctx)
	if err != nil {
		return fmt.Errorf("read the catalog's schema version: %w", err)
	}
	if stored > known {
		return fmt.Errorf("the catalog has schema version %d, but this release knows only up to %d; run a newer deltagate", stored, known)
	}
	if _, err := provider.Up(ctx); err != nil {
		return fmt.Errorf("migrate the catalog: %w", err)
	}
	return nil
}

// Close closes the database.
func (c *Catalog) Close() error { return c.db.Close() }

// Identity returns what SetIdentity stored, or "".
func (c *Catalog) Identity(ctx context.Context) (string, error) {
	var identity string
	err := c.reader.row(ctx, `SELECT coalesce(max(identity), '') FROM identity`).Scan(&identity)
	return identity, err
}

// SetIdentity ties the catalog to a content store.
func (tx *Tx) SetIdentity(identity string) error {
	_, err := tx.Exec(`INSERT INTO identity (identity) VALUES (?)`, identity)
	return err
}

// micros and microsColumn convert to and from a column in which 0 means never.
func micros(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMicro()
}

type microsColumn time.Time

func (t *microsColumn) Scan(value any) error {
	micros, ok := value.(int64)
	if !ok {
		return fmt.Errorf("a time is stored as %T", value)
	}
	if micros != 0 {
		*t = microsColumn(time.UnixMicro(micros).UTC())
	}
	return nil
}
