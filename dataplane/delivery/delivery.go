// Package delivery carries files from the outbox to their sinks, at least once.
// Each sink has a courier of its own, so that a dead or slow one delays no other.
package delivery

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/deltagate/deltagate/dataplane/egresssink"
	"github.com/deltagate/deltagate/dataplane/store"
)

// Destination takes batches of files, under the contract of egresssink.Sink.Deliver.
type Destination interface {
	Deliver(ctx context.Context, files []egresssink.File) (results []error, err error)
}

// Trouble says why all files for a sink are waiting.
type Trouble struct {
	Cause string
	// NextAttempt is zero when nothing will be tried until the configuration changes.
	NextAttempt time.Time
}

// Service is safe for concurrent use.
type Service struct {
	store   *store.Store
	log     *slog.Logger
	metrics *metrics

	mu       sync.Mutex
	couriers map[string]*courier
}

// New returns a service that serves no sink yet.
func New(files *store.Store, registry prometheus.Registerer, log *slog.Logger) *Service {
	s := &Service{store: files, log: log, couriers: map[string]*courier{}}
	s.metrics = newMetrics(registry)
	return s
}

// Start delivers the files for sink to destination until ctx ends. wait returns
// when the last attempt is over; only then may the sink be started again.
func (s *Service) Start(ctx context.Context, sink string, destination Destination) (wait func()) {
	c := &courier{
		sink: sink, destination: destination, store: s.store,
		log: s.log.With("sink", sink), meters: s.metrics.of(sink), hurry: make(chan struct{}, 1),
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.couriers[sink] = c

	var running sync.WaitGroup
	running.Go(func() {
		c.run(ctx)
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.couriers, sink)
		s.metrics.up.DeleteLabelValues(label(sink))
	})
	return running.Wait
}

// Hurry has every courier look through its outbox now, even one that is resting.
func (s *Service) Hurry() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range s.couriers {
		select {
		case c.hurry <- struct{}{}:
		default:
		}
	}
}

// Trouble returns why files for sink are waiting, or nil if it is taking them.
func (s *Service) Trouble(sink string) *Trouble {
	s.mu.Lock()
	defer s.mu.Unlock()
	if c := s.couriers[sink]; c != nil {
		return c.trouble.Load()
	}
	return &Trouble{Cause: sink + " does not exist; its files wait until it does"}
}
