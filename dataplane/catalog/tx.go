package catalog

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/deltagate/deltagate/dataplane/deltafile"
)

// ErrUnknownOutcome marks a failed commit. The transaction may yet turn out to
// be durable, so the content that it names must be kept.
var ErrUnknownOutcome = errors.New("the commit failed")

// Tx is a write transaction.
type Tx struct {
	// Now is when it began, on the clock that all replicas share.
	Now time.Time
	// Lane tells apart the Seqs of transactions that overlap. It is even, and less than a SeqTick.
	Lane deltafile.Seq

	ctx     context.Context
	catalog *Catalog

	embedded *sql.Tx
	stmts    map[string]*sql.Stmt

	server ServerTx
	// watchdog ends a transaction on a server that has gone silent.
	watchdog *time.Timer
}

// Update runs change in a transaction, which is durable if Update returns nil.
func (c *Catalog) Update(ctx context.Context, change func(*Tx) error) error {
	tx := &Tx{Now: time.Now(), ctx: ctx, catalog: c}
	if c.Shared() {
		var cancel context.CancelFunc
		tx.ctx, cancel = context.WithCancel(ctx)
		defer cancel()
		tx.watchdog = time.AfterFunc(WritePatience, cancel)
		defer tx.watchdog.Stop()
	}
	c.transactions.Add(1)
	if err := tx.run(change); err != nil {
		return c.db.Dialect.Classify(err)
	}
	// Only now, since preparing needs the connection that the transaction held.
	// On failure the next transaction prepares the statement for itself again.
	for query := range tx.stmts {
		_, _ = c.writer.prepare(ctx, query)
	}
	return nil
}

func (tx *Tx) begin() (_ ending, err error) {
	db, sharing := tx.catalog.db.Writer, tx.catalog.sharing
	if sharing == nil {
		tx.embedded, err = db.BeginTx(tx.ctx, nil)
		return tx.embedded, err
	}
	var now, number int64
	tx.server, now, number, err = sharing.Begin(tx.ctx, db)
	tx.Now, tx.Lane = time.UnixMicro(now).UTC(), deltafile.Seq(2*number)%deltafile.SeqTick
	return tx.server, err
}

func (tx *Tx) run(change func(*Tx) error) error {
	end, err := tx.begin()
	if err != nil {
		return fmt.Errorf("begin a transaction: %w", err)
	}
	committing := false
	defer func() {
		if !committing { // also after a panic, which must not keep the connection
			_ = end.Rollback() // a database may have rolled back by itself, and then says so here
		}
	}()
	if err := change(tx); err != nil {
		return err
	}
	committing = true
	if tx.watchdog != nil {
		tx.watchdog.Reset(WritePatience)
	}
	if err := end.Commit(); err != nil {
		return fmt.Errorf("%w: %w", ErrUnknownOutcome, err)
	}
	return nil
}

func (tx *Tx) statement(query string) (_ statement, err error) {
	if sharing := tx.catalog.sharing; sharing != nil {
		tx.watchdog.Reset(WritePatience)
		return unprepared{tx.server, sharing.Rebind(query)}, nil
	}
	stmt, ok := tx.stmts[query]
	if ok {
		return stmt, nil
	}
	if stmt, ok = tx.catalog.writer.cached(query); ok {
		stmt = tx.embedded.StmtContext(tx.ctx, stmt)
	} else if stmt, err = tx.embedded.PrepareContext(tx.ctx, query); err != nil {
		return nil, err
	}
	if tx.stmts == nil {
		tx.stmts = map[string]*sql.Stmt{}
	}
	tx.stmts[query] = stmt
	return stmt, nil
}

// Exec runs a statement, one of a bounded set, and returns how many rows it
// changed. Outside this package it is for dialects.
func (tx *Tx) Exec(query string, args ...any) (int64, error) {
	stmt, err := tx.statement(query)
	if err != nil {
		return 0, err
	}
	result, err := stmt.ExecContext(tx.ctx, args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// Raw lends a shared catalog's dialect the connection, for one statement or a few.
func (tx *Tx) Raw(use func(ctx context.Context, driverConn any) error) error {
	tx.watchdog.Reset(WritePatience)
	return tx.server.Raw(func(driverConn any) error { return use(tx.ctx, driverConn) })
}

func (tx *Tx) query(query string, args ...any) result {
	stmt, err := tx.statement(query)
	if err != nil {
		return failed(err)
	}
	return func(visit func(*sql.Rows) error) error { return visitRows(tx.ctx, stmt, args, visit) }
}

// lock keeps other replicas that ask for the same lock waiting until the transaction ends.
func (tx *Tx) lock(number int64) (err error) {
	if sharing := tx.catalog.sharing; sharing != nil {
		_, err = tx.Exec(sharing.Lock, number)
	}
	return err
}

// lockFiles does the same for files. Taking them in order rules out a deadlock.
func (tx *Tx) lockFiles(seqs ...int64) (err error) {
	if sharing := tx.catalog.sharing; sharing != nil && len(seqs) > 0 {
		among, argument := tx.catalog.db.Dialect.In("seq", seqs)
		_, err = tx.Exec(`SELECT 1 FROM files WHERE `+among+` ORDER BY seq `+sharing.ForUpdate, argument)
	}
	return err
}
