package status

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/deltagate/deltagate/api"
	"github.com/deltagate/deltagate/bundle"
	"github.com/deltagate/deltagate/dataplane/catalog"
	"github.com/deltagate/deltagate/dataplane/deltafile"
)

// report is a status while it is gathered.
type report struct {
	api.Status
	scope   deltafile.Scope
	sources map[string]*api.SourceStatus
	sinks   map[string]*api.SinkStatus
}

// Report returns the status as far as scope may see it. history is empty, or one of api.Histories.
func (s *Service) Report(ctx context.Context, scope deltafile.Scope, history string) (*api.Status, error) {
	period := slices.Index(api.Histories, history)
	if period < 0 && history != "" {
		return nil, deltafile.Invalid.Errorf("the history %.40q is none of %s", history, strings.Join(api.Histories, ", "))
	}
	r, err := s.count(ctx, scope)
	if err != nil {
		return nil, err
	}
	// A catalog that cannot be written can still be reported on.
	_ = s.parts.Store.FlushActivity()
	now, records := time.Now(), s.parts.Store.Catalog
	if err = r.addRates(ctx, records, now); err == nil && period >= 0 {
		err = r.addHistory(ctx, records, now, catalog.ActivitySteps[period])
	}
	if err != nil {
		return nil, err
	}
	pulls, err := s.parts.Pulls.Status(ctx)
	for name, pull := range pulls {
		if source := r.sources[name]; source != nil {
			source.Pull = &pull
		}
	}
	r.Sources, r.Sinks = sortedValues(r.sources), sortedValues(r.sinks)
	return &r.Status, err
}

func sortedValues[T any](byName map[string]*T) []T {
	values := make([]T, 0, len(byName))
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		values = append(values, *byName[name])
	}
	return values
}

// count returns a report with all but rates and pulls.
func (s *Service) count(ctx context.Context, scope deltafile.Scope) (*report, error) {
	backlog, err := s.backlog.get(ctx)
	if err != nil {
		return nil, err
	}
	errors, err := s.errors.get(ctx)
	if err != nil {
		return nil, err
	}
	s.parts.Ingest.SetErrors(errors.value.filesBySource())

	r := &report{scope: scope, sources: map[string]*api.SourceStatus{}, sinks: map[string]*api.SinkStatus{}}
	r.Counted.Time = slices.MinFunc([]time.Time{backlog.began, errors.began}, time.Time.Compare)
	if s.parts.StoreSpace != nil {
		r.Store = viewSpace(s.parts.StoreSpace())
	}
	r.addBacklog(backlog.value)
	r.addErrors(errors.value)
	s.addStates(r)
	return r, nil
}

func (r *report) source(name string) *api.SourceStatus {
	if r.sources[name] == nil {
		r.sources[name] = &api.SourceStatus{Name: name, State: api.StateMissing, Reason: "no such DataSource is configured"}
	}
	return r.sources[name]
}

func (r *report) sink(name string) *api.SinkStatus {
	if r.sinks[name] == nil {
		ref := bundle.ParseSinkRef(name)
		r.sinks[name] = &api.SinkStatus{
			Name: ref.Name, Kind: ref.Kind, State: api.StateMissing, Reason: "no such " + ref.Kind + " is configured; its files wait until one is",
		}
	}
	return r.sinks[name]
}

func (s *Service) addStates(r *report) {
	config := s.config.Load()
	r.IngressOff = config.DataPlane != nil && config.DataPlane.IngressOff
	for _, spec := range config.DataSources {
		if !r.scope.Has(spec.Name) {
			continue
		}
		source := r.source(spec.Name)
		source.State, source.Reason = s.parts.Ingest.State(spec.Name)
		for _, route := range spec.Routes {
			if to := route.To.String(); !slices.Contains(source.Sinks, to) {
				source.Sinks = append(source.Sinks, to)
				r.sink(to)
			}
		}
	}
	for _, ref := range config.Sinks() {
		name := ref.String()
		if r.scope != nil && r.sinks[name] == nil {
			continue
		}
		sink := r.sink(name)
		sink.State, sink.Reason = api.StateOK, ""
		if ref.Kind == bundle.KindEgressSink {
			sink.Space = s.volumes.of(ref.Name)
		}
		if trouble := s.parts.Delivery.Trouble(name); trouble != nil {
			sink.State, sink.Reason, sink.NextAttempt.Time = api.StateDown, r.scope.Trouble(trouble.Cause), trouble.NextAttempt
			if trouble.Paused {
				sink.State = api.StatePaused
			}
		}
	}
}

func (r *report) addBacklog(backlog census) {
	for _, t := range backlog {
		if !r.scope.Has(t.DataSource) {
			continue
		}
		for _, flow := range []*api.Flow{&r.source(t.DataSource).Flow, &r.sink(t.Sink).Flow} {
			if flow.Backlog += t.Count; flow.Oldest.IsZero() || t.Oldest.Time().Before(flow.Oldest.Time) {
				flow.Oldest.Time = t.Oldest.Time()
			}
		}
	}
}

func (r *report) addErrors(errors census) {
	groups := census{}
	// The newest error is the last to be written.
	for _, t := range slices.SortedFunc(maps.Values(errors), func(a, b catalog.Tally) int { return cmp.Compare(a.Newest, b.Newest) }) {
		if !r.scope.Has(t.DataSource) {
			continue
		}
		if t.Sink != "" {
			source, sink := r.source(t.DataSource), r.sink(t.Sink)
			source.Errors, source.LastError = source.Errors+t.Files, t.Cause
			sink.Errors, sink.LastError = sink.Errors+t.Count, t.Cause
		}
		t.DataSource = ""
		groups.add(t)
	}
	largest := slices.SortedFunc(maps.Values(groups), func(a, b catalog.Tally) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), strings.Compare(a.Sink, b.Sink), strings.Compare(a.Cause, b.Cause))
	})
	r.ErrorGroups = []api.ErrorGroup{}
	for _, t := range largest[:min(len(largest), api.MaxErrorGroups)] {
		g := api.ErrorGroup{Cause: t.Cause, Count: t.Count, Oldest: api.Time{Time: t.Oldest.Time()}, Newest: api.Time{Time: t.Newest.Time()}}
		if t.Sink != "" {
			g.Sink, g.SinkKind = r.sink(t.Sink).Name, r.sink(t.Sink).Kind
		}
		r.ErrorGroups = append(r.ErrorGroups, g)
	}
}
