package status

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/deltagate/deltagate/api"
	"github.com/deltagate/deltagate/bundle"
	"github.com/deltagate/deltagate/dataplane/disk"
	"github.com/deltagate/deltagate/dataplane/egresssink"
	"github.com/deltagate/deltagate/dataplane/wake"
)

const (
	measureEvery    = 5 * time.Second
	measurePatience = 3 * time.Second
)

// volumes measures the EgressSinks in the background, so that no status waits for one that hangs.
type volumes struct {
	browser func(sink string) (egresssink.Browser, error)
	sinks   atomic.Pointer[[]bundle.EgressSink]
	changed wake.Signal
	spaces  sync.Map // a sink's name to its *api.Space
}

func (v *volumes) configure(sinks []bundle.EgressSink) {
	v.sinks.Store(&sinks)
	v.changed.Send()
}

func (v *volumes) of(sink string) *api.Space {
	stored, _ := v.spaces.Load(sink)
	space, _ := stored.(*api.Space)
	return space
}

func (v *volumes) run(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-v.changed:
		case <-time.After(measureEvery):
		}
		if sinks := v.sinks.Load(); sinks != nil {
			v.measureAll(ctx, *sinks)
		}
	}
}

func (v *volumes) measureAll(ctx context.Context, sinks []bundle.EgressSink) {
	ctx, cancel := context.WithTimeout(ctx, measurePatience)
	defer cancel()
	var measuring sync.WaitGroup
	for _, sink := range sinks {
		measuring.Go(func() { v.spaces.Store(sink.Name, viewSpace(v.measure(ctx, sink.Name))) })
	}
	measuring.Wait()
}

func (v *volumes) measure(ctx context.Context, sink string) (disk.Space, error) {
	browser, err := v.browser(sink)
	if err != nil {
		return disk.Space{}, err
	}
	return browser.Space(ctx)
}

func viewSpace(space disk.Space, err error) *api.Space {
	if err != nil {
		return nil
	}
	free := max(space.Free-space.Reserve(), 0)
	return &api.Space{TotalBytes: space.Total, FreeBytes: free, Low: free < space.Total/10}
}
