package catalog

import (
	"context"
	"database/sql"
	"errors"
	"io/fs"

	"github.com/pressly/goose/v3"

	"github.com/deltagate/deltagate/dataplane/deltafile"
)

// Dialect is one kind of database. Every implementation passes catalogtest.Run.
type Dialect interface {
	// Migrations returns the versioned schema changes, which only ever grow.
	Migrations() (goose.Dialect, fs.FS)
	// Insert adds files and their deliveries in the fastest way that it has.
	Insert(tx *Tx, files []*deltafile.DeltaFile) error
	// Classify turns an error that will pass into deltafile.Full or a
	// deltafile.Outage, and returns any other as it is.
	Classify(err error) error

	// Shrink gives the room of deleted rows back, if the database does not by itself.
	Shrink(ctx context.Context, writer *sql.DB) error

	// Position returns the expression for where one text first stands in another, from 1, or 0.
	Position(text, part string) string
	// Glob and In return a condition on column, and its one argument.
	Glob(column, glob string) (condition, argument string)
	In(column string, values []int64) (condition string, argument any)

	// Sharing returns nil for a database that one process holds alone.
	Sharing() *Sharing
}

// Sharing is how replicas keep out of each other's way in a database server.
// None of it may outlast a transaction, because behind a pooler a session does not.
type Sharing struct {
	// Rebind turns the question marks of a statement into the server's placeholders.
	Rebind func(query string) string
	// Now selects the server's time in Unix microseconds.
	Now string
	// Begin opens a transaction that lasts no longer than ctx. It returns that
	// time, and a number that rises with each transaction.
	Begin func(ctx context.Context, db *sql.DB) (tx ServerTx, now, number int64, err error)
	// ByIndex has the rest of a transaction prefer an index to any scan or sort. Begin does so too.
	ByIndex string
	// TryLock selects whether it got the lock with the given number.
	TryLock string
	// Lock waits for that lock.
	Lock string
	// ForUpdate ends a query that locks its rows; SkipLocked one that locks
	// those of the table d, and passes over any that are locked.
	ForUpdate, SkipLocked string
}

// ServerTx is a transaction on a database server. Call exactly one of Commit and Rollback.
type ServerTx interface {
	executor
	ending
	// Raw is that of sql.Conn.
	Raw(use func(driverConn any) error) error
}

type ending interface {
	Commit() error
	Rollback() error
}

// The locks that replicas share. Their numbers spell "deltag".
const (
	lockSchema int64 = 0x64656c746167_0000 + iota
	lockIdentity
	lockImport
)

// Database is an open database. Commits through Writer must be durable.
type Database struct {
	Writer, Reader *sql.DB
	Dialect        Dialect
	// Broken, which may be nil, yields a failure after which only a restart lets the database be written.
	Broken <-chan error
}

// Close closes both pools.
func (db Database) Close() error { return errors.Join(db.Reader.Close(), db.Writer.Close()) }
