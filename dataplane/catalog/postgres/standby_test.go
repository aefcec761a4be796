package postgres_test

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/deltagate/deltagate/dataplane/backend"
	"github.com/deltagate/deltagate/dataplane/catalog"
	"github.com/deltagate/deltagate/dataplane/deltafile"
	"github.com/deltagate/deltagate/dataplane/store"
	"github.com/deltagate/deltagate/test/services"
)

// loseStandby has commits wait for a standby that does not exist, and then breaks them
// off, as WritePatience would after a longer wait. The server then shows them all the same.
func loseStandby(t *testing.T, url string) (restore func()) {
	admin := connect(t, url)
	exec := func(statements ...string) {
		for _, statement := range statements {
			if _, err := admin.Reader.Exec(statement); err != nil {
				t.Error(err)
			}
		}
	}
	exec(`CREATE TABLE probe ()`, `ALTER SYSTEM SET synchronous_standby_names = 'absent'`, `SELECT pg_reload_conf()`)
	// The server takes up a setting in its own time.
	awaitProbe := func(commits bool) {
		for (services.Exec(context.Background(), url, `INSERT INTO probe DEFAULT VALUES`) == nil) != commits {
			time.Sleep(10 * time.Millisecond)
		}
	}
	ctx, stop := context.WithCancel(context.Background())
	var breaker sync.WaitGroup
	breaker.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(10 * time.Millisecond) {
			exec(`SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE wait_event = 'SyncRep' AND datname = current_database()`)
		}
	})
	restore = sync.OnceFunc(func() {
		exec(`ALTER SYSTEM RESET synchronous_standby_names`, `SELECT pg_reload_conf()`)
		awaitProbe(true)
		stop()
		breaker.Wait()
		_ = admin.Close()
	})
	t.Cleanup(restore)
	awaitProbe(false)
	return restore
}

func TestACommitThatItsStandbyLacksIsNotAcknowledged(t *testing.T) {
	url := services.DatabaseURL(services.Postgres(t).Address, services.NewDatabase(t))
	records, err := catalog.Open(t.Context(), connect(t, url))
	if err != nil {
		t.Fatal(err)
	}
	defer records.Close()
	local, err := backend.Location{DataDir: t.TempDir()}.Open(t.Context(), backend.Hold)
	if err != nil {
		t.Fatal(err)
	}
	defer local.Close()
	halves := backend.Backend{Catalog: records, Content: local.Content}
	if _, err := halves.Pair(t.Context(), catalog.Identity{ID: "one", Role: catalog.Serving}); err != nil {
		t.Fatal(err)
	}
	s, err := store.Open(t.Context(), records, local.Content, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	send := func() (*catalog.Receipt, error) {
		upload, file := s.NewUpload(t.Context()), &deltafile.DeltaFile{DID: uuid.New(), Stage: deltafile.Complete}
		defer upload.Close()
		return upload.Commit([]*deltafile.DeltaFile{file},
			&catalog.Receipt{Key: []byte("key"), Fingerprint: []byte("f"), DIDs: []uuid.UUID{file.DID}, Expires: time.Now().Add(time.Hour)})
	}

	restore := loseStandby(t, url)
	for _, request := range []string{"the request", "its repeat"} {
		if earlier, err := send(); earlier != nil || !errors.Is(err, deltafile.Unavailable) {
			t.Errorf("%s got the receipt %v and the error %v", request, earlier, err)
		}
	}
	restore()
	if earlier, err := send(); earlier == nil || err != nil {
		t.Errorf("with the standby back, a repeat got the receipt %v and the error %v", earlier, err)
	}
}
