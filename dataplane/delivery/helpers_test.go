package delivery_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/goleak"

	"github.com/deltagate/deltagate/bundle"
	"github.com/deltagate/deltagate/dataplane/backend"
	"github.com/deltagate/deltagate/dataplane/catalog"
	"github.com/deltagate/deltagate/dataplane/datasink"
	"github.com/deltagate/deltagate/dataplane/delivery"
	"github.com/deltagate/deltagate/dataplane/deltafile"
	"github.com/deltagate/deltagate/dataplane/flowfile"
	"github.com/deltagate/deltagate/dataplane/server/servertest"
	"github.com/deltagate/deltagate/dataplane/store"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// rig is a real store and its couriers, on a clock that the test moves.
type rig struct {
	*delivery.Service
	t     *testing.T
	store *store.Store
	log   *servertest.Buffer
	skip  func(time.Duration) time.Time
	// source is that of the files that add stores.
	source string
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	logged := &servertest.Buffer{}
	log := slog.New(slog.NewTextHandler(logged, &slog.HandlerOptions{Level: slog.LevelWarn}))
	halves, err := backend.Location{DataDir: t.TempDir()}.OpenToServe(t.Context())
	must(t, err)
	files, err := store.Open(t.Context(), halves.Catalog, halves.Content, log)
	must(t, err)
	r := &rig{Service: delivery.New(files, prometheus.NewRegistry(), log), t: t, store: files, log: logged, source: "source"}
	r.skip = r.FakeClock()
	t.Cleanup(func() {
		if must(t, errors.Join(files.Close(), halves.Close())); r.Memory() != 0 {
			t.Errorf("stopped couriers hold %d bytes", r.Memory())
		}
	})
	return r
}

func (r *rig) start(name string, sink delivery.Sink) *delivery.Courier {
	ctx, cancel := context.WithCancel(context.Background())
	courier := r.Start(ctx, name, sink)
	r.t.Cleanup(func() {
		cancel()
		courier.Wait()
	})
	return courier
}

// add stores files for sink. Each holds its name.
func (r *rig) add(sink string, names ...string) []*deltafile.DeltaFile {
	upload := r.store.NewUpload(r.t.Context())
	defer upload.Close()
	var files []*deltafile.DeltaFile
	for _, name := range names {
		file := &deltafile.DeltaFile{
			DID: uuid.New(), Name: name[:min(len(name), 100)], DataSource: r.source, Stage: deltafile.InFlight,
			Deliveries: []deltafile.Delivery{{Route: "route", Sink: sink, Flow: "flow", State: deltafile.InFlight}},
		}
		must(r.t, upload.Add(&file.Content, strings.NewReader(name), int64(len(name))))
		files = append(files, file)
	}
	_, err := upload.Commit(files, nil)
	must(r.t, err)
	return files
}

func numbered(prefix string, count int) (names []string) {
	for i := range count {
		names = append(names, fmt.Sprint(prefix, i))
	}
	return names
}

func (r *rig) deliveryOf(file *deltafile.DeltaFile) deltafile.Delivery {
	stored, err := r.store.Catalog.Get(r.t.Context(), file.DID, nil)
	must(r.t, err)
	return stored.Deliveries[0]
}

// until moves the clock in steps until condition holds.
func (r *rig) until(what string, step time.Duration, condition func() bool) {
	r.t.Helper()
	for deadline := time.Now().Add(time.Minute); !condition(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			r.t.Fatalf("gave up waiting until %s", what)
		}
		r.skip(step)
	}
}

func (r *rig) await(state deltafile.Stage, step time.Duration, files ...*deltafile.DeltaFile) {
	r.t.Helper()
	for _, file := range files {
		r.until(file.Name+" is "+string(state), step, func() bool { return r.deliveryOf(file).State == state })
	}
}

func (r *rig) cancel(file *deltafile.DeltaFile) {
	must(r.t, r.store.Update(func(tx *catalog.Tx) error { return tx.Cancel([]int64{int64(file.Seq)}, nil) }))
}

// receiver is a server that takes raw files and FlowFiles.
type receiver struct {
	*httptest.Server
	requests atomic.Int64
	// instead, if it is set, may answer for a file, and then returns true.
	instead atomic.Pointer[answer]

	mu    sync.Mutex
	taken map[string]int
}

type answer func(w http.ResponseWriter, r *http.Request, name string) bool

func status(code int, prefix string) answer {
	return func(w http.ResponseWriter, _ *http.Request, name string) bool {
		if strings.HasPrefix(name, prefix) {
			w.Header().Set("Location", "/elsewhere")
			http.Error(w, "no to "+name, code)
		}
		return strings.HasPrefix(name, prefix)
	}
}

func hang(_ http.ResponseWriter, r *http.Request, _ string) bool {
	<-r.Context().Done()
	return true
}

func newReceiver(t *testing.T, instead answer) *receiver {
	v := &receiver{taken: map[string]int{}}
	v.set(instead)
	v.Server = httptest.NewServer(v)
	t.Cleanup(func() { v.Close() })
	return v
}

func (v *receiver) set(instead answer) { v.instead.Store(&instead) }

func (v *receiver) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	v.requests.Add(1)
	var names []string
	if header := r.Header.Get("DeltafiMetadata"); header != "" {
		var metadata map[string]string
		if content, err := io.ReadAll(r.Body); err == nil && json.Unmarshal([]byte(header), &metadata) == nil && metadata["filename"] == string(content) {
			names = append(names, string(content))
		}
	} else {
		stream := flowfile.NewReader(r.Body, flowfile.V3, 1<<20)
		for header, err := stream.Next(); err == nil; header, err = stream.Next() {
			if content, _ := io.ReadAll(stream); header.Attributes["filename"] == string(content) {
				names = append(names, string(content))
			}
		}
	}
	for _, name := range names {
		if instead := *v.instead.Load(); instead != nil && instead(w, r, name) {
			return
		}
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, name := range names {
		v.taken[name]++
	}
}

func (v *receiver) wantOnce(t *testing.T, files ...*deltafile.DeltaFile) {
	t.Helper()
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, file := range files {
		if v.taken[file.Name] != 1 {
			t.Errorf("%s arrived %d times", file.Name, v.taken[file.Name])
		}
	}
	if len(v.taken) != len(files) {
		t.Errorf("%d files arrived, want %d", len(v.taken), len(files))
	}
}

func (v *receiver) sink(format bundle.Format, adjust ...func(*bundle.DataSink)) delivery.Sink {
	spec := bundle.DataSink{Concurrency: 4, GiveUpAfter: time.Hour, HTTP: &bundle.HTTPSink{Endpoint: bundle.Endpoint{URL: v.URL}, Format: format}}
	for _, change := range adjust {
		change(&spec)
	}
	return datasink.Open(spec)
}

func eachFormat(t *testing.T, test func(t *testing.T, r *rig, format bundle.Format)) {
	t.Parallel()
	for _, format := range []bundle.Format{bundle.FormatRaw, bundle.FormatFlowFile} {
		t.Run(string(format), func(t *testing.T) { test(t, newRig(t), format) })
	}
}
