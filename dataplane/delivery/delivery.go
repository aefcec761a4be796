// Package delivery carries files from the outbox to their sinks, at least once.
// Each sink has a courier of its own, so that a dead or slow one delays no other.
package delivery

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/deltagate/deltagate/dataplane/store"
)

// Trouble says why all files for a sink are waiting.
type Trouble struct {
	// Cause has details after its first line.
	Cause  string
	Paused bool
	// NextAttempt is zero when nothing will be tried until the configuration changes.
	NextAttempt time.Time
}

// Service is safe for concurrent use.
type Service struct {
	store   *store.Store
	log     *slog.Logger
	metrics *metrics
	now     func() time.Time
	grace   time.Duration
	// memory is what all couriers hold between them.
	memory atomic.Int64

	mu       sync.Mutex
	couriers map[string]*Courier
}

// New returns a service that serves no sink yet.
func New(files *store.Store, registry prometheus.Registerer, log *slog.Logger) *Service {
	return &Service{store: files, log: log, metrics: newMetrics(registry), now: time.Now, grace: stopGrace, couriers: map[string]*Courier{}}
}

// Start delivers the files for the sink of that name until ctx ends. The name
// may be started again once the courier's Wait has returned.
func (s *Service) Start(ctx context.Context, name string, sink Sink) *Courier {
	c := newCourier(s, name, sink)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.couriers[name] = c
	c.running.Go(func() {
		c.run(ctx)
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.couriers, name)
		c.meters.forgetUp()
	})
	return c
}

// Hurry has every courier look through its outbox now, even one that is resting
// or has been sent a Retry-After.
func (s *Service) Hurry() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range s.couriers {
		c.hurry.Send()
	}
}

// Trouble returns why files for sink are waiting, or nil if it is taking them.
func (s *Service) Trouble(sink string) *Trouble {
	s.mu.Lock()
	c := s.couriers[sink]
	s.mu.Unlock()
	if c == nil {
		return &Trouble{Cause: sink + " does not exist; its files wait until it does"}
	}
	switch wanted := c.wanted.Load(); {
	case wanted.Paused:
		return &Trouble{Cause: sink + " is paused; its files wait", Paused: true}
	case wanted.Broken != nil:
		return &Trouble{Cause: sink + " cannot be used: " + describe(wanted.Broken)}
	}
	return c.trouble.Load()
}
