package server

import (
	"net/http"

	"github.com/deltagate/deltagate/dataplane/ui"
)

// front returns what the main listener serves: the web UI, which passes on what is the API's.
func (s *Server) front(api http.Handler) http.Handler {
	return (&ui.UI{API: api, Gate: s.gate, Log: s.options.Log, Audit: s.options.Audit}).Handler()
}
