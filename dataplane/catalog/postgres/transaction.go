package postgres

import (
	"context"
	"database/sql"
	"strconv"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/deltagate/deltagate/dataplane/catalog"
)

const (
	nowMicros = `(date_part('epoch', clock_timestamp()) * 1e6)::bigint`
	byIndex   = `set_config('enable_seqscan', 'off', true), set_config('enable_sort', 'off', true), set_config('jit', 'off', true)`

	// A replica that vanishes must not keep its locks; a commit must wait for the
	// disk whatever the server's default; and every write here goes by an
	// index, even while the statistics still call a table small.
	beginning = `BEGIN; SELECT ` + nowMicros + `, txid_current(), set_config('idle_in_transaction_session_timeout', '20s', true),
		CASE WHEN current_setting('synchronous_commit') = 'off' THEN set_config('synchronous_commit', 'on', true) END, ` + byIndex
)

func pgxConn(driverConn any) *pgx.Conn { return driverConn.(*stdlib.Conn).Conn() }

// transaction stands in for sql.Tx, which spends a round trip on BEGIN alone and has no way to COPY.
type transaction struct {
	*sql.Conn
	ctx context.Context
}

func begin(ctx context.Context, db *sql.DB) (_ catalog.ServerTx, now, number int64, err error) {
	t := transaction{ctx: ctx}
	if t.Conn, err = db.Conn(ctx); err != nil {
		return nil, 0, 0, err
	}
	err = t.Raw(func(driverConn any) error {
		results, err := pgxConn(driverConn).PgConn().Exec(ctx, beginning).ReadAll()
		if err != nil {
			return err
		}
		row := results[1].Rows[0]
		if now, err = strconv.ParseInt(string(row[0]), 10, 64); err == nil {
			number, err = strconv.ParseInt(string(row[1]), 10, 64)
		}
		return err
	})
	if err != nil {
		_ = t.Rollback() // it frees the connection in any case
		return nil, 0, 0, err
	}
	return t, now, number, nil
}

func (t transaction) Commit() error   { return t.end("COMMIT") }
func (t transaction) Rollback() error { return t.end("ROLLBACK") }

func (t transaction) end(command string) error {
	err := t.Raw(func(driverConn any) error {
		conn := pgxConn(driverConn)
		tag, err := conn.Exec(t.ctx, command)
		if conn.PgConn().TxStatus() != 'I' {
			_ = conn.Close(t.ctx) // or it would keep its locks in the pool
		}
		// After a statement has failed, COMMIT rolls back and reports no error.
		if err == nil && tag.String() != command {
			return pgx.ErrTxCommitRollback
		}
		return err
	})
	_ = t.Close() // it fails only if the pool has the connection back already
	return err
}
