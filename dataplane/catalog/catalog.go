// Package catalog keeps records and the outbox in a SQL database. It holds all
// the SQL that databases share; a Dialect holds the rest.
package catalog

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/pressly/goose/v3"
)

// Catalog is safe for concurrent use.
type Catalog struct {
	db             Database
	sharing        *Sharing
	writer, reader *pool
	transactions   atomic.Int64
}

// Open migrates db to the current schema and takes it over, also on failure.
func Open(ctx context.Context, db Database) (*Catalog, error) {
	return open(ctx, db, func(provider *goose.Provider, stored, known int64) error {
		if stored == known {
			return nil
		}
		_, err := provider.Up(ctx)
		return err
	})
}

// OpenCurrent is Open for a catalog that an older server may be using, and so must not change.
func OpenCurrent(ctx context.Context, db Database) (*Catalog, error) {
	return open(ctx, db, func(_ *goose.Provider, stored, known int64) error {
		if stored == known {
			return nil
		}
		return fmt.Errorf("it has schema version %d, not %d; use the release that serves it, or start this one's server first", stored, known)
	})
}

func open(ctx context.Context, db Database, upgrade func(provider *goose.Provider, stored, known int64) error) (*Catalog, error) {
	c := &Catalog{db: db, sharing: db.Dialect.Sharing()}
	c.writer, c.reader = &pool{catalog: c, db: db.Writer}, &pool{catalog: c, db: db.Reader}
	dialect, migrations := db.Dialect.Migrations()
	err := c.alone(ctx, func() error {
		provider, err := goose.NewProvider(dialect, db.Writer, migrations,
			goose.WithTableName("schema_versions"), goose.WithDisableGlobalRegistry(true))
		if err != nil {
			return err
		}
		stored, known, err := provider.GetVersions(ctx)
		if err != nil {
			return err
		}
		if stored > known {
			return fmt.Errorf("it has schema version %d, but this release knows only up to %d; run a newer deltagate", stored, known)
		}
		return upgrade(provider, stored, known)
	})
	if err != nil {
		return nil, errors.Join(fmt.Errorf("open the catalog: %w", db.Dialect.Classify(err)), db.Close())
	}
	return c, nil
}

// alone runs work while no other replica does. Waiting replicas poll, so that
// they hold none of a pooler's connections, which the winner needs.
func (c *Catalog) alone(ctx context.Context, work func() error) error {
	if c.sharing == nil {
		return work()
	}
	for {
		tx, err := c.db.Reader.BeginTx(ctx, &sql.TxOptions{})
		if err != nil {
			return err
		}
		var won bool
		if err = tx.QueryRowContext(ctx, c.sharing.Rebind(c.sharing.TryLock), lockSchema).Scan(&won); won {
			err = work()
		}
		_ = tx.Rollback() // the lock is gone either way
		if won || err != nil {
			return err
		}
		time.Sleep(100 * time.Millisecond)
	}
}

// Close closes the database.
func (c *Catalog) Close() error { return c.db.Close() }

// Broken is Database.Broken. It serves one receiver.
func (c *Catalog) Broken() <-chan error { return c.db.Broken }

// Shared reports whether other replicas may use the catalog too.
func (c *Catalog) Shared() bool { return c.sharing != nil }

// Now returns the time on the clock that all replicas share.
func (c *Catalog) Now(ctx context.Context) (now time.Time, err error) {
	if !c.Shared() {
		return time.Now(), nil
	}
	err = c.reader.query(ctx, c.sharing.Now).scan((*microsColumn)(&now))
	return now, err
}

// Shrink gives the room of deleted rows back to the volume, in steps.
func (c *Catalog) Shrink(ctx context.Context) error { return c.db.Dialect.Shrink(ctx, c.db.Writer) }

// Transactions counts the transactions so far, a lone query as one.
func (c *Catalog) Transactions() int64 { return c.transactions.Load() }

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
