package services

import (
	"context"
	"errors"
	"fmt"
	"net"
	"runtime"

	"github.com/jackc/pgx/v5"
)

// DatabaseURL addresses a database of a server that this package started, or of a proxy to one.
func DatabaseURL(address, database string) string {
	return fmt.Sprintf("postgres://tester@%s/%s?sslmode=disable", address, database)
}

// Exec runs one statement on a connection of its own.
func Exec(ctx context.Context, url, statement string) error {
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return err
	}
	_, err = conn.Exec(ctx, statement)
	return errors.Join(err, conn.Close(ctx))
}

func (h *home) startSQL(name string, args func(host, port string) ([]string, error)) (*Process, error) {
	var address string
	if err := FreeAddresses(&address); err != nil {
		return nil, err
	}
	host, port, _ := net.SplitHostPort(address) // it is a listener's own
	arguments, err := args(host, port)
	if err != nil {
		return nil, err
	}
	return h.start(address, func() error { return Exec(h.ctx, DatabaseURL(address, "postgres"), "SELECT 1") }, name, arguments...)
}

// StartPostgres starts a new cluster in dir, with all syncs on.
func StartPostgres(ctx context.Context, dir string) (*Process, error) {
	return startPostgres(ctx, dir, loopback)
}

// startPostgres listens at hosts, which must include loopback. Only that is trusted without a password.
func startPostgres(ctx context.Context, dir, hosts string) (*Process, error) {
	h, err := newHome(ctx, dir)
	if err == nil {
		err = h.write("hba.conf", "host all all 127.0.0.1/32 trust\nhost all all all scram-sha-256\n")
	}
	if err != nil {
		return nil, err
	}
	letters := "C.UTF-8"
	if runtime.GOOS == "darwin" {
		letters = "en_US.UTF-8"
	}
	return h.startSQL("postgres", func(_, port string) ([]string, error) {
		return []string{
			"-D", "data", "-h", hosts, "-p", port, "-k", "", "-c", "hba_file=hba.conf",
			"-c", "fsync=on", "-c", "synchronous_commit=on", "-c", "max_connections=300",
		}, h.run("initdb", "--pgdata", "data", "--username", "tester", "--auth", "trust", "--encoding", "UTF8", "--lc-ctype", letters, "--no-sync")
	})
}

// StartPgBouncer starts a pooler in its strictest useful mode: by transaction, over few connections.
func StartPgBouncer(ctx context.Context, dir string, postgres *Process) (*Process, error) {
	h, err := newHome(ctx, dir)
	if err != nil {
		return nil, err
	}
	_, upstream, _ := net.SplitHostPort(postgres.Address)
	return h.startSQL("pgbouncer", func(host, port string) ([]string, error) {
		return []string{"pgbouncer.ini"}, h.write("pgbouncer.ini", fmt.Sprintf(`[databases]
* = host=%[1]s port=%[2]s user=tester
[pgbouncer]
listen_addr = %[1]s
listen_port = %[3]s
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = 3
max_client_conn = 300
server_round_robin = 1
`, host, upstream, port))
	})
}
