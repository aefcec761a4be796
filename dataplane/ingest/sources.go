package ingest

import (
	"strings"
	"sync/atomic"

	"github.com/deltagate/deltagate/api"
	"github.com/deltagate/deltagate/bundle"
	"github.com/deltagate/deltagate/dataplane/deltafile"
)

// source is a DataSource made ready for the hot path.
type source struct {
	bundle.DataSource
	routes []route
	// limiter is nil without a rate limit.
	limiter *limiter
	meters  meters
}

// sources finds a source by any of its spellings.
type sources struct {
	exact, folded map[string]*source
	off           bool
	errors        *atomic.Pointer[map[string]int64]
}

// next returns the sources of a new configuration.
func (s *sources) next(config *bundle.Bundle, metrics *metrics) *sources {
	index := &sources{
		exact: map[string]*source{}, folded: map[string]*source{},
		off: config.DataPlane != nil && config.DataPlane.IngressOff, errors: s.errors,
	}
	for _, spec := range config.DataSources {
		src := &source{DataSource: spec, meters: metrics.of(spec.Name)}
		if limit := spec.RateLimit; limit != nil && limit.Per > 0 {
			if old := s.named(spec.Name); old != nil && old.limiter != nil && old.limiter.limit == *limit {
				src.limiter = old.limiter
			} else {
				src.limiter = newLimiter(*limit)
			}
		}
		for _, route := range spec.Routes {
			src.routes = append(src.routes, newRoute(route))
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

// named returns the source with this real name, or nil.
func (s *sources) named(name string) *source {
	if src := s.exact[name]; src != nil && src.Name == name {
		return src
	}
	return nil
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
	}
	if state, reason := s.state(src); state != api.StateOK {
		return nil, deltafile.Unavailable.Errorf("%s", reason)
	}
	return src, nil
}
