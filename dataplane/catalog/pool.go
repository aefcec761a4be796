package catalog

import (
	"context"
	"database/sql"
	"errors"
	"sync"
	"time"
)

const (
	// WritePatience is how long a database server may be silent before it counts as away.
	WritePatience = 15 * time.Second
	// readPatience is longer, since a search may scan every record.
	readPatience = 2 * time.Minute
)

// statement is a *sql.Stmt, or a query that is sent whole each time.
type statement interface {
	ExecContext(ctx context.Context, args ...any) (sql.Result, error)
	QueryContext(ctx context.Context, args ...any) (*sql.Rows, error)
}

type executor interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

type unprepared struct {
	on    executor
	query string
}

func (u unprepared) ExecContext(ctx context.Context, args ...any) (sql.Result, error) {
	return u.on.ExecContext(ctx, u.query, args...)
}

func (u unprepared) QueryContext(ctx context.Context, args ...any) (*sql.Rows, error) {
	return u.on.QueryContext(ctx, u.query, args...)
}

// pool runs queries outside a transaction. On an embedded database it prepares
// each once; on a server never, since a pooler would lose it.
type pool struct {
	catalog  *Catalog
	db       *sql.DB
	prepared sync.Map // query text to *sql.Stmt
}

func (p *pool) cached(query string) (*sql.Stmt, bool) {
	stmt, ok := p.prepared.Load(query)
	if !ok {
		return nil, false
	}
	return stmt.(*sql.Stmt), true
}

func (p *pool) prepare(ctx context.Context, query string) (*sql.Stmt, error) {
	if stmt, ok := p.cached(query); ok {
		return stmt, nil
	}
	stmt, err := p.db.PrepareContext(ctx, query)
	if err != nil {
		return nil, err
	}
	if first, raced := p.prepared.LoadOrStore(query, stmt); raced {
		return first.(*sql.Stmt), stmt.Close()
	}
	return stmt, nil
}

// query is for constant SQL, since the pool forgets nothing.
func (p *pool) query(ctx context.Context, query string, args ...any) result {
	if p.catalog.Shared() {
		return p.queryOnce(ctx, query, args...)
	}
	stmt, err := p.prepare(ctx, query)
	if err != nil {
		return failed(err)
	}
	return p.run(ctx, stmt, args)
}

func (p *pool) queryOnce(ctx context.Context, query string, args ...any) result {
	if p.catalog.Shared() {
		query = p.catalog.sharing.Rebind(query)
	}
	return p.run(ctx, unprepared{p.db, query}, args)
}

// walk is queryOnce for a page in the order of an index. A server is made to follow that
// index: when its statistics have yet to hear of a backlog, it would sort all of it for each page.
func (p *pool) walk(ctx context.Context, query string, args ...any) result {
	if !p.catalog.Shared() {
		return p.queryOnce(ctx, query, args...)
	}
	return func(visit func(*sql.Rows) error) error {
		ctx, cancel := context.WithTimeout(ctx, readPatience)
		defer cancel()
		tx, err := p.db.BeginTx(ctx, nil)
		if err == nil {
			defer func() { _ = tx.Rollback() }() // it has changed nothing
			_, err = tx.ExecContext(ctx, p.catalog.sharing.ByIndex)
		}
		if err != nil {
			return p.catalog.db.Dialect.Classify(err)
		}
		return p.run(ctx, unprepared{tx, p.catalog.sharing.Rebind(query)}, args)(visit)
	}
}

func (p *pool) run(ctx context.Context, stmt statement, args []any) result {
	return func(visit func(*sql.Rows) error) error {
		if p.catalog.Shared() {
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeout(ctx, readPatience)
			defer cancel()
		}
		p.catalog.transactions.Add(1)
		return p.catalog.db.Dialect.Classify(visitRows(ctx, stmt, args, visit))
	}
}

// result runs a query and calls visit for each row, until that returns an error.
type result func(visit func(*sql.Rows) error) error

// errEnough ends a result early, without an error.
var errEnough = errors.New("enough rows")

func failed(err error) result { return func(func(*sql.Rows) error) error { return err } }

// scan reads the only row, or fails with sql.ErrNoRows.
func (r result) scan(dest ...any) error {
	found := false
	err := r(func(row *sql.Rows) error {
		found = true
		return row.Scan(dest...)
	})
	if err == nil && !found {
		return sql.ErrNoRows
	}
	return err
}

// numbers reads rows of one integer.
func (r result) numbers() (numbers []int64, err error) {
	err = r(func(row *sql.Rows) error {
		numbers = append(numbers, 0)
		return row.Scan(&numbers[len(numbers)-1])
	})
	return numbers, err
}

func visitRows(ctx context.Context, stmt statement, args []any, visit func(*sql.Rows) error) error {
	rows, err := stmt.QueryContext(ctx, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := visit(rows); errors.Is(err, errEnough) {
			return rows.Close()
		} else if err != nil {
			return err
		}
	}
	return rows.Err()
}
