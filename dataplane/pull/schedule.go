package pull

import (
	"context"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/deltagate/deltagate/dataplane/catalog"
)

const (
	// pollInterval bounds how late a replica learns what another has done.
	pollInterval = time.Second
	tidyInterval = time.Hour
	// keepUnused lets a source that is removed by mistake come back without duplicates.
	keepUnused = 30 * 24 * time.Hour
)

// Run starts each pull when it is due, and returns once ctx and all runs have ended.
func (s *Service) Run(ctx context.Context) {
	var workers sync.WaitGroup
	defer workers.Wait()
	workers.Go(func() {
		for sleep(ctx, tidyInterval) == nil {
			if err := s.tidy(ctx, time.Now().Add(-keepUnused)); err != nil && ctx.Err() == nil {
				s.log.Warn("could not remove the state of former pulls", "error", err)
			}
		}
	})
	trouble := rate.Sometimes{Interval: time.Minute}
	report := func(err error) {
		if err != nil && ctx.Err() == nil {
			trouble.Do(func() { s.log.Error("pulls cannot start", "error", err) })
		}
	}
	for ctx.Err() == nil {
		wait := pollInterval
		if s.stopOutdated() > 0 {
			states, err := s.store.Catalog.Pulls(ctx)
			if report(err); err == nil {
				wait = s.startDue(ctx, states, &workers, report)
			}
		}
		select {
		case <-ctx.Done():
		case <-s.changed:
		case <-time.After(wait):
		}
	}
}

// stopOutdated cancels the runs that may not go on, and counts the pulls.
func (s *Service) stopOutdated() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	for name, r := range s.running {
		if p := s.plans[name]; p == nil || !s.mayRun(p) || !p.fetchesLike(r.plan) {
			r.cancel()
		}
	}
	return len(s.plans)
}

// startDue returns how long there is nothing to start. The states and the
// replica's clock are only hints: a run's claim decides.
func (s *Service) startDue(ctx context.Context, states map[catalog.PullID]catalog.Pull, workers *sync.WaitGroup, report func(error)) time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	now, wait := time.Now(), pollInterval
	for name, p := range s.plans {
		stored := states[p.id]
		if gauge := s.failing.WithLabelValues(name); p.lastError(&stored) != "" {
			gauge.Set(1)
		} else {
			gauge.Set(0)
		}
		if s.running[name] != nil || s.leased(&stored, now) || !s.mayRun(p) {
			continue
		}
		state := stored
		if p.update(&state, now, p.triggered.Load()); state == stored && due(&state).After(now) {
			p.triggered.Store(true)
			wait = min(wait, due(&state).Sub(now))
			continue
		}
		runCtx, cancel := context.WithCancel(ctx)
		r := &run{Service: s, plan: p, cancel: cancel}
		s.running[name] = r
		workers.Go(func() {
			defer cancel()
			ran, err := r.take(runCtx)
			report(err)
			s.mu.Lock()
			defer s.mu.Unlock()
			// Otherwise a claim that keeps failing would be tried without a pause.
			if delete(s.running, name); ran && err == nil {
				s.changed.Send()
			}
		})
	}
	return wait
}

// tidy marks the configured pulls as used, and drops those that have not been since the given time.
func (s *Service) tidy(ctx context.Context, unusedSince time.Time) error {
	for _, p := range s.currentPlans() {
		if err := s.change(p, func(*catalog.Pull, time.Time) {}); err != nil {
			return err
		}
	}
	states, err := s.store.Catalog.Pulls(ctx)
	for id, state := range states {
		for more := state.Used.Before(unusedSince); more && err == nil && ctx.Err() == nil; {
			err = s.store.Update(func(tx *catalog.Tx) (err error) {
				more, err = tx.DropPull(id, unusedSince)
				return err
			})
		}
	}
	return err
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err()
}
