package egresssink

import (
	"bufio"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/deltagate/deltagate/dataplane/httpserve"
)

const (
	// apiCalls bounds the memory of the private API, at a batch for each.
	apiCalls = 8
	// apiWait is how long a call waits for its turn, as when many replicas deliver at once.
	apiWait = 10 * time.Second
)

// APIHandler serves the private API, which Client speaks, to callers with the
// bearer token. An empty token admits nobody.
func (s *Sink) APIHandler(token string) http.Handler {
	token = strings.TrimSpace(token)
	// Comparing hashes hides the token's length too.
	want := sha256.Sum256([]byte(token))
	calls := make(chan struct{}, apiCalls)
	mux := http.NewServeMux()
	s.routeReads(mux)
	mux.HandleFunc("POST "+deliverPath, func(w http.ResponseWriter, r *http.Request) {
		select {
		case calls <- struct{}{}:
			defer func() { <-calls }()
			s.serveDeliveries(w, r)
		case <-time.After(apiWait):
			httpserve.Overloaded(w)
		}
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		got := sha256.Sum256([]byte(given))
		if subtle.ConstantTimeCompare(got[:], want[:]) != 1 || token == "" || !strings.EqualFold(scheme, "Bearer") {
			w.Header().Set("WWW-Authenticate", "Bearer")
			http.Error(w, "the sink's API token is missing or wrong", http.StatusUnauthorized)
			return
		}
		mux.ServeHTTP(w, r)
	})
}

func (s *Sink) serveDeliveries(w http.ResponseWriter, r *http.Request) {
	count, err := strconv.Atoi(r.Header.Get(countHeader))
	if err != nil || count < 0 || count > maxFiles {
		http.Error(w, fmt.Sprintf("%s must give the number of files, up to %d", countHeader, maxFiles), http.StatusBadRequest)
		return
	}
	frames := frameReader{source: bufio.NewReaderSize(r.Body, wireBuffer)}
	results, err := s.write(r.Context(), defaultMethod, count, func(i int) (File, error) {
		file, err := frames.next()
		if err != nil {
			return File{}, &contentError{"file " + strconv.Itoa(i), err}
		}
		return file, nil
	})
	if err != nil {
		s.fail(w, r, err, http.StatusInsufficientStorage)
		return
	}
	outcome := reply{Files: count}
	for i, err := range results {
		if err != nil {
			outcome.Failed = append(outcome.Failed, failure{Index: i, Rejected: errors.Is(err, ErrRejected), Message: err.Error()})
		}
	}
	_ = answer(w, outcome, nil)
}
