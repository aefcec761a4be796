package pull

import (
	"errors"
	"net/http"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/deltagate/deltagate/bundle"
	"github.com/deltagate/deltagate/dataplane/budget"
	"github.com/deltagate/deltagate/dataplane/catalog"
	"github.com/deltagate/deltagate/dataplane/deltafile"
)

// A bubble's clock starts at midnight UTC on 1 January 2000.
func elapsed(t time.Time) time.Duration { return t.Sub(time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)) }

func (r *replica) wantRuns(after, last, next time.Duration) {
	r.t.Helper()
	time.Sleep(after)
	synctest.Wait()
	const never = -1
	status := r.status()
	if got, want := [2]time.Duration{max(elapsed(status.LastRun.Time), never), max(elapsed(status.NextRun.Time), never)}, [2]time.Duration{last, next}; got != want {
		r.t.Fatalf("the last and next runs are at %v, want %v", got, want)
	}
}

func TestRunsFollowTheScheduleTheTriggerAndThePause(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const s = time.Second
		r, spec := embedded(t), bundle.Pull{Schedule: "@every 10s", Directory: &bundle.DirectoryPull{Root: t.TempDir()}}
		r.configure(spec)
		r.start()
		r.wantRuns(0, 0, 10*s)
		r.wantRuns(12*s, 10*s, 20*s)

		spec.Schedule, spec.TimeZone = "31 5 * * *", "Asia/Kolkata"
		r.configure(spec)
		r.wantRuns(20*s, 10*s, 60*s)
		must(t, r.RunNow(t.Context(), feed))
		r.wantRuns(s, 32*s, 60*s)
		spec.Trigger = "one"
		r.configure(spec)
		r.wantRuns(s, 33*s, 60*s)
		r.configure(spec)
		r.wantRuns(s, 33*s, 60*s)

		r.configure(spec, func(source *bundle.DataSource) { source.Paused = true })
		r.wantRuns(40*s, 33*s, -1)
		for source, want := range map[string]error{feed: deltafile.Unavailable, "pushed": deltafile.Invalid, "nope": deltafile.NotFound} {
			if err := r.RunNow(t.Context(), source); !errors.Is(err, want) {
				t.Errorf("running %s gives %v", source, err)
			}
		}
		r.configure(spec)
		r.wantRuns(0, 75*s, 24*time.Hour+60*s)
	})
}

func TestARestartKeepsTheScheduleAndMakesUpForADeadRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, spec := embedded(t), bundle.Pull{Schedule: "@every 1m", Trigger: "old", Directory: &bundle.DirectoryPull{Root: t.TempDir()}}
		r.configure(spec)
		r.wantPulled()
		time.Sleep(time.Second)
		r = r.restarted()
		r.configure(spec)
		r.wantRuns(0, 0, time.Minute)

		r.claimed()
		r = r.restarted()
		r.configure(spec)
		r.start()
		r.wantRuns(0, time.Second, time.Minute+time.Second)
	})
}

func TestOwnTroubleIsShownAndRetriedSoon(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, dir := embedded(t), t.TempDir()
		write(t, dir, "a=1")
		r.memory = budget.New(1 << 20)
		senders := r.memory.Share()
		must(t, senders.Grow(1<<20))
		r.configure(bundle.Pull{Directory: &bundle.DirectoryPull{Root: dir}})
		r.start()
		time.Sleep(5 * time.Second)
		if status := r.status(); status.LastError == "" || r.gauge() != 1 {
			t.Errorf("got %+v", status)
		}
		senders.Release()
		time.Sleep(retrySoon)
		if r.wantNews("a=1"); r.gauge() != 0 {
			t.Error("the gauge stays up")
		}
	})
}

func TestARunThatFilledTheStoreIsNotRepeatedAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := embedded(t)
		r.configure(bundle.Pull{Directory: &bundle.DirectoryPull{Root: t.TempDir()}})
		turn := r.claimed()
		time.Sleep(time.Minute)
		must(t, turn.finish(deltafile.Full.Errorf("out of space"), false))
		if wait := time.Until(r.status().NextRun.Time); wait.Round(time.Second) != fullRest*time.Minute {
			t.Errorf("the next run is in %v", wait)
		}
	})
}

