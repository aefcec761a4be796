// Package pull runs the data sources that fetch their files: from a URL, a
// bucket, a directory or a hook. A run's progress commits with its files, and
// only while the run holds the pull's lease.
package pull

import (
	"cmp"
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/deltagate/deltagate/api"
	"github.com/deltagate/deltagate/bundle"
	"github.com/deltagate/deltagate/dataplane/budget"
	"github.com/deltagate/deltagate/dataplane/catalog"
	"github.com/deltagate/deltagate/dataplane/deltafile"
	"github.com/deltagate/deltagate/dataplane/ingest"
	"github.com/deltagate/deltagate/dataplane/store"
	"github.com/deltagate/deltagate/dataplane/wake"
)

// Service is safe for concurrent use.
type Service struct {
	store   *store.Store
	ingest  *ingest.Service
	memory  *budget.Budget
	log     *slog.Logger
	failing *prometheus.GaugeVec
	// lease is how long a replica that has vanished keeps its turn.
	lease time.Duration
	// objectsPerPage is the most that S3 lists at once.
	objectsPerPage int
	// objectRest is how old an object must be before it is deleted.
	objectRest time.Duration
	changed    wake.Signal
	// active counts the runs, which share the memory for reading ahead.
	active atomic.Int64

	mu sync.Mutex
	// plans is replaced, never changed.
	plans   map[string]*plan
	running map[string]*run
}

// New returns a service with no pulls yet.
func New(files *store.Store, intake *ingest.Service, memory *budget.Budget, registry prometheus.Registerer, log *slog.Logger) *Service {
	return &Service{
		store: files, ingest: intake, memory: memory, log: log,
		lease: 30 * time.Second, objectsPerPage: 1000, objectRest: 3 * time.Second,
		changed: wake.New(), running: map[string]*run{},
		failing: promauto.With(registry).NewGaugeVec(prometheus.GaugeOpts{
			Name: "deltagate_pull_failing", Help: "Whether the last run of the data source's pull ended with an error.",
		}, []string{"data_source"}),
	}
}

// Configure replaces the pulls. Configure the ingest service first.
func (s *Service) Configure(config *bundle.Bundle) {
	plans := map[string]*plan{}
	for i, source := range config.DataSources {
		if source.Pull != nil {
			p := newPlan(source.Name, source.Pull)
			p.broken = cmp.Or(p.broken, refuseLoop(config, &config.DataSources[i]))
			plans[source.Name] = p
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for name, old := range s.plans {
		if p := plans[name]; p == nil {
			s.failing.DeleteLabelValues(name)
		} else if p.id == old.id {
			p.watch = old.watch
			p.triggered.Store(old.triggered.Load() && p.spec.Trigger == old.spec.Trigger)
		}
	}
	s.plans = plans
	s.changed.Send()
}

func (s *Service) currentPlans() map[string]*plan {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.plans
}

// RunNow has some replica start a run at once, or when the current one ends.
func (s *Service) RunNow(_ context.Context, source string) error {
	p := s.currentPlans()[source]
	switch state, reason := s.ingest.State(source); {
	case state == api.StateMissing:
		return deltafile.NotFound.Errorf("%s", reason)
	case p == nil:
		return deltafile.Invalid.Errorf("the data source %q has no pull", source)
	case p.broken != nil:
		return deltafile.Invalid.Errorf("%w", p.broken)
	case state != api.StateOK:
		return deltafile.Unavailable.Errorf("%s", reason)
	}
	defer s.changed.Send()
	return s.change(p, func(state *catalog.Pull, now time.Time) { state.Requested = now })
}

// change may call edit more than once.
func (s *Service) change(p *plan, edit func(state *catalog.Pull, now time.Time)) error {
	return s.store.Update(func(tx *catalog.Tx) error {
		return tx.ChangePull(p.id, p.source, func(state *catalog.Pull) {
			state.Used = tx.Now
			edit(state, tx.Now)
		})
	})
}

// Status returns the state of each configured pull, by the name of its source.
func (s *Service) Status(ctx context.Context) (map[string]api.PullStatus, error) {
	plans, statuses := s.currentPlans(), map[string]api.PullStatus{}
	if len(plans) == 0 {
		return statuses, nil
	}
	// Read before the states, so that a trigger shows in one or the other.
	triggered := map[string]bool{}
	for name, p := range plans {
		triggered[name] = p.triggered.Load()
	}
	states, err := s.store.Catalog.Pulls(ctx)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now()
	for name, p := range plans {
		state := states[p.id]
		status := api.PullStatus{
			Running: s.leased(&state, now) || state.Holder != 0 && s.running[name] != nil,
			LastRun: api.Time{Time: state.LastRun}, LastFiles: state.LastFiles, LastError: p.lastError(&state),
		}
		if s.mayRun(p) {
			if p.update(&state, now, triggered[name]); state.Requested.IsZero() && status.Running {
				state.NextRun = p.timetable.Next(now)
			}
			status.NextRun.Time = due(&state).UTC()
		}
		statuses[name] = status
	}
	return statuses, nil
}

func (s *Service) mayRun(p *plan) bool {
	state, _ := s.ingest.State(p.source)
	return state == api.StateOK && p.broken == nil
}

// leased reports whether a run may be under way on some replica. An embedded
// store has one process, so a lease there is only what a crash has left.
func (s *Service) leased(state *catalog.Pull, now time.Time) bool {
	return s.store.Catalog.Shared() && state.Holder != 0 && state.Lease.After(now)
}
