package server

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"path/filepath"
	"slices"
	"sync/atomic"

	"github.com/deltagate/deltagate/bundle"
	"github.com/deltagate/deltagate/dataplane/delivery"
	"github.com/deltagate/deltagate/dataplane/deltafile"
	"github.com/deltagate/deltagate/dataplane/egresssink"
)

// OfferedSink is the EgressSink whose DeltaFi endpoints are on the SinkListener.
const OfferedSink = "egress-sink"

// sinks keeps a delivery running for each configured sink.
type sinks struct {
	options     Options
	delivery    *delivery.Service
	egressSinks map[string]*runningEgressSink
	dataSinks   map[string]*runningDataSink
	offered     atomic.Pointer[localSink]
	// readable is a copy of egressSinks, for requests.
	readable atomic.Pointer[map[string]*runningEgressSink]
}

type runningEgressSink struct {
	spec bundle.EgressSink
	// One of remote and local is nil.
	remote *egresssink.Client
	local  *localSink
	cancel context.CancelFunc
	// wait returns once a cancelled sink has stopped and been closed.
	wait func() error
}

func newSinks(options Options, deliveries *delivery.Service) *sinks {
	return &sinks{options: options, delivery: deliveries, egressSinks: map[string]*runningEgressSink{}, dataSinks: map[string]*runningDataSink{}}
}

func (s *sinks) configure(config *bundle.Bundle) error {
	specs := config.EgressSinks
	var stopping []*runningEgressSink
	for name, r := range s.egressSinks {
		if !slices.ContainsFunc(specs, func(spec bundle.EgressSink) bool {
			return spec.Name == name && spec.URL == r.spec.URL && spec.Token == r.spec.Token
		}) {
			s.offered.CompareAndSwap(r.local, nil)
			r.cancel()
			stopping = append(stopping, r)
			delete(s.egressSinks, name)
		}
	}
	s.configureDataSinks(config.DataSinks)
	var err error
	for _, r := range stopping {
		err = errors.Join(err, r.wait())
	}
	for _, spec := range specs {
		r := s.egressSinks[spec.Name]
		if r == nil {
			r = s.start(spec)
			s.egressSinks[spec.Name] = r
		}
		if r.local == nil {
			continue
		}
		if err := r.local.adjust(spec); err != nil {
			s.options.Log.Error("a sink is down; its files wait", "sink", spec.Ref().String(), "error", err)
		}
	}
	s.readable.Store(new(maps.Clone(s.egressSinks)))
	return err
}

// browser returns the reader of the EgressSink name. It is safe for concurrent use.
func (s *sinks) browser(name string) (egresssink.Browser, error) {
	var r *runningEgressSink
	if readable := s.readable.Load(); readable != nil {
		r = (*readable)[name]
	}
	if r == nil {
		return nil, deltafile.NotFound.Errorf("no EgressSink is named %.100q", name)
	}
	if r.local == nil {
		return r.remote, nil
	}
	sink, err := r.local.open()
	if err != nil {
		return nil, egresssink.Away(err)
	}
	return sink, nil
}

func (s *sinks) start(spec bundle.EgressSink) *runningEgressSink {
	ctx, cancel := context.WithCancel(context.Background())
	r := &runningEgressSink{spec: spec, cancel: cancel}
	name := spec.Ref().String()
	if spec.URL != "" {
		client := egresssink.NewClient(spec.URL, spec.Token)
		r.remote = client
		wait := s.delivery.Start(ctx, name, delivery.ToEgressSink(client)).Wait
		r.wait = func() error {
			wait()
			client.Close()
			return nil
		}
		return r
	}
	r.local = &localSink{options: egresssink.Options{
		Dir: filepath.Join(s.options.DataDir, spec.Name), DropMetadata: spec.DropMetadata,
		Log: s.options.Log.With("sink", name), Tap: s.options.Tap,
	}}
	if spec.Name == OfferedSink {
		s.offered.Store(r.local)
	}
	wait := s.delivery.Start(ctx, name, delivery.ToEgressSink(r.local)).Wait
	r.wait = func() error {
		wait()
		return r.local.close()
	}
	return r
}

// ServeHTTP serves DeltaFi's endpoints of the OfferedSink.
func (s *sinks) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	err := errors.New("this server runs no EgressSink named " + OfferedSink)
	if local := s.offered.Load(); local != nil {
		if _, err = local.open(); err == nil {
			local.handler.ServeHTTP(w, r)
			return
		}
	}
	w.Header().Set("Retry-After", "5")
	http.Error(w, err.Error(), http.StatusServiceUnavailable)
}
