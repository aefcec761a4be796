package postgres_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/deltagate/deltagate/dataplane/catalog"
	"github.com/deltagate/deltagate/dataplane/catalog/catalogtest"
	"github.com/deltagate/deltagate/dataplane/catalog/postgres"
	"github.com/deltagate/deltagate/dataplane/catalog/sqlite"
	"github.com/deltagate/deltagate/dataplane/deltafile"
	"github.com/deltagate/deltagate/test/services"
)

func TestMain(m *testing.M) {
	defer services.StopAll()
	m.Run()
}

func connect(t *testing.T, url string) catalog.Database {
	db, err := postgres.Open(url)
	if err != nil {
		t.Fatal(err)
	}
	return db
}

func TestConformance(t *testing.T) {
	for name, server := range map[string]func(testing.TB) *services.Process{"direct": services.Postgres, "PgBouncer": services.PgBouncer} {
		t.Run(name, func(t *testing.T) {
			address := server(t).Address
			catalogtest.Run(t, func(t *testing.T) func() catalog.Database {
				url := services.DatabaseURL(address, services.NewDatabase(t))
				return func() catalog.Database { return connect(t, url) }
			})
		})
	}
}

func TestAGlobMeansWhatItDoesInSQLite(t *testing.T) {
	shared := connect(t, services.DatabaseURL(services.Postgres(t).Address, "postgres"))
	defer shared.Close()
	embedded, err := sqlite.Open(t.TempDir()+"/catalog.db", nil)
	if err != nil {
		t.Fatal(err)
	}
	defer embedded.Close()
	piece := rapid.SampledFrom([]string{"a", "c", "é", "*", "?", "[", "]", "[!", "[^", "-", `\`, ".", "\n", "[a-c]", "[!a]", "[]a]", "[c-a]", "[a-]"})
	names := []string{"", "a", "b", "c", "é", "]", "-", "!", "^", "[", `\`, "\n", "ab", "a]", "aé.", "a\nc"}
	rapid.Check(t, func(r *rapid.T) {
		glob := strings.Join(rapid.SliceOfN(piece, 1, 4).Draw(r, "glob"), "")
		for _, name := range names {
			var matches [2]bool
			for i, db := range []catalog.Database{embedded, shared} {
				condition, pattern := db.Dialect.Glob("CAST(? AS TEXT)", glob)
				if sharing := db.Dialect.Sharing(); sharing != nil {
					condition = sharing.Rebind(condition)
				}
				if err := db.Reader.QueryRow("SELECT "+condition, name, pattern).Scan(&matches[i]); err != nil {
					r.Fatal(err)
				}
			}
			if matches[0] != matches[1] {
				r.Fatalf("%q on %q: SQLite says %t", glob, name, matches[0])
			}
		}
	})
}

func TestABrokenURLIsNotQuoted(t *testing.T) {
	if _, err := postgres.Open("postgres://user:hunter2/%@127.0.0.1:port/db"); err == nil || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v", err)
	}
}

func TestALockTimeoutPasses(t *testing.T) {
	db := connect(t, services.DatabaseURL(services.Postgres(t).Address, services.NewDatabase(t)))
	defer db.Close()
	if _, err := db.Reader.Exec(`SELECT pg_advisory_lock(1)`); err != nil {
		t.Fatal(err)
	}
	_, err := db.Writer.Exec(`SET lock_timeout = 1; SELECT pg_advisory_lock(1)`)
	if !errors.Is(db.Dialect.Classify(err), deltafile.Unavailable) {
		t.Errorf("got %v", err)
	}
}

func TestATransactionThatDidNotCommitSaysSoAndKeepsNoLock(t *testing.T) {
	url := services.DatabaseURL(services.Postgres(t).Address, services.NewDatabase(t))
	records, err := catalog.Open(t.Context(), connect(t, url))
	if err != nil {
		t.Fatal(err)
	}
	defer records.Close()
	for name, spoil := range map[string]func(*catalog.Tx, context.CancelFunc){
		"an ignored error": func(tx *catalog.Tx, _ context.CancelFunc) { _, _ = tx.Exec(`SELECT 1/0`) },
		"a cancellation":   func(_ *catalog.Tx, cancel context.CancelFunc) { cancel() },
	} {
		ctx, cancel := context.WithCancel(t.Context())
		err := records.Update(ctx, func(tx *catalog.Tx) error {
			_, err := tx.Exec(`LOCK TABLE files`)
			spoil(tx, cancel)
			return err
		})
		if cancel(); !errors.Is(err, catalog.ErrUnknownOutcome) {
			t.Errorf("after %s: got %v", name, err)
		}
		// The server would end an abandoned transaction after 20 s.
		if err := services.Exec(t.Context(), url, `SET lock_timeout = '10s'; SELECT FROM files`); err != nil {
			t.Errorf("after %s: %v", name, err)
		}
	}
}
