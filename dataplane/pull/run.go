package pull

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/deltagate/deltagate/dataplane/catalog"
	"github.com/deltagate/deltagate/dataplane/deltafile"
	"github.com/deltagate/deltagate/dataplane/ingest"
)

const (
	// originKey is the metadata key that says where a pulled file came from.
	originKey = "pulledFrom"
	// retrySoon follows trouble of our own, which should not cost a daily pull its day.
	retrySoon = 10 * time.Second
	// fullRest times the length of a run that filled the store passes before its
	// retry. A reply that can never fit would otherwise keep senders out all day.
	fullRest = 100
	maxError = 4 << 10
)

// run is one turn of one pull.
type run struct {
	*Service
	*plan
	cancel context.CancelFunc

	holder int64
	began  time.Time
	// progress is the pull's, as last committed.
	progress string
	files    atomic.Int64
}

// take runs the pull if it is due and no replica is running it.
func (r *run) take(ctx context.Context) (ran bool, err error) {
	if ours, err := r.claim(); !ours || err != nil {
		return false, err
	}
	r.active.Add(1)
	defer r.active.Add(-1)
	var renewer sync.WaitGroup
	if r.store.Catalog.Shared() {
		renewer.Go(func() { r.renew(ctx) })
	}
	err = r.fetch(ctx)
	interrupted := err != nil && (ctx.Err() != nil || !r.mayRun(r.plan))
	r.cancel()
	renewer.Wait()
	return true, r.finish(err, interrupted)
}

func (r *run) fetch(ctx context.Context) error {
	switch {
	case r.spec.HTTP != nil:
		return r.fetchURL(ctx)
	case r.spec.Hook != nil:
		return r.callHook(ctx)
	case r.spec.S3 != nil:
		return r.fetchBucket(ctx)
	case r.spec.Directory != nil:
		return r.fetchDirectory(ctx)
	}
	return errors.New("the pull has none of http, hook, s3 and directory")
}

// claim leaves the pull due, so that a run which dies is made up for.
func (r *run) claim() (ours bool, err error) {
	r.holder = rand.Int64() | 1
	err = r.change(r.plan, func(state *catalog.Pull, now time.Time) {
		r.update(state, now, r.triggered.Load())
		if ours = !due(state).After(now) && !r.leased(state, now); ours {
			state.NextRun, state.Requested = due(state), time.Time{}
			state.Holder, state.Lease = r.holder, now.Add(r.lease)
			r.began, r.progress = now, state.Progress
		}
	})
	if err == nil {
		r.triggered.Store(true)
	}
	return ours, err
}

// renew keeps the lease. If it cannot, it stops the run before another may start.
func (r *run) renew(ctx context.Context) {
	const steps = 6
	safe := r.lease * (steps - 1) / steps
	expiry := time.AfterFunc(safe, r.cancel)
	defer expiry.Stop()
	for sleep(ctx, r.lease/steps) == nil {
		asked := time.Now()
		if err := r.store.Update(r.hold); err == nil {
			expiry.Reset(safe - time.Since(asked))
		} else if errors.Is(err, catalog.ErrTurnLost) {
			r.cancel()
		}
	}
}

func (r *run) hold(tx *catalog.Tx) error { return tx.HoldPull(r.id, r.holder, tx.Now.Add(r.lease)) }

// fenced returns change, made to fail unless the turn is still this run's.
func (r *run) fenced(change func(*catalog.Tx) error) func(*catalog.Tx) error {
	return func(tx *catalog.Tx) error {
		if err := r.hold(tx); err != nil {
			return err
		}
		return change(tx)
	}
}

func (r *run) newBatch(ctx context.Context) *ingest.Batch {
	return r.ingest.NewBatch(ctx, r.source, r.memory)
}

func (r *run) commit(batch *ingest.Batch, change func(*catalog.Tx) error) error {
	err := batch.Commit(r.fenced(change))
	if err == nil {
		r.files.Add(int64(batch.Len()))
	}
	return err
}

// commitProgress stores files with the progress after them. The last commit
// of a run also moves the schedule on, or a crash would repeat a hook that has no cursor.
func (r *run) commitProgress(batch *ingest.Batch, progress string, last bool) error {
	if batch.Len() == 0 && progress == r.progress {
		return nil
	}
	err := r.commit(batch, func(tx *catalog.Tx) error {
		return tx.ChangePull(r.id, r.source, func(state *catalog.Pull) {
			if state.Progress = progress; last {
				r.advance(state, r.began, tx.Now)
				state.LastFiles, state.LastError = r.files.Load()+int64(batch.Len()), ""
			}
		})
	})
	if err == nil {
		r.progress = progress
	}
	return err
}

// awaitRate waits until the rate limit admits a file of this size.
func (r *run) awaitRate(ctx context.Context, size int64) error {
	for {
		wait := r.ingest.Allowance(r.source, size).Wait
		if wait == 0 {
			return ctx.Err()
		}
		// The limit may be raised meanwhile.
		if err := sleep(ctx, min(wait, pollInterval)); err != nil {
			return err
		}
	}
}

// finish gives up the turn. An interrupted run stays due, and reports nothing.
func (r *run) finish(outcome error, interrupted bool) error {
	var text string
	if outcome != nil {
		text = deltafile.Public(outcome)
		text = deltafile.Storable(text[:min(len(text), maxError)])
	}
	passing := errors.Is(outcome, deltafile.Unavailable) || errors.Is(outcome, deltafile.Full)
	var changed bool
	err := r.change(r.plan, func(state *catalog.Pull, now time.Time) {
		if state.Holder != r.holder {
			return
		}
		if state.Holder, state.Lease = 0, (time.Time{}); interrupted {
			return
		}
		pause := retrySoon
		if errors.Is(outcome, deltafile.Full) {
			pause = max(pause, fullRest*now.Sub(r.began))
		}
		if r.advance(state, r.began, now); passing && state.NextRun.Sub(now) > pause {
			state.NextRun = now.Add(pause)
		}
		changed = state.LastError != text
		state.LastFiles, state.LastError = r.files.Load(), text
	})
	if changed && outcome != nil {
		r.log.Error("a pull failed", "data_source", r.source, "error", outcome)
	}
	return err
}
