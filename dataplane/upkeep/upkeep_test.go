package upkeep_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/deltagate/deltagate/bundle"
	"github.com/deltagate/deltagate/dataplane/backend"
	"github.com/deltagate/deltagate/dataplane/content"
	"github.com/deltagate/deltagate/dataplane/content/contenttest"
	"github.com/deltagate/deltagate/dataplane/server"
	"github.com/deltagate/deltagate/dataplane/server/servertest"
	"github.com/deltagate/deltagate/dataplane/upkeep"
	"github.com/deltagate/deltagate/test/services"
)

func TestMain(m *testing.M) {
	defer services.StopAll()
	m.Run()
}

const files = "/api/v2/deltafile"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Fatalf("got %v, want an error with %q", err, part)
	}
}

func silent(string, int64, upkeep.Unit) func(int64) { return func(int64) {} }

func embedded(t *testing.T) backend.Location { return backend.Location{DataDir: t.TempDir()} }

func shared(t *testing.T, dir string) backend.Location {
	l := backend.Location{DataDir: dir}
	l.DatabaseURL, l.ObjectStoreURL = services.NewStore(t)
	return l
}

// serve runs a server whose files queue for a sink that does not exist.
func serve(t *testing.T, l backend.Location) *servertest.Server {
	config := &bundle.Bundle{DataSources: []bundle.DataSource{servertest.Source("default", "later")}}
	return servertest.Start(t, config, func(o *server.Options) { o.Location = l })
}

func send(t *testing.T, s *servertest.Server, name string, size int) string {
	return s.Do(t, http.MethodPost, files+"/ingress", servertest.Header{
		"Content-Type": "text/plain", "DataSource": "default", "Filename": name, "Idempotency-Key": name, "Metadata": `{"k":"\u0000é"}`,
	}, string(contenttest.Bytes(1, size))).Want(200).Body
}

// fill stores something in every table.
func fill(t *testing.T, s *servertest.Server) {
	other := serve(t, embedded(t))
	send(t, other, "imported", 100)
	s.Do(t, http.MethodPost, files+"/import", nil, state(t, other)).Want(200)
	for i, size := range []int{0, 1000, 2 << 20} {
		s.Do(t, http.MethodPost, files+"/annotate/"+send(t, s, fmt.Sprint("007", i), size)+"?a=b", nil, "").Want(200)
	}
}

// state is every record and byte, as users can see them.
func state(t *testing.T, s *servertest.Server) string {
	return s.Do(t, http.MethodPost, files+"/export/deltaFiles", nil, "").Want(200).Body
}

// wantSame requires a copy to have the files, idempotency keys and outbox of what fill stored.
func wantSame(t *testing.T, s *servertest.Server, want string) {
	t.Helper()
	send(t, s, "0071", 1000)
	if state(t, s) != want {
		t.Fatal("the copy differs from the original")
	}
	must(t, s.Configure(&bundle.Bundle{EgressSinks: []bundle.EgressSink{{Name: "later"}}}))
	servertest.Eventually(t, "the queued file is delivered", func() bool {
		data, _ := os.ReadFile(filepath.Join(s.DataDir, "later", "default", "0072"))
		return bytes.Equal(data, contenttest.Bytes(1, 2<<20))
	})
}

func serves(t *testing.T, l backend.Location) error {
	b, err := l.OpenToServe(t.Context())
	if err != nil {
		return err
	}
	return b.Close()
}

func verify(t *testing.T, l backend.Location, pruneBefore time.Time) (*upkeep.Report, error) {
	b, err := l.Open(t.Context(), backend.Visit)
	must(t, err)
	defer b.Close()
	return upkeep.Verify(t.Context(), b, pruneBefore, silent)
}

func damageLargest(t *testing.T, l backend.Location) {
	b, err := l.Open(t.Context(), backend.Hold)
	must(t, err)
	defer b.Close()
	must(t, b.Content.List(t.Context(), func(object content.Object) error {
		if object.Size < 2<<20 {
			return nil
		}
		return contenttest.Flip(t.Context(), b.Content, object, 1<<20)
	}))
}

