package services

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/deltagate/deltagate/test/programs"
)

// running holds the servers that the tests of one package share.
var running struct {
	sync.Mutex
	dir    string
	byName map[string]*Process
	order  []*Process
}

// StopAll stops the servers that tests have asked for. Defer it in TestMain.
func StopAll() {
	running.Lock()
	defer running.Unlock()
	for _, p := range slices.Backward(running.order) {
		p.Stop()
	}
	if running.dir != "" {
		_ = os.RemoveAll(running.dir) // it is a temporary directory
	}
}

func once(t testing.TB, name string, start func(context.Context, string) (*Process, error)) *Process {
	t.Helper()
	programs.Need(t, name)
	running.Lock()
	defer running.Unlock()
	if running.dir == "" {
		dir, err := os.MkdirTemp("", "deltagate-services-")
		if err == nil {
			err = os.Chmod(dir, 0o711)
		}
		if err != nil {
			t.Fatal(err)
		}
		running.dir, running.byName = dir, map[string]*Process{}
		setAWSEnv()
	}
	if running.byName[name] == nil {
		p, err := start(context.Background(), filepath.Join(running.dir, name+"-"+Unique()))
		if err != nil {
			t.Fatal(err)
		}
		running.byName[name], running.order = p, append(running.order, p)
	}
	return running.byName[name]
}

// Unique returns a new name that suits a database or a prefix.
func Unique() string { return "t" + strings.ToLower(rand.Text()[:12]) }

// Postgres returns the package's PostgreSQL, which it starts at the first call.
func Postgres(t testing.TB) *Process { return once(t, "postgres", StartPostgres) }

// MinIO returns the package's MinIO.
func MinIO(t testing.TB) *Process { return once(t, "minio", StartMinIO) }

// MinIOAt is MinIO for clients elsewhere, such as pods: it listens at one of this machine's addresses.
// A package uses either of the two.
func MinIOAt(t testing.TB, host string) *Process {
	return once(t, "minio", func(ctx context.Context, dir string) (*Process, error) { return startMinIO(ctx, dir, host) })
}

// NewDatabaseAt returns the URL of an empty database for such clients, with an owner and a password
// of its own. It must be what starts the package's PostgreSQL.
func NewDatabaseAt(t testing.TB, host string) string {
	t.Helper()
	postgres := once(t, "postgres", func(ctx context.Context, dir string) (*Process, error) {
		return startPostgres(ctx, dir, loopback+","+host)
	})
	name, password := Unique(), rand.Text()
	for _, statement := range []string{"CREATE USER " + name + " PASSWORD '" + password + "'", "CREATE DATABASE " + name + " OWNER " + name} {
		if err := Exec(t.Context(), DatabaseURL(postgres.Address, "postgres"), statement); err != nil {
			t.Fatal(err)
		}
	}
	_, port, _ := net.SplitHostPort(postgres.Address)
	return fmt.Sprintf("postgresql://%s:%s@%s/%[1]s", name, password, net.JoinHostPort(host, port))
}

// Garage returns the package's Garage.
func Garage(t testing.TB) *Process { return once(t, "garage", StartGarage) }

// PgBouncer returns a pooler in front of Postgres.
func PgBouncer(t testing.TB) *Process {
	postgres := Postgres(t)
	return once(t, "pgbouncer", func(ctx context.Context, dir string) (*Process, error) { return StartPgBouncer(ctx, dir, postgres) })
}

// NewDatabase makes an empty database on Postgres, and returns its name.
func NewDatabase(t testing.TB) string { return CopyDatabase(t, "template0") }

// CopyDatabase makes a copy of a database that nobody is connected to, and returns its name.
func CopyDatabase(t testing.TB, original string) string {
	t.Helper()
	name := Unique()
	if err := Exec(t.Context(), DatabaseURL(Postgres(t).Address, "postgres"), "CREATE DATABASE "+name+" TEMPLATE "+original); err != nil {
		t.Fatal(err)
	}
	return name
}

// NewStore returns the URLs of an empty database and an empty prefix.
func NewStore(t testing.TB) (databaseURL, objectStoreURL string) {
	t.Helper()
	return DatabaseURL(Postgres(t).Address, NewDatabase(t)), ObjectStoreURL(MinIO(t).Address, Unique())
}
