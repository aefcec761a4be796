package server

import "net/http"

// front returns what the main listener serves.
func (*Server) front(api http.Handler) http.Handler { return api }