func TestABackupIsOneInstantOfARunningStore(t *testing.T) {
	s := serve(t, embedded(t))
	fill(t, s)
	want := state(t, s)
	var backup bytes.Buffer
	_, err := upkeep.Backup(t.Context(), s.DataDir, &backup, func(step string, _ int64, _ upkeep.Unit) func(int64) {
		send(t, s, "small during "+step, 10)
		send(t, s, "large during "+step, 1<<20)
		return func(int64) {}
	})
	must(t, err)
	if left, _ := filepath.Glob(filepath.Join(s.DataDir, "_store", "backup", "*")); len(left) > 0 {
		t.Errorf("left are %v", left)
	}

	restore := func(dir string, data []byte) error {
		report, err := upkeep.Restore(t.Context(), dir, bytes.NewReader(data), 0, silent)
		if err == nil && (report.Contents != 3 || len(report.Damaged)+len(report.Strays) > 0) {
			t.Errorf("the report is %+v", report)
		}
		return err
	}
	whole, target := backup.Bytes(), embedded(t)
	for _, cut := range []int{1000, len(whole) / 2, len(whole) - 2048, len(whole) - 1500} {
		wantError(t, restore(target.DataDir, whole[:cut]), "truncated")
	}
	altered := bytes.Clone(whole)
	altered[5000] ^= 1
	wantError(t, restore(target.DataDir, altered), "catalog is damaged")
	wantError(t, restore(target.DataDir, []byte(want)), "not a backup")
	wantError(t, restore(s.DataDir, whole), "in use")
	must(t, s.Stop())
	wantError(t, restore(s.DataDir, whole), "not empty")

	must(t, restore(target.DataDir, whole))
	wantSame(t, serve(t, target), want)
}

func TestVerifyNamesDamagedFiles(t *testing.T) {
	for name, location := range map[string]func(*testing.T) backend.Location{
		"embedded": embedded, "shared": func(t *testing.T) backend.Location { return shared(t, t.TempDir()) },
	} {
		t.Run(name, func(t *testing.T) {
			s := serve(t, location(t))
			fill(t, s)
			if report, err := verify(t, s.Location, time.Now().Add(time.Hour)); err != nil || report.Bytes != 1100+2<<20 || len(report.Damaged)+len(report.Strays) > 0 {
				t.Fatalf("a sound store gives %+v, %v", report, err)
			}
			did := send(t, s, "0072", 2<<20)
			must(t, s.Stop())
			damageLargest(t, s.Location)
			if report, err := verify(t, s.Location, time.Time{}); err != nil || len(report.Damaged) != 1 || report.Damaged[0].DID.String() != did {
				t.Errorf("got %+v, %v", report, err)
			}
		})
	}
}

func TestAnEmptyOrOlderDatabaseDeletesNothing(t *testing.T) {
	address, name := services.Postgres(t).Address, services.NewDatabase(t)
	current := shared(t, t.TempDir())
	current.DatabaseURL = services.DatabaseURL(address, name)
	s := serve(t, current)
	send(t, s, "old", 10)
	must(t, s.Stop())
	older, empty := current, current
	older.DatabaseURL = services.DatabaseURL(address, services.CopyDatabase(t, name))
	empty.DatabaseURL = services.DatabaseURL(address, services.NewDatabase(t))
	s = serve(t, current)
	send(t, s, "new", 20)
	must(t, s.Stop())

	wantError(t, serves(t, empty), "do not belong together")
	_, err := verify(t, empty, time.Now().Add(time.Hour))
	wantError(t, err, "do not belong together")
	send(t, serve(t, older), "after the restore", 30)
	if report, err := verify(t, older, time.Now().Add(-time.Hour)); err != nil || len(report.Strays) != 1 || report.Strays[0].Pruned {
		t.Fatalf("the older database gives %+v, %v", report, err)
	}
	if report, err := verify(t, current, time.Time{}); err != nil || report.Contents != 2 || len(report.Damaged) > 0 {
		t.Fatalf("the newer file was harmed: %+v, %v", report, err)
	}

	for _, strays := range []int{1, 0} {
		if report, err := verify(t, older, time.Now().Add(time.Hour)); err != nil || len(report.Strays) != strays || len(report.Damaged) > 0 {
			t.Errorf("pruning gives %+v, %v", report, err)
		}
	}
}

