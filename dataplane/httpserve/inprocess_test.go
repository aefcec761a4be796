package httpserve_test

import (
	"io"
	"log/slog"
	"net/http"
	"strings"
	"testing"

	"github.com/deltagate/deltagate/dataplane/httpserve"
)

func callInProcess(t *testing.T, log io.Writer, handler http.HandlerFunc) *http.Response {
	t.Helper()
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://localhost/", nil)
	response, err := httpserve.InProcess{Handler: handler, Log: slog.New(slog.NewTextHandler(log, nil))}.RoundTrip(request)
	if err != nil {
		t.Fatal(err)
	}
	return response
}

func TestAnEndlessReplyStreamsAndEndsWithItsReader(t *testing.T) {
	cancelled := false
	response := callInProcess(t, io.Discard, func(w http.ResponseWriter, r *http.Request) {
		for err := error(nil); err == nil; {
			_, err = io.WriteString(w, "more")
		}
		cancelled = r.Context().Err() != nil
	})
	start, _ := io.ReadAll(io.LimitReader(response.Body, 6))
	if err := response.Body.Close(); err != nil || string(start) != "moremo" || !cancelled {
		t.Errorf("read %q and closed with %v; the handler saw a cancellation: %v", start, err, cancelled)
	}
}

func TestAPanicBreaksOnlyItsReply(t *testing.T) {
	var log strings.Builder
	response := callInProcess(t, &log, func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "half")
		panic("a bug")
	})
	defer response.Body.Close()
	if body, err := io.ReadAll(response.Body); err == nil || string(body) != "half" || !strings.Contains(log.String(), "a bug") {
		t.Errorf("read %q and %v, and logged %q", body, err, &log)
	}
}
