package delivery_test

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/deltagate/deltagate/bundle"
	"github.com/deltagate/deltagate/dataplane/delivery"
	"github.com/deltagate/deltagate/dataplane/deltafile"
	"github.com/deltagate/deltagate/dataplane/store"
)

// gate holds the requests for files of a prefix until it is opened.
type gate struct {
	prefix string
	held   atomic.Int64
	open   chan struct{}
}

func newGate(prefix string) *gate { return &gate{prefix: prefix, open: make(chan struct{})} }

func (g *gate) answer(_ http.ResponseWriter, r *http.Request, name string) bool {
	if !strings.HasPrefix(name, g.prefix) {
		return false
	}
	g.held.Add(1)
	select {
	case <-g.open:
		return false
	case <-r.Context().Done():
		return true
	}
}

func (r *rig) awaitHeld(g *gate, count int64) {
	r.t.Helper()
	r.until("the requests are held", 0, func() bool { return g.held.Load() == count })
}

func TestASlowFileHoldsOnlyItsOwnSlot(t *testing.T) {
	eachFormat(t, func(t *testing.T, r *rig, format bundle.Format) {
		g := newGate("slow")
		r.start("s", newReceiver(t, g.answer).sink(format))
		slow := r.add("s", "slow")
		r.awaitHeld(g, 1)
		r.await(deltafile.Complete, 0, r.add("s", numbered("f", 100)...)...)
		close(g.open)
		r.await(deltafile.Complete, 0, slow...)
	})
}

func TestAChangeTakesEffectAndRepeatsNothing(t *testing.T) {
	r := newRig(t)
	g := newGate("")
	v := newReceiver(t, g.answer)
	courier := r.start("s", v.sink(raw))
	files := r.add("s", numbered("f", 20)...)
	r.awaitHeld(g, 4)
	wider := v.sink(raw, func(spec *bundle.DataSink) { spec.Concurrency = 6 })
	courier.Change(wider)
	r.awaitHeld(g, 4+6)

	paused := wider
	paused.Paused = true
	courier.Change(paused)
	close(g.open)
	r.await(deltafile.Complete, time.Second, files[:10]...)
	if trouble := r.Trouble("s"); !trouble.Paused || v.requests.Load() != 10 {
		t.Errorf("after %d requests the trouble is %+v", v.requests.Load(), trouble)
	}
	r.cancel(files[19])
	courier.Change(wider)
	r.await(deltafile.Complete, 0, files[:19]...)
	v.wantOnce(t, files[:19]...)
}

func TestFilesThatHangAtAnOldAddressGoToTheNewOne(t *testing.T) {
	r := newRig(t)
	g, moved := newGate(""), newReceiver(t, nil)
	courier := r.start("s", newReceiver(t, g.answer).sink(raw, func(spec *bundle.DataSink) { spec.HTTP.Timeout = time.Hour }))
	files := r.add("s", numbered("f", 10)...)
	r.awaitHeld(g, 4)
	courier.Change(moved.sink(raw))
	r.await(deltafile.Complete, 0, files...)
	moved.wantOnce(t, files...)
}

// deleted is a destination whose files are all deleted just before it reads them.
type deleted struct {
	r    *rig
	read chan error
}

func (deleted) Close() {}

func (d deleted) Send(ctx context.Context, files []delivery.File) ([]error, error) {
	_, err := d.r.store.Carry(ctx, store.Order{Action: deltafile.Delete, Filter: deltafile.Filter{DIDs: []uuid.UUID{files[0].File.DID}}})
	if err = cmp.Or(err, d.r.store.Compact(ctx, time.Now().Add(time.Hour))); err == nil {
		_, err = io.Copy(io.Discard, files[0].Content)
	}
	d.read <- err
	return nil, err
}

func TestAFileThatIsDeletedOnItsWayIsDroppedQuietly(t *testing.T) {
	r := newRig(t)
	d := deleted{r, make(chan error, 10)}
	r.add("s", strings.Repeat("x", 2<<20))
	r.start("s", delivery.Sink{Destination: d, Concurrency: 1})
	if err := <-d.read; !errors.Is(err, deltafile.NotFound) {
		t.Fatalf("reading gives %v", err)
	}
	r.until("the task is let go", 0, func() bool { return r.Memory() == 0 })
	if r.Trouble("s") != nil || r.log.String() != "" {
		t.Errorf("the trouble is %v, and the log %q", r.Trouble("s"), r.log)
	}
}

func TestSinksThatHangHoldBoundedMemoryAndStopNoOther(t *testing.T) {
	r := newRig(t)
	g := newGate("")
	v := newReceiver(t, g.answer)
	defer close(g.open)
	for _, name := range numbered("hanging", 8) {
		r.add(name, numbered("f", 256)...)
		r.start(name, v.sink(raw, func(spec *bundle.DataSink) { spec.Concurrency = 256 }))
	}
	r.until("the shared memory is used up", 0, func() bool { return r.Memory() > 79<<20 })
	r.start("healthy", newReceiver(t, nil).sink(raw))
	r.await(deltafile.Complete, 0, r.add("healthy", numbered("f", 100)...)...)
	if r.Memory() > (80+9*3)<<20 {
		t.Errorf("the couriers hold %d MiB", r.Memory()>>20)
	}
}
