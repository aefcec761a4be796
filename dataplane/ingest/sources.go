package ingest

import (
	"strings"

	"github.com/deltagate/deltagate/bundle"
	"github.com/deltagate/deltagate/dataplane/deltafile"
)

// source is a DataSource made ready for the hot path.
type source struct {
	bundle.DataSource
	deliveries []deltafile.Delivery
	meters     meters
}

// sources finds a source by any of its spellings.
type sources struct {
	exact, folded map[string]*source
}

func newSources(specs []bundle.DataSource, metrics *metrics) *sources {
	index := &sources{exact: map[string]*source{}, folded: map[string]*source{}}
	for _, spec := range specs {
		src := &source{DataSource: spec, meters: metrics.of(spec.Name)}
		for _, route := range spec.Routes {
			src.deliveries = append(src.deliveries,
				deltafile.Delivery{Route: route.Name, Sink: route.To.String(), Flow: route.Flow, State: deltafile.InFlight})
		}
		for _, spelling := range append([]string{spec.Name}, spec.Aliases...) {
			index.exact[spelling] = src
			folded := strings.ToLower(spelling)
			if other, taken := index.folded[folded]; taken && other != src {
				index.folded[folded] = nil // ambiguous: only the exact spellings work
			} else {
				index.folded[folded] = src
			}
		}
	}
	return index
}

// admit returns the source that name addresses, if it takes files from this caller now.
func (s *sources) admit(name string, scope deltafile.Scope) (*source, error) {
	src := s.exact[name]
	if src == nil {
		src = s.folded[strings.ToLower(name)]
	}
	switch {
	case scope != nil && (src == nil || !scope.Has(src.Name)):
		// One answer for both, so that an account cannot probe for names.
		return nil, deltafile.Forbidden.Errorf("this account may not send to the data source %.200q", name)
	case src == nil:
		return nil, deltafile.Invalid.Errorf("the data source %.200q does not exist", name)
	case src.Paused:
		return nil, deltafile.Unavailable.Errorf("the data source %q is paused", src.Name)
	}
	return src, nil
}
