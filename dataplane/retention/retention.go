// Package retention removes what has reached its age, and gives the space of
// all that was deleted back.
package retention

import (
	"cmp"
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/deltagate/deltagate/bundle"
	"github.com/deltagate/deltagate/dataplane/catalog"
	"github.com/deltagate/deltagate/dataplane/store"
	"github.com/deltagate/deltagate/dataplane/wake"
)

// A pass that costs much, as with many sources, is followed by a longer rest. With the
// store's wait before it rewrites a pack, space still comes back within a minute.
const shortRest, longRest = 5 * time.Second, 15 * time.Second

// Service is safe for concurrent use.
type Service struct {
	store  *store.Store
	log    *slog.Logger
	config atomic.Pointer[configuration]
	// expire and compact each start a pass now.
	expire, compact wake.Signal
}

// configuration is a bundle, and a context that ends when another replaces it.
type configuration struct {
	*bundle.Bundle
	current context.Context
	replace context.CancelFunc
}

// New returns a service that must be configured before it runs.
func New(files *store.Store, log *slog.Logger) *Service {
	return &Service{store: files, log: log, expire: wake.New(), compact: wake.New()}
}

// Configure replaces the ages and starts a pass. It records each source's own, so that removing
// a source, or a manifest that cannot be read, never leaves its files to a shorter default.
func (s *Service) Configure(ctx context.Context, config *bundle.Bundle) error {
	next := &configuration{Bundle: config}
	next.current, next.replace = context.WithCancel(context.Background())
	if last := s.config.Swap(next); last != nil {
		last.replace()
	}
	defer s.expire.Send()
	_, err := s.remember(ctx, config)
	return err
}

func (s *Service) remember(ctx context.Context, config *bundle.Bundle) (map[string]catalog.Retention, error) {
	known, err := s.store.Catalog.Retentions(ctx)
	if err != nil {
		return nil, err
	}
	for _, source := range config.DataSources {
		own := ages(source.Retention)
		if stored, found := known[source.Name]; stored == own || !found && own == ages(bundle.Retention{}) {
			continue
		}
		known[source.Name] = own
		if err := s.store.Update(func(tx *catalog.Tx) error { return tx.SetRetention(source.Name, own) }); err != nil {
			return nil, err
		}
	}
	return known, nil
}

func ages(retention bundle.Retention) catalog.Retention {
	age := func(age *time.Duration) time.Duration {
		return cmp.Or(age, new(catalog.Unset)).Truncate(time.Microsecond)
	}
	return catalog.Retention{Content: age(retention.Content), Records: age(retention.Records)}
}

// Hurry starts compaction now.
func (s *Service) Hurry() { s.compact.Send() }

// Run expires and compacts until ctx ends.
func (s *Service) Run(ctx context.Context) {
	// Apart, so that space comes back while a long expiry is still under way.
	var expiring sync.WaitGroup
	defer expiring.Wait()
	expiring.Go(func() { s.repeat(ctx, "could not apply retention", s.expire, s.Expire) })
	s.repeat(ctx, "could not free the space of deleted files", s.compact, s.store.Compact)
}

func (s *Service) repeat(ctx context.Context, failure string, hurry <-chan struct{}, work func(context.Context, time.Time) error) {
	lasting := rate.Sometimes{Interval: 10 * time.Minute}
	for rest := shortRest; ; {
		select {
		case <-ctx.Done():
			return
		case <-hurry:
		case <-time.After(rest):
		}
		start := time.Now()
		now, err := s.store.Catalog.Now(ctx)
		if err == nil {
			err = work(ctx, now)
		}
		if rest = min(max(10*time.Since(start), shortRest), longRest); err != nil && ctx.Err() == nil {
			lasting.Do(func() { s.log.Error(failure, "error", err) })
		}
	}
}

// Expire removes all that has reached its age by now.
func (s *Service) Expire(ctx context.Context, now time.Time) error {
	config := s.config.Load()
	// Whoever takes back a wrong age stops the pass.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(config.current, cancel)()
	known, err := s.remember(ctx, config.Bundle)
	standard := ages(cmp.Or(config.DataPlane, &bundle.DataPlane{}).Retention)
	for source, own := range known {
		for _, e := range expiries(source, effective(own, standard), now) {
			err = cmp.Or(err, s.store.Expire(ctx, e, now))
		}
	}
	if config.current.Err() != nil {
		return nil
	}
	return err
}

// effective fills in the default. Content goes with its record, so a default
// for records must not cut short a source's own age for content.
func effective(own, standard catalog.Retention) catalog.Retention {
	if own.Records == catalog.Unset && standard.Records != catalog.Unset {
		own.Records = max(standard.Records, own.Content)
	}
	if own.Content == catalog.Unset {
		own.Content = standard.Content
	}
	return own
}

func expiries(source string, ages catalog.Retention, now time.Time) (due []catalog.Expiry) {
	limited := func(age time.Duration) bool {
		return age != catalog.Unset && age < bundle.Forever.Truncate(time.Microsecond)
	}
	if limited(ages.Records) {
		due = append(due, catalog.Expiry{Rule: catalog.Records, DataSource: source, Before: now.Add(-ages.Records)})
	}
	if limited(ages.Content) && (due == nil || ages.Content < ages.Records) {
		due = append(due, catalog.Expiry{Rule: catalog.Content, DataSource: source, Before: now.Add(-ages.Content)})
	}
	return due
}
