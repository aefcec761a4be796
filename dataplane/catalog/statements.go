package catalog

import (
	"context"
	"database/sql"
	"errors"
	"sync"
)

// statements prepares each query once. Use it only for constant SQL, since it
// forgets nothing.
type statements struct {
	db       *sql.DB
	prepared sync.Map // query text to *sql.Stmt
}

func (s *statements) cached(query string) (*sql.Stmt, bool) {
	stmt, ok := s.prepared.Load(query)
	if !ok {
		return nil, false
	}
	return stmt.(*sql.Stmt), true
}

func (s *statements) prepare(ctx context.Context, query string) (*sql.Stmt, error) {
	if stmt, ok := s.cached(query); ok {
		return stmt, nil
	}
	stmt, err := s.db.PrepareContext(ctx, query)
	if err != nil {
		return nil, err
	}
	if first, raced := s.prepared.LoadOrStore(query, stmt); raced {
		return first.(*sql.Stmt), stmt.Close()
	}
	return stmt, nil
}

// scanner is a *sql.Row, a *sql.Rows or a failure to get either.
type scanner interface {
	Scan(dest ...any) error
}

type failedRow struct{ err error }

func (f failedRow) Scan(...any) error { return f.err }

func (s *statements) row(ctx context.Context, query string, args ...any) scanner {
	stmt, err := s.prepare(ctx, query)
	if err != nil {
		return failedRow{err}
	}
	return stmt.QueryRowContext(ctx, args...)
}

func (s *statements) rows(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	stmt, err := s.prepare(ctx, query)
	if err != nil {
		return nil, err
	}
	return stmt.QueryContext(ctx, args...)
}

// errEnough ends each early, without an error.
var errEnough = errors.New("enough rows")

// each calls visit for every row of a query's result, and closes it.
func each(rows *sql.Rows, err error) func(visit func(scanner) error) error {
	return func(visit func(scanner) error) error {
		if err != nil {
			return err
		}
		defer rows.Close()
		for rows.Next() {
			if err := visit(rows); errors.Is(err, errEnough) {
				return nil
			} else if err != nil {
				return err
			}
		}
		return rows.Err()
	}
}
