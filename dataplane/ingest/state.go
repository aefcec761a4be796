package ingest

import (
	"fmt"

	"github.com/deltagate/deltagate/api"
)

const ingressOff = "ingress is switched off in the DataPlane"

// SetErrors gives each source's number of unacknowledged errors, for maxErrors.
// The caller must not change the map afterwards.
func (s *Service) SetErrors(counts map[string]int64) { s.errors.Store(&counts) }

// State reports whether the source of this name takes files now, and if not, why.
func (s *Service) State(source string) (state api.State, reason string) {
	sources := s.sources.Load()
	src := sources.named(source)
	if src == nil {
		return api.StateMissing, fmt.Sprintf("the data source %.200q does not exist", source)
	}
	return sources.state(src)
}

func (s *sources) state(src *source) (state api.State, reason string) {
	switch {
	case src.Paused:
		return api.StatePaused, fmt.Sprintf("the data source %q is paused", src.Name)
	case s.off:
		return api.StateRefusing, ingressOff
	case src.MaxErrors > 0 && (*s.errors.Load())[src.Name] >= src.MaxErrors:
		return api.StateRefusing, fmt.Sprintf("the data source %q has reached its maxErrors of %d; resume or acknowledge its errors", src.Name, src.MaxErrors)
	}
	return api.StateOK, ""
}
