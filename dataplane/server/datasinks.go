package server

import (
	"reflect"

	"github.com/deltagate/deltagate/bundle"
	"github.com/deltagate/deltagate/dataplane/datasink"
	"github.com/deltagate/deltagate/dataplane/delivery"
)

type runningDataSink struct {
	running
	spec bundle.DataSink
	sink delivery.Sink
}

func (s *sinks) configureDataSinks(specs []bundle.DataSink) {
	removed := s.dataSinks
	s.dataSinks = map[string]*runningDataSink{}
	for _, spec := range specs {
		r := removed[spec.Name]
		delete(removed, spec.Name)
		if r == nil {
			r = &runningDataSink{}
			s.apply(r, spec)
			r.running = s.start(spec.Ref(), r.sink, nil)
		} else if !reflect.DeepEqual(spec, r.spec) {
			s.apply(r, spec)
			r.courier.Change(r.sink)
		}
		s.dataSinks[spec.Name] = r
	}
	for _, r := range removed {
		s.remove(r.running)
	}
}

// apply keeps the destination, with its connections, unless spec changes it.
func (s *sinks) apply(r *runningDataSink, spec bundle.DataSink) {
	if r.courier == nil || !reflect.DeepEqual(spec.HTTP, r.spec.HTTP) || !reflect.DeepEqual(spec.S3, r.spec.S3) {
		open := datasink.Open
		if s.options.Shared() {
			open = datasink.OpenReplica
		}
		if r.sink = open(spec); r.sink.Broken != nil {
			s.options.Log.Error("a sink cannot be used; its files wait", "sink", spec.Ref().String(), "error", r.sink.Broken)
		}
	}
	r.spec, r.sink = spec, datasink.Paced(r.sink, spec)
}
