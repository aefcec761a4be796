package pull

import (
	"context"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/deltagate/deltagate/api"
	"github.com/deltagate/deltagate/bundle"
	"github.com/deltagate/deltagate/dataplane/backend"
	"github.com/deltagate/deltagate/dataplane/budget"
	"github.com/deltagate/deltagate/dataplane/catalog"
	"github.com/deltagate/deltagate/dataplane/deltafile"
	"github.com/deltagate/deltagate/dataplane/ingest"
	"github.com/deltagate/deltagate/dataplane/store"
	"github.com/deltagate/deltagate/test/services"
)

func TestMain(m *testing.M) {
	defer services.StopAll()
	m.Run()
}

const (
	feed = "feed"
	// rarely leaves the runs to the test.
	rarely = "@every 1000h"
)

// replica is a service on a real store.
type replica struct {
	*Service
	t        *testing.T
	location backend.Location
	registry *prometheus.Registry
	// seen are the files that news has returned.
	seen map[deltafile.Seq]*deltafile.DeltaFile
}

func embedded(t *testing.T) *replica { return open(t, backend.Location{DataDir: t.TempDir()}) }

func shared(t *testing.T) *replica {
	location := backend.Location{DataDir: t.TempDir()}
	location.DatabaseURL, location.ObjectStoreURL = services.NewStore(t)
	return open(t, location)
}

func onBothStores(t *testing.T, test func(*testing.T, *replica)) {
	t.Parallel()
	t.Run("embedded", func(t *testing.T) { test(t, embedded(t)) })
	t.Run("shared", func(t *testing.T) { test(t, shared(t)) })
}

func open(t *testing.T, location backend.Location) *replica {
	halves, err := location.OpenToServe(t.Context())
	must(t, err)
	files, err := store.Open(t.Context(), halves.Catalog, halves.Content, slog.Default())
	must(t, err)
	t.Cleanup(func() {
		must(t, files.Close())
		must(t, halves.Close())
	})
	return (&replica{Service: &Service{store: files}, t: t, location: location, seen: map[deltafile.Seq]*deltafile.DeltaFile{}}).restarted()
}

// restarted returns a service that knows only what the store does.
func (r replica) restarted() *replica {
	r.registry = prometheus.NewRegistry()
	r.Service = New(r.store, ingest.New(r.store, r.registry), budget.New(128<<20), r.registry, slog.New(slog.DiscardHandler))
	return &r
}

func (r *replica) configure(spec bundle.Pull, adjust ...func(*bundle.DataSource)) {
	if spec.Schedule == "" {
		spec.Schedule = rarely
	}
	config := &bundle.Bundle{DataSources: []bundle.DataSource{{Name: feed, Pull: &spec}, {Name: "pushed"}}}
	for _, change := range adjust {
		change(&config.DataSources[0])
	}
	r.ingest.Configure(config)
	r.Configure(config)
}

// start runs the scheduler until the test ends.
func (r *replica) start() {
	done := make(chan struct{})
	go func() {
		defer close(done)
		r.Run(r.t.Context())
	}()
	r.t.Cleanup(func() { <-done })
}

func (r *replica) newRun() (*run, context.Context) {
	must(r.t, r.RunNow(r.t.Context(), feed))
	ctx, cancel := context.WithCancel(r.t.Context())
	return &run{Service: r.Service, plan: r.currentPlans()[feed], cancel: cancel}, ctx
}

// claimed returns a run that has the turn, and has done nothing with it.
func (r *replica) claimed() *run {
	r.t.Helper()
	turn, _ := r.newRun()
	if ours, err := turn.claim(); !ours || err != nil {
		r.t.Fatalf("the claim failed: %v", err)
	}
	r.active.Store(1)
	return turn
}

// pull makes one whole run, and returns its error's text.
func (r *replica) pull() string {
	r.t.Helper()
	turn, ctx := r.newRun()
	if ran, err := turn.take(ctx); !ran || err != nil {
		r.t.Fatalf("the run did not take place: %v", err)
	}
	return r.status().LastError
}

func (r *replica) status() api.PullStatus {
	statuses, err := r.Status(r.t.Context())
	must(r.t, err)
	return statuses[feed]
}

func (r *replica) gauge() float64 {
	families, err := r.registry.Gather()
	must(r.t, err)
	for _, family := range families {
		if family.GetName() == "deltagate_pull_failing" {
			return family.GetMetric()[0].GetGauge().GetValue()
		}
	}
	return -1
}

func (r *replica) edit(change func(*catalog.Pull)) {
	must(r.t, r.change(r.currentPlans()[feed], func(state *catalog.Pull, _ time.Time) { change(state) }))
}

func (r *replica) remembered() []catalog.Original {
	originals, err := r.store.Catalog.OriginalsAfter(r.t.Context(), r.currentPlans()[feed].id, "", 1<<20)
	must(r.t, err)
	return originals
}

// news returns the files that have come since its last call, each as "name=content".
func (r *replica) news() (found []string) {
	files, _, err := r.store.Catalog.Search(r.t.Context(), catalog.Query{Limit: 1 << 20})
	must(r.t, err)
	reader := r.store.NewReader(r.t.Context())
	defer reader.Close()
	for _, file := range files {
		if r.seen[file.Seq] == nil {
			r.seen[file.Seq] = file
			content, err := io.ReadAll(reader.Section(file.Content))
			must(r.t, err)
			found = append(found, file.Name+"="+string(content))
		}
	}
	return found
}

func (r *replica) file(name string) *deltafile.DeltaFile {
	for _, file := range r.seen {
		if file.Name == name {
			return file
		}
	}
	r.t.Fatalf("no file is named %q", name)
	return nil
}

func (r *replica) wantNews(want ...string) {
	r.t.Helper()
	got := r.news()
	slices.Sort(got)
	if slices.Sort(want); !slices.Equal(got, want) {
		r.t.Fatalf("got %d files %.80q, want %d %.80q", len(got), got[:min(len(got), 20)], len(want), want[:min(len(want), 20)])
	}
}

// wantPulled makes a run that must bring exactly these files.
func (r *replica) wantPulled(want ...string) {
	r.t.Helper()
	if failure := r.pull(); failure != "" {
		r.t.Fatalf("the run failed: %s", failure)
	}
	r.wantNews(want...)
	if got := r.status().LastFiles; got != int64(len(want)) {
		r.t.Errorf("the status counts %d files, want %d", got, len(want))
	}
}

// wantFailure is wantPulled for a run whose error must hold part.
func (r *replica) wantFailure(part string, want ...string) {
	r.t.Helper()
	if failure := r.pull(); !strings.Contains(failure, part) {
		r.t.Fatalf("the run's error is %q, want one with %q", failure, part)
	}
	r.wantNews(want...)
}

// write makes files from "path=content", and returns its arguments.
func write(t *testing.T, dir string, files ...string) []string {
	t.Helper()
	for _, file := range files {
		name, content, _ := strings.Cut(file, "=")
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
	}
	return files
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
