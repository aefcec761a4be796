// Package postgres is the shared catalog's dialect.
package postgres

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"embed"
	"errors"
	"io"
	"io/fs"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"

	"github.com/deltagate/deltagate/dataplane/catalog"
	"github.com/deltagate/deltagate/dataplane/deltafile"
)

//go:embed migrations/*.sql
var migrations embed.FS

// Reads have a pool of their own, so that long searches cannot starve ingress.
const writers, readers = 8, 4

// Open prepares connections to the database at url, which libpq's variables complete.
func Open(url string) (catalog.Database, error) {
	config, err := pgx.ParseConfig(url)
	if err != nil {
		// pgx's message quotes the URL, and cannot always find the password in a broken one.
		reason := "it must be like postgres://USER:PASSWORD@HOST:5432/DATABASE, with special characters percent-encoded"
		if missing, ok := errors.AsType[*fs.PathError](err); ok {
			reason = missing.Error()
		}
		return catalog.Database{}, errors.New("cannot use the database URL: " + reason)
	}
	// Unnamed statements work through any pooler.
	config.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, 5*time.Second)
	config.RuntimeParams["application_name"] = cmp.Or(config.RuntimeParams["application_name"], "deltagate")
	if config.ValidateConnect == nil {
		config.ValidateConnect = pgconn.ValidateConnectTargetSessionAttrsReadWrite
	}
	pool := func(size int) *sql.DB {
		db := stdlib.OpenDB(*config)
		db.SetMaxOpenConns(size)
		db.SetMaxIdleConns(size)
		// After a failover this bounds the time spent on a server that has become a standby.
		db.SetConnMaxLifetime(time.Minute)
		return db
	}
	return catalog.Database{Writer: pool(writers), Reader: pool(readers), Dialect: dialect{}}, nil
}

type dialect struct{}

func (dialect) Migrations() (goose.Dialect, fs.FS) {
	sub, _ := fs.Sub(migrations, "migrations") // fails only on a malformed name
	return goose.DialectPostgres, sub
}

func (dialect) Position(text, part string) string { return "strpos(" + text + ", " + part + ")" }

func (dialect) Shrink(context.Context, *sql.DB) error { return nil }

func (dialect) Glob(column, glob string) (condition, argument string) {
	return column + " ~ ?", globToRegexp(glob)
}

func (dialect) In(column string, values []int64) (condition string, argument any) {
	return column + " = ANY(?)", values
}

func (dialect) Sharing() *catalog.Sharing {
	return &catalog.Sharing{
		Rebind:     rebind,
		Now:        `SELECT ` + nowMicros,
		Begin:      begin,
		ByIndex:    `SELECT ` + byIndex,
		TryLock:    `SELECT pg_try_advisory_xact_lock(?)`,
		Lock:       `SELECT pg_advisory_xact_lock(?)`,
		ForUpdate:  `FOR NO KEY UPDATE`,
		SkipLocked: `FOR NO KEY UPDATE OF d SKIP LOCKED`,
	}
}

// rebind can be this simple because no statement has a question mark in a literal.
func rebind(query string) string {
	var out strings.Builder
	for i, part := range strings.Split(query, "?") {
		if i > 0 {
			out.WriteString("$" + strconv.Itoa(i))
		}
		out.WriteString(part)
	}
	return out.String()
}

func (dialect) Classify(err error) error {
	if _, classified := deltafile.RefusalOf(err); err == nil || classified {
		return err
	}
	server, answered := errors.AsType[*pgconn.PgError](err)
	_, connecting := errors.AsType[*pgconn.ConnectError](err)
	_, network := errors.AsType[*net.OpError](err)
	switch {
	case answered && server.Code == "53100":
		return deltafile.Full.Errorf("the database is out of disk space: %w", err)
	case answered && slices.ContainsFunc(passingCodes, func(code string) bool { return strings.HasPrefix(server.Code, code) }),
		connecting, network, slices.ContainsFunc(lostConnection, func(target error) bool { return errors.Is(err, target) }):
		return &deltafile.Outage{What: "the database", Cause: err}
	}
	return err
}

var (
	// Connection trouble, a standby, an idle timeout, a deadlock, a lack of resources, a lock_timeout, a shutdown.
	passingCodes   = []string{"08", "25006", "25P03", "40", "53", "55P03", "57"}
	lostConnection = []error{
		io.EOF, io.ErrUnexpectedEOF, driver.ErrBadConn, pgconn.ErrConnClosed, sql.ErrTxDone, sql.ErrConnDone, context.Canceled, context.DeadlineExceeded,
	}
)
