package server

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/deltagate/deltagate/bundle"
	"github.com/deltagate/deltagate/dataplane/delivery"
)

// sinks keeps a delivery running for each configured sink.
type sinks struct {
	options   Options
	delivery  *delivery.Service
	dataSinks map[string]*runningDataSink
	// egressSinks is replaced, never changed, since requests read it.
	egressSinks atomic.Pointer[map[string]*runningEgressSink]
	// locals outlive their configuration, since a directory can be open only once.
	locals map[string]*localSink
	// stopping has a channel for each removed sink, closed when its courier has ended.
	stopping map[bundle.SinkRef]chan struct{}
}

// running is the delivery to one sink.
type running struct {
	ref     bundle.SinkRef
	courier *delivery.Courier
	cancel  context.CancelFunc
	// release, if there is one, lets go of the sink once the courier has ended.
	release func() error
}

func newSinks(options Options, deliveries *delivery.Service) *sinks {
	s := &sinks{options: options, delivery: deliveries, locals: map[string]*localSink{}, stopping: map[bundle.SinkRef]chan struct{}{}}
	s.egressSinks.Store(&map[string]*runningEgressSink{})
	return s
}

func (s *sinks) configure(config *bundle.Bundle) {
	s.configureDataSinks(config.DataSinks)
	s.configureEgressSinks(config.EgressSinks)
}

// start waits only if the sink was removed just before, for the few seconds
// that a courier gives its last calls.
func (s *sinks) start(ref bundle.SinkRef, sink delivery.Sink, release func() error) running {
	if stopped := s.stopping[ref]; stopped != nil {
		<-stopped
		delete(s.stopping, ref)
	}
	ctx, cancel := context.WithCancel(context.Background())
	return running{ref: ref, courier: s.delivery.Start(ctx, ref.String(), sink), cancel: cancel, release: release}
}

// remove ends a delivery in the background, so that no reload waits for a slow destination.
func (s *sinks) remove(r running) {
	r.cancel()
	stopped := make(chan struct{})
	s.stopping[r.ref] = stopped
	go func() {
		defer close(stopped)
		if err := r.wait(); err != nil {
			s.options.Log.Error("cannot close a removed sink", "sink", r.ref.String(), "error", err)
		}
	}()
}

func (r running) wait() error {
	if r.courier.Wait(); r.release == nil {
		return nil
	}
	return r.release()
}

// close ends all deliveries side by side, and waits for them.
func (s *sinks) close() (err error) {
	var all []running
	for _, r := range s.dataSinks {
		all = append(all, r.running)
	}
	for _, r := range *s.egressSinks.Swap(&map[string]*runningEgressSink{}) {
		all = append(all, r.running)
	}
	for _, r := range all {
		r.cancel()
	}
	for _, r := range all {
		err = errors.Join(err, r.wait())
	}
	for _, stopped := range s.stopping {
		<-stopped
	}
	return err
}