func TestAPullWaitsForTheRateLimitAndForMaxErrors(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, dir := embedded(t), t.TempDir()
		write(t, dir, "a=1", "b=2", "c=3", "d=4", "e=5")
		r.configure(bundle.Pull{Directory: &bundle.DirectoryPull{Root: dir}}, func(source *bundle.DataSource) {
			source.RateLimit, source.MaxErrors = &bundle.RateLimit{Files: 2, Per: 20 * time.Second}, 1
		})
		r.start()
		time.Sleep(5 * time.Second)
		r.wantNews("a=1", "b=2")
		time.Sleep(10 * time.Second)
		r.wantNews("c=3")
		r.ingest.SetErrors(map[string]int64{feed: 1})
		time.Sleep(time.Minute)
		r.wantNews()
		r.ingest.SetErrors(nil)
		time.Sleep(5 * time.Second)
		r.wantNews("d=4", "e=5")
	})
}

func TestAReplicaThatLostItsTurnCommitsNothing(t *testing.T) {
	t.Parallel()
	first, dir := shared(t), t.TempDir()
	second, spec := open(t, first.location), bundle.Pull{Directory: &bundle.DirectoryPull{Root: dir, DeleteAfter: true}}
	first.configure(spec)
	second.configure(spec)
	write(t, dir, "a=1")
	frozen := first.claimed()
	if rival, ctx := second.newRun(); !second.status().Running {
		t.Error("the other replica does not see the run")
	} else if ran, err := rival.take(ctx); ran || err != nil {
		t.Fatalf("two runs overlap: %v", err)
	}

	second.edit(func(state *catalog.Pull) { state.Lease = time.Now().Add(-time.Minute) })
	successor := second.claimed()
	if err := frozen.fetch(t.Context()); !errors.Is(err, catalog.ErrTurnLost) {
		t.Fatalf("got %v", err)
	}
	must(t, frozen.finish(catalog.ErrTurnLost, false))
	second.wantNews()
	must(t, successor.fetch(t.Context()))
	second.wantNews("a=1")
}

func TestARunRenewsItsLeaseAndStopsWhenItIsTaken(t *testing.T) {
	t.Parallel()
	var r *replica
	var hungUp atomic.Bool
	lease := func() time.Time {
		states, _ := r.store.Catalog.Pulls(t.Context())
		return states[r.currentPlans()[feed].id].Lease
	}
	endpoint := serve(t, func(_ http.ResponseWriter, request *http.Request) {
		for first := lease(); !lease().After(first) && request.Context().Err() == nil; {
			time.Sleep(20 * time.Millisecond)
		}
		if request.Context().Err() == nil {
			r.edit(func(state *catalog.Pull) { state.Holder++ })
			hungUp.Store(true)
			<-request.Context().Done()
		}
	})
	r = shared(t)
	r.lease = 6 * time.Second
	r.configure(bundle.Pull{Hook: endpoint})
	if failure := r.pull(); failure != "" || !hungUp.Load() {
		t.Errorf("the run ended with %q", failure)
	}
}

func TestOnlyAnotherPlaceStartsAfresh(t *testing.T) {
	onBothStores(t, func(t *testing.T, r *replica) {
		endpoint := serve(t, func(http.ResponseWriter, *http.Request) {})
		address := endpoint.URL
		r.configure(bundle.Pull{HTTP: &bundle.Endpoint{URL: address + "/a"}})
		r.wantPulled("a=")
		r.configure(bundle.Pull{HTTP: &bundle.Endpoint{URL: "http://u:p@" + address[len("http://"):] + "/a", Headers: map[string]string{"Key": "new"}}})
		r.wantPulled()
		r.configure(bundle.Pull{HTTP: &bundle.Endpoint{URL: address + "/a?day=2"}})
		r.wantPulled("a=")

		dir := t.TempDir()
		files := write(t, dir, "b=1")
		r.configure(bundle.Pull{Directory: &bundle.DirectoryPull{Root: dir}})
		r.wantPulled(files...)
		former := r.currentPlans()[feed].id
		r.configure(bundle.Pull{HTTP: &bundle.Endpoint{URL: address + "/a"}})
		must(t, r.tidy(t.Context(), time.Now()))
		r.wantPulled()
		states, err := r.store.Catalog.Pulls(t.Context())
		must(t, err)
		if count, err := r.store.Catalog.CountOriginals(t.Context(), former); len(states) != 1 || count != 0 || err != nil {
			t.Errorf("%d pulls and %d originals are left: %v", len(states), count, err)
		}
	})
}
