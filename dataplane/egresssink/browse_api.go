package egresssink

import (
	"encoding/json"
	"net/http"

	"github.com/deltagate/deltagate/dataplane/deltafile"
)

// The private API's reads. A path travels in the query, where nothing cleans it.
const (
	entryPath   = "/v1/entry"
	listingPath = "/v1/listing"
	contentPath = "/v1/content"
	spacePath   = "/v1/space"

	// refusalHeader tells the sink's own 404 from that of whatever else may answer.
	refusalHeader = "Deltagate-Refusal"
)

var refusalStatus = map[deltafile.Refusal]int{
	deltafile.Invalid: http.StatusBadRequest, deltafile.NotFound: http.StatusNotFound, deltafile.Unavailable: http.StatusServiceUnavailable,
}

func (s *Sink) routeReads(mux *http.ServeMux) {
	route := func(pattern string, serve func(w http.ResponseWriter, r *http.Request, path string) error) {
		mux.HandleFunc("GET "+pattern, func(w http.ResponseWriter, r *http.Request) {
			err := serve(w, r, r.URL.Query().Get("path"))
			if class, _ := deltafile.RefusalOf(err); refusalStatus[class] != 0 {
				w.Header().Set(refusalHeader, string(class))
				http.Error(w, err.Error(), refusalStatus[class])
			} else if err != nil {
				http.Error(w, err.Error(), http.StatusInternalServerError)
			}
		})
	}
	route(entryPath, func(w http.ResponseWriter, r *http.Request, path string) error {
		entry, err := s.Entry(r.Context(), path)
		return answer(w, entry, err)
	})
	route(listingPath, func(w http.ResponseWriter, r *http.Request, path string) error {
		listing, err := s.List(r.Context(), path, r.URL.Query().Get("cursor"))
		return answer(w, listing, err)
	})
	route(spacePath, func(w http.ResponseWriter, r *http.Request, _ string) error {
		space, err := s.Space(r.Context())
		return answer(w, space, err)
	})
	route(contentPath, func(w http.ResponseWriter, r *http.Request, path string) error {
		content, err := s.Content(r.Context(), path)
		if err != nil {
			return err
		}
		defer content.Close()
		w.Header().Set("Content-Type", "application/octet-stream")
		w.Header().Set("Etag", content.ETag)
		http.ServeContent(w, r, "", content.Modified, content)
		return nil
	})
}

// answer sends value, unless there is an error to return.
func answer[T any](w http.ResponseWriter, value T, err error) error {
	if err == nil {
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(value) // a caller that gets no reply asks again
	}
	return err
}