// stopAt returns a Progress that cancels at the nth thing that it hears of.
func stopAt(n int32, cancel func()) upkeep.Progress {
	var heard atomic.Int32
	hear := func() {
		if heard.Add(1) == n {
			cancel()
		}
	}
	return func(_ string, _ int64, unit upkeep.Unit) func(int64) {
		hear()
		var begun atomic.Bool
		return func(int64) {
			if unit == upkeep.Rows || !begun.Swap(true) {
				hear()
			}
		}
	}
}

func TestMigrateStoppedAtEachStep(t *testing.T) {
	from := embedded(t)
	to, elsewhere := shared(t, from.DataDir), shared(t, from.DataDir)
	s := serve(t, from)
	fill(t, s)
	want := state(t, s)
	_, err := upkeep.Migrate(t.Context(), to, silent)
	wantError(t, err, "in use")
	must(t, s.Stop())
	wantError(t, serves(t, to), "stranded")
	migrate := func(to backend.Location, stop int32) error {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		_, err := upkeep.Migrate(ctx, to, stopAt(stop, cancel))
		if err != nil && ctx.Err() == nil {
			t.Fatal(err)
		}
		return err
	}
	if migrate(elsewhere, 3) == nil {
		t.Fatal("the abandoned attempt finished")
	}

	replica, neither := to, false
	replica.DataDir = t.TempDir()
	// The original changes once between attempts; each attempt then gets one step further.
	for step := int32(1); migrate(to, step) != nil; step++ {
		originalErr, copyErr := serves(t, from), serves(t, replica)
		if originalErr == nil && copyErr == nil {
			t.Fatalf("after step %d both stores serve", step)
		}
		neither = neither || originalErr != nil && copyErr != nil
		if step == 6 {
			s = serve(t, from)
			s.Do(t, http.MethodPost, files+"/annotate/"+send(t, s, "0070", 0)+"?later=yes", nil, "").Want(200)
			send(t, s, "in between", 10)
			want = state(t, s)
			must(t, s.Stop())
		}
	}
	if !neither {
		t.Error("no attempt stopped between retiring the original and opening the copy")
	}
	must(t, migrate(to, 0))
	wantError(t, serves(t, from), "has been migrated")
	_, err = upkeep.Migrate(t.Context(), elsewhere, silent)
	wantError(t, err, "not to this database")
	wantSame(t, serve(t, to), want)
}

func TestMigrateTellsOldDamageFromNew(t *testing.T) {
	for _, where := range []string{"original", "copy"} {
		from := embedded(t)
		to, s := shared(t, from.DataDir), serve(t, from)
		fill(t, s)
		must(t, s.Stop())
		if where == "original" {
			damageLargest(t, from)
		}
		damaged, err := upkeep.Migrate(t.Context(), to, func(step string, _ int64, _ upkeep.Unit) func(int64) {
			if where == "copy" && step == "Copying records" {
				damageLargest(t, to)
			}
			return func(int64) {}
		})
		if where == "copy" {
			wantError(t, err, "is not intact")
			must(t, serves(t, from))
		} else if err = errors.Join(err, serves(t, to)); err != nil || len(damaged) != 1 {
			t.Errorf("got %v and %v", damaged, err)
		}
	}
}

func TestMigrateNeverReplacesAStore(t *testing.T) {
	from := embedded(t)
	taken := serve(t, shared(t, t.TempDir()))
	send(t, taken, "theirs", 10)
	want := state(t, taken)
	must(t, serves(t, from))
	to := taken.Location
	to.DataDir = from.DataDir
	_, err := upkeep.Migrate(t.Context(), to, silent)
	wantError(t, err, "hold a store already")
	if state(t, taken) != want {
		t.Error("the other store changed")
	}
}
