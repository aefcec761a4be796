package server

import (
	"maps"
	"net/http"
	"path/filepath"
	"slices"

	"github.com/deltagate/deltagate/bundle"
	"github.com/deltagate/deltagate/dataplane/delivery"
	"github.com/deltagate/deltagate/dataplane/deltafile"
	"github.com/deltagate/deltagate/dataplane/egresssink"
)

// OfferedSink is the EgressSink whose DeltaFi endpoints are on the SinkListener.
const OfferedSink = "egress-sink"

type runningEgressSink struct {
	running
	url, token string
	// One of remote and local is nil.
	remote *egresssink.Client
	local  *localSink
}

func (s *sinks) configureEgressSinks(specs []bundle.EgressSink) {
	sinks := maps.Clone(*s.egressSinks.Load())
	for name, r := range sinks {
		if slices.ContainsFunc(specs, func(spec bundle.EgressSink) bool {
			return spec.Name == name && spec.URL == r.url && spec.Token == r.token
		}) {
			continue
		}
		if r.local != nil {
			r.local.endRetention()
		}
		s.remove(r.running)
		delete(sinks, name)
	}
	for _, spec := range specs {
		r := sinks[spec.Name]
		switch {
		case r == nil && spec.URL != "":
			r = s.startRemote(spec)
		case r == nil:
			r = s.startLocal(spec)
		}
		if sinks[spec.Name] = r; r.local != nil {
			r.local.adjust(spec)
			if _, err := r.local.open(); err != nil {
				s.options.Log.Error("a sink is down; its files wait", "sink", r.ref.String(), "error", err)
			}
		}
	}
	s.egressSinks.Store(&sinks)
}

func (s *sinks) startRemote(spec bundle.EgressSink) *runningEgressSink {
	client := egresssink.NewClient(spec.URL, spec.Token)
	release := func() error {
		client.Close()
		return nil
	}
	return &runningEgressSink{running: s.start(spec.Ref(), delivery.ToEgressSink(client), release), url: spec.URL, token: spec.Token, remote: client}
}

func (s *sinks) startLocal(spec bundle.EgressSink) *runningEgressSink {
	local := s.locals[spec.Name]
	if local == nil {
		local = &localSink{options: egresssink.Options{
			Dir: filepath.Join(s.options.DataDir, spec.Name), Log: s.options.Log.With("sink", spec.Ref().String()), Tap: s.options.Tap,
		}}
		s.locals[spec.Name] = local
	}
	local.hold()
	local.adjust(spec) // before the first delivery
	return &runningEgressSink{running: s.start(spec.Ref(), delivery.ToEgressSink(local), local.release), token: spec.Token, local: local}
}

// browser returns the reader of the EgressSink name. It is safe for concurrent use.
func (s *sinks) browser(name string) (egresssink.Browser, error) {
	r := (*s.egressSinks.Load())[name]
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

// ServeHTTP serves DeltaFi's endpoints of the OfferedSink.
func (s *sinks) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if offered := (*s.egressSinks.Load())[OfferedSink]; offered != nil && offered.local != nil {
		offered.local.ServeHTTP(w, r)
	} else {
		unavailable(w, "this server runs no EgressSink named "+OfferedSink)
	}
}
