package sqlite_test

import (
	"errors"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/deltagate/deltagate/dataplane/catalog/sqlite"
	"github.com/deltagate/deltagate/dataplane/disk"
	"github.com/deltagate/deltagate/dataplane/disk/disktest"
)

func TestAFailedSyncOfACheckpointLosesNothing(t *testing.T) {
	power := disktest.NewPower(t)
	var armed atomic.Bool
	db, err := sqlite.Open(filepath.Join(power.Dir, "c.db"), &disk.Tap{Before: func(op disk.Op, path string) error {
		if op == disk.OpSyncData && strings.HasSuffix(path, ".db") && armed.Swap(false) {
			return power.FailSync(op, path)
		}
		return power.Before(op, path)
	}})
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	must(err)
	run := func(statements string) error {
		_, err := db.Writer.Exec(statements)
		return err
	}
	must(run(`CREATE TABLE kept (v); CREATE TABLE other (v); INSERT INTO kept VALUES (randomblob(50000))`))

	// A reader stops the first checkpoint halfway, where SQLite does not sync.
	var size int
	reading, err := db.Reader.Begin()
	must(err)
	must(reading.QueryRow(`SELECT count(*) FROM kept`).Scan(&size))
	must(errors.Join(run(`INSERT INTO other VALUES (zeroblob(17000000))`), reading.Rollback()))
	armed.Store(true)
	must(run(`INSERT INTO other VALUES (1)`))
	if err := run(`INSERT INTO other VALUES (2); INSERT INTO other VALUES (3)`); armed.Load() || err == nil || !strings.Contains(db.Dialect.Classify(err).Error(), "restart") {
		t.Errorf("a later write gives %v", err)
	}
	if len(db.Broken) == 0 {
		t.Error("nobody is told to restart")
	}
	after := power.Cut(disktest.LoseAll)
	_ = db.Close() // it has no disk any more

	db, err = sqlite.Open(filepath.Join(after, "c.db"), nil)
	must(err)
	defer db.Close()
	if err := db.Reader.QueryRow(`SELECT length(hex(v)) / 2 FROM kept`).Scan(&size); err != nil || size != 50000 {
		t.Errorf("the row has %d bytes, %v", size, err)
	}
}
