package retention_test

import (
	"bytes"
	"errors"
	"io"
	"log/slog"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/deltagate/deltagate/dataplane/backend"
	"github.com/deltagate/deltagate/dataplane/content"
	"github.com/deltagate/deltagate/dataplane/deltafile"
	"github.com/deltagate/deltagate/dataplane/retention"
	"github.com/deltagate/deltagate/dataplane/store"
	"github.com/deltagate/deltagate/test/services"
)

func TestMain(m *testing.M) {
	code := m.Run()
	services.StopAll()
	os.Exit(code)
}

const day = 24 * time.Hour

// fixture is a store whose retention and compaction run only when a test says so.
type fixture struct {
	*testing.T
	location backend.Location
	halves   *backend.Backend
	store    *store.Store
	service  *retention.Service
	stop     func()
}

func open(t *testing.T, location backend.Location) *fixture {
	f, log := &fixture{T: t, location: location}, slog.New(slog.DiscardHandler)
	var err error
	f.halves, err = location.OpenToServe(t.Context())
	f.must(err)
	f.store, err = store.Open(t.Context(), f.halves.Catalog, f.halves.Content, log)
	f.must(err)
	f.stop = sync.OnceFunc(func() { _, _ = f.store.Close(), f.halves.Close() }) // they fail by design once the power is cut
	t.Cleanup(f.stop)
	f.service = retention.New(f.store, log)
	return f
}

func onBothStores(t *testing.T, test func(*fixture)) {
	t.Run("embedded", func(t *testing.T) { test(open(t, backend.Location{DataDir: t.TempDir()})) })
	t.Run("shared", func(t *testing.T) {
		location := backend.Location{DataDir: t.TempDir()}
		location.DatabaseURL, location.ObjectStoreURL = services.NewStore(t)
		test(open(t, location))
	})
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

// contentOf is the content of the file with this name.
func contentOf(name string) string { return strings.Repeat("<"+name+">", 300) }

// file has a delivery, to a sink of its own, in each of the states.
func file(source, name string, states ...deltafile.Stage) *deltafile.DeltaFile {
	file := &deltafile.DeltaFile{DID: uuid.New(), Name: name, DataSource: source}
	for _, state := range states {
		file.Deliveries = append(file.Deliveries, deltafile.Delivery{Route: string(state), Sink: string(state), State: state, Attempts: 1})
	}
	file.Stage = deltafile.StageOf(file.Deliveries)
	return file
}

// put stores files in one pack.
func (f *fixture) put(files ...*deltafile.DeltaFile) {
	f.Helper()
	upload := f.store.NewUpload(f.Context())
	defer upload.Close()
	for _, file := range files {
		f.must(upload.Add(&file.Content, strings.NewReader(contentOf(file.Name)), -1))
	}
	_, err := upload.Commit(files, nil)
	f.must(err)
}

func (f *fixture) act(action deltafile.Action, name string, sinks ...string) int {
	f.Helper()
	done, err := f.store.Carry(f.Context(), store.Order{Action: action, Filter: deltafile.Filter{Name: name, Sinks: sinks}})
	f.must(err)
	return done.Count
}

func (f *fixture) compact(after time.Duration) {
	f.Helper()
	f.must(f.store.Compact(f.Context(), time.Now().Add(after)))
}

func (f *fixture) read(extent deltafile.Extent) (string, error) {
	reader := f.store.NewReader(f.Context())
	defer reader.Close()
	data, err := io.ReadAll(reader.Section(extent))
	return string(data), err
}

func (f *fixture) get(file *deltafile.DeltaFile) *deltafile.DeltaFile {
	f.Helper()
	stored, err := f.store.Catalog.Get(f.Context(), file.DID, nil)
	if !errors.Is(err, deltafile.NotFound) {
		f.must(err)
	}
	return stored
}

const whole, recordOnly, gone = "whole", "a record only", "gone"

func (f *fixture) want(state string, files ...*deltafile.DeltaFile) {
	f.Helper()
	for _, file := range files {
		got := gone
		if stored := f.get(file); stored != nil && !stored.ContentDeleted.IsZero() {
			got = recordOnly
		} else if stored != nil {
			extent := stored.Content
			if !stored.Imported.IsZero() {
				imported, err := f.store.Catalog.Import(f.Context(), stored)
				f.must(err)
				extent = imported.Objects[file.DID]
			}
			data, err := f.read(extent)
			if got = whole; err != nil || data != contentOf(file.Name) {
				f.Fatalf("%s reads as %.40q, %v", file.Name, data, err)
			}
		}
		if got != state {
			f.Errorf("%s is %s, want %s", file.Name, got, state)
		}
	}
}

// copies counts how often a file's content lies in the content store.
func (f *fixture) copies(name string) (count int) {
	f.Helper()
	f.must(f.halves.Content.List(f.Context(), func(object content.Object) error {
		stream, err := f.halves.Content.Open(f.Context(), object.ID, 0, object.Size)
		if err != nil {
			return err
		}
		defer stream.Close()
		data, err := io.ReadAll(stream)
		count += bytes.Count(data, []byte(contentOf(name)))
		return err
	}))
	return count
}

// receive writes the contents of files as an import does, and returns what records one of them.
func (f *fixture) receive(upload *store.Upload, files ...*deltafile.DeltaFile) (record func(index int)) {
	extents := make([]deltafile.Extent, len(files))
	for i, file := range files {
		f.must(upload.Add(&extents[i], strings.NewReader(contentOf(file.Name)), -1))
		file.Seq, file.Imported = deltafile.SeqAt(time.Now().Add(-1000*day)), time.Now()
	}
	f.must(upload.Seal())
	return func(i int) {
		f.must(upload.Import([]*store.Imported{{
			File: *files[i], Import: deltafile.Import{Record: []byte("{}"), Objects: map[uuid.UUID]deltafile.Extent{files[i].DID: extents[i]}},
		}}))
	}
}
