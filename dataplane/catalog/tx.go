package catalog

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
)

// ErrUnknownOutcome marks a failed commit. The transaction may yet turn out to
// be durable, so the content that it names must be kept.
var ErrUnknownOutcome = errors.New("the commit failed")

// Tx is a write transaction.
type Tx struct {
	ctx     context.Context
	catalog *Catalog
	tx      *sql.Tx
	stmts   map[string]*sql.Stmt
}

// Update runs change in a transaction, which is durable if Update returns nil.
func (c *Catalog) Update(ctx context.Context, change func(*Tx) error) error {
	sqlTx, err := c.db.Writer.BeginTx(ctx, nil)
	if err != nil {
		return c.db.Dialect.Classify(fmt.Errorf("begin a transaction: %w", err))
	}
	tx := &Tx{ctx: ctx, catalog: c, tx: sqlTx, stmts: map[string]*sql.Stmt{}}
	if err := change(tx); err != nil {
		// A database may have rolled back by itself, and then says so here.
		_ = sqlTx.Rollback()
		return c.db.Dialect.Classify(err)
	}
	if err := sqlTx.Commit(); err != nil {
		return c.db.Dialect.Classify(fmt.Errorf("%w: %w", ErrUnknownOutcome, err))
	}
	// Only now, since preparing needs the connection that the transaction held.
	// On failure the next transaction prepares the statement for itself again.
	for query := range tx.stmts {
		_, _ = c.writer.prepare(ctx, query)
	}
	return nil
}

func (tx *Tx) prepare(query string) (stmt *sql.Stmt, err error) {
	if stmt, ok := tx.stmts[query]; ok {
		return stmt, nil
	}
	if shared, ok := tx.catalog.writer.cached(query); ok {
		stmt = tx.tx.StmtContext(tx.ctx, shared)
	} else if stmt, err = tx.tx.PrepareContext(tx.ctx, query); err != nil {
		return nil, err
	}
	tx.stmts[query] = stmt
	return stmt, nil
}

// Exec runs a constant statement and returns how many rows it changed. Outside
// this package it is for dialects.
func (tx *Tx) Exec(query string, args ...any) (int64, error) {
	stmt, err := tx.prepare(query)
	if err != nil {
		return 0, err
	}
	result, err := stmt.ExecContext(tx.ctx, args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

func (tx *Tx) row(query string, args ...any) scanner {
	stmt, err := tx.prepare(query)
	if err != nil {
		return failedRow{err}
	}
	return stmt.QueryRowContext(tx.ctx, args...)
}
