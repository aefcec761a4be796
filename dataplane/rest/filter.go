package rest

import (
	"cmp"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/deltagate/deltagate/api"
	"github.com/deltagate/deltagate/bundle"
	"github.com/deltagate/deltagate/dataplane/deltafile"
)

// Each entry of a filter is a parameter of one SQL statement.
const (
	maxFilterList = 10_000
	maxFilterMap  = 100
)

func parseFilter(f api.Filter, scope deltafile.Scope) (deltafile.Filter, error) {
	filter := deltafile.Filter{
		Scope: scope, DataSources: f.DataSources, CreatedAfter: f.CreatedAfter, CreatedBefore: f.CreatedBefore,
		Name: f.Name, Stage: deltafile.Stage(strings.ToUpper(f.Stage)), ErrorCause: f.ErrorCause, ExactCause: f.ExactCause,
		Acknowledged: f.Acknowledged, Imported: f.Imported, Metadata: f.Metadata, Annotations: f.Annotations,
	}
	switch {
	case len(f.DIDs) > maxFilterList || len(f.DataSources) > maxFilterList:
		return filter, deltafile.Invalid.Errorf("a list in the filter has more than the limit of 10,000 entries")
	case len(f.Metadata) > maxFilterMap || len(f.Annotations) > maxFilterMap:
		return filter, deltafile.Invalid.Errorf("a map in the filter has more than the limit of 100 entries")
	case f.Stage != "" && !slices.Contains(deltafile.Stages, filter.Stage):
		return filter, deltafile.Invalid.Errorf("the filter's stage %.40q is none of %v", f.Stage, deltafile.Stages)
	}
	if f.Sink != "" {
		if filter.Sinks = bundle.SinksCalled(f.Sink); filter.Sinks == nil {
			return filter, deltafile.Invalid.Errorf("the filter's sink %.100q must be like NAME, EgressSink/NAME or DataSink/NAME", f.Sink)
		}
	}
	if f.DIDs != nil {
		filter.DIDs = make([]uuid.UUID, len(f.DIDs))
	}
	for i, text := range f.DIDs {
		var err error
		if filter.DIDs[i], err = parseID("did", text); err != nil {
			return filter, err
		}
	}
	for _, text := range append([]string{f.Name, f.Sink, f.ErrorCause, *cmp.Or(f.ExactCause, new(""))}, f.DataSources...) {
		if err := deltafile.CheckName("filter's value", text); err != nil {
			return filter, err
		}
	}
	return filter, nil
}
