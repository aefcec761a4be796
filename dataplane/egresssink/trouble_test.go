package egresssink

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/deltagate/deltagate/dataplane/disk"
)

func TestOnlyASinksOwnReplyCountsAsDelivery(t *testing.T) {
	for want, handler := range map[string]http.Handler{
		"401":             open(t, Options{Dir: t.TempDir()}).APIHandler("another"),
		"307":             http.RedirectHandler("/elsewhere", http.StatusTemporaryRedirect),
		"not as a sink's": http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}),
		"502": http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			http.Error(w, r.Header.Get("Authorization"), http.StatusBadGateway)
		}),
	} {
		server := httptest.NewServer(handler)
		_, err := NewClient(server.URL, testToken).Deliver(t.Context(), []File{file("x", "x", 0)})
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), testToken) {
			t.Errorf("%s: %v", want, err)
		}
		server.Close()
	}
}

func TestASilentSinkEndsTheCall(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	}))
	defer server.Close()
	client := newClient(server.URL, testToken, 20*time.Millisecond)
	if _, err := client.Deliver(t.Context(), []File{file("x", "x", 0)}); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Error(err)
	}
}

func TestAFullOrBusySinkAsksForARetry(t *testing.T) {
	handler := open(t, Options{Dir: t.TempDir(), Tap: &disk.Tap{Space: func() disk.Space { return disk.Space{} }}}).Handler()
	refuses := func(status int) {
		reply := httptest.NewRecorder()
		handler.ServeHTTP(reply, httptest.NewRequest(http.MethodPost, "/capture", strings.NewReader("x")))
		if reply.Code != status || reply.Header().Get("Retry-After") == "" {
			t.Errorf("want %d: %v", status, reply)
		}
	}
	refuses(http.StatusInternalServerError)
	must(t, handler.(*public).memory.Acquire(t.Context(), publicMemory))
	refuses(http.StatusServiceUnavailable)
}
