// Package status tells how files are flowing: rates, backlogs, errors and free
// space, for people, for metrics and for the operator.
package status

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/deltagate/deltagate/bundle"
	"github.com/deltagate/deltagate/dataplane/delivery"
	"github.com/deltagate/deltagate/dataplane/deltafile"
	"github.com/deltagate/deltagate/dataplane/disk"
	"github.com/deltagate/deltagate/dataplane/egresssink"
	"github.com/deltagate/deltagate/dataplane/ingest"
	"github.com/deltagate/deltagate/dataplane/pull"
	"github.com/deltagate/deltagate/dataplane/store"
	"github.com/deltagate/deltagate/dataplane/wake"
)

const (
	// errorsEvery is how soon maxErrors takes effect.
	errorsEvery = time.Second
	// idleEvery finds a backlog that has grown while nobody asked.
	idleEvery  = 10 * time.Second
	flushEvery = 5 * time.Second
)

// Parts are what a status is gathered from.
type Parts struct {
	Store    *store.Store
	Ingest   *ingest.Service
	Delivery *delivery.Service
	Pulls    *pull.Service
	// StoreSpace is nil for a shared store.
	StoreSpace func() (disk.Space, error)
	Browser    func(sink string) (egresssink.Browser, error)
	Log        *slog.Logger
}

// Service is safe for concurrent use.
type Service struct {
	parts           Parts
	config          atomic.Pointer[bundle.Bundle]
	backlog, errors paced[census]
	volumes         volumes
	// applied is the count of errors that ingress has. Only Run uses it.
	applied *counted[census]
}

// New returns a service that knows no source or sink yet.
func New(parts Parts) *Service {
	s := &Service{parts: parts, volumes: volumes{browser: parts.Browser, changed: wake.New()}}
	s.backlog.count, s.errors.count = takeCensus(parts.Store.Catalog.CountBacklog), takeCensus(parts.Store.Catalog.CountErrors)
	s.config.Store(&bundle.Bundle{})
	return s
}

// Configure replaces the sources and sinks.
func (s *Service) Configure(config *bundle.Bundle) {
	s.config.Store(config)
	s.volumes.configure(config.EgressSinks)
}

// Outdate has the next status show what an action has done, however long counting takes.
func (s *Service) Outdate(action deltafile.Action) {
	if s.errors.outdate(); action != deltafile.Acknowledge {
		s.backlog.outdate()
	}
}

// Run keeps the counts fresh, and tells ingress of errors, until ctx ends.
func (s *Service) Run(ctx context.Context) {
	var running sync.WaitGroup
	defer running.Wait()
	running.Go(func() { s.volumes.run(ctx) })
	running.Go(func() { s.repeat(ctx, flushEvery, s.parts.Store.FlushActivity) })
	running.Go(func() {
		s.repeat(ctx, time.Second, func() error {
			_, err := s.backlog.refresh(ctx, idleEvery)
			return err
		})
	})
	s.repeat(ctx, errorsEvery/4, func() error { return s.applyErrors(ctx) })
}

// applyErrors tells ingress how many errors each source has.
func (s *Service) applyErrors(ctx context.Context) error {
	every := idleEvery
	for _, source := range s.config.Load().DataSources {
		if source.MaxErrors > 0 {
			every = errorsEvery
		}
	}
	errors, err := s.errors.refresh(ctx, every)
	if err == nil && errors != s.applied {
		s.applied = errors
		s.parts.Ingest.SetErrors(errors.value.filesBySource())
	}
	return err
}

// repeat logs only the first failure in a row: an outage is told often enough elsewhere.
func (s *Service) repeat(ctx context.Context, every time.Duration, work func() error) {
	ticker := time.NewTicker(every)
	defer ticker.Stop()
	for failing := false; ; {
		err := work()
		if err != nil && !failing && ctx.Err() == nil {
			s.parts.Log.Warn("could not keep the status current", "error", err)
		}
		failing = err != nil
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
	}
}
