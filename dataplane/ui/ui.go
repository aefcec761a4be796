// Package ui is the web UI. Its pages get all that they show, and do all that
// they do, by calling the REST API in process as the visitor. Permissions,
// scope, limits and the audit log are therefore the API's.
package ui

import (
	"errors"
	"log/slog"
	"net/http"
	"strings"

	"golang.org/x/sync/semaphore"

	"github.com/deltagate/deltagate/dataplane/auth"
	"github.com/deltagate/deltagate/dataplane/deltafile"
)

const (
	contentSecurityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"form-action 'self'; base-uri 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

	// pagesAtOnce bounds the memory that the API's replies take while they are made into pages.
	pagesAtOnce = 16
	// uploadsAtOnce does so for the fields of forms. A browser sends three at a time.
	uploadsAtOnce = 32
	// signInsAtOnce keeps strangers with stalled forms from taking the senders' connections.
	signInsAtOnce = 256
)

// UI is what the pages stand on.
type UI struct {
	API        http.Handler
	Gate       *auth.Gate
	Log, Audit *slog.Logger

	turns *semaphore.Weighted
}

// A handler answers a visit, or returns the error to show in its place.
type handler func(*visit) error

// Handler serves the pages, and passes every other request to the API.
func (u *UI) Handler() http.Handler {
	u.turns = semaphore.NewWeighted(pagesAtOnce)
	pages := http.NewServeMux()
	for pattern, handle := range map[string]handler{
		"GET /{$}":                      inTurn(dashboard),
		"POST /sources/{name}/pull":     runPull,
		"GET /upload":                   forSenders(inTurn(uploadForm)),
		"POST /upload":                  forSenders(atMost(uploadsAtOnce, "uploads", upload)),
		"GET /files":                    inTurn(listFiles),
		"GET /files/export":             ownSite(exportFiles), // a link from elsewhere could fill the visitor's disk
		"GET /files/confirm":            inTurn(confirm),
		"POST /files/confirm":           inTurn(carryOut),
		"GET /files/{did}":              inTurn(showFile),
		"GET /files/{did}/download":     downloadFile,
		"GET /files/{did}/record":       downloadRecord,
		"POST /files/{did}/annotations": inTurn(annotate),
		"GET /errors":                   inTurn(listErrors),
		"GET /sinks":                    inTurn(listSinks),
		"GET /sinks/{name}/{path...}":   browseSink,
	} {
		pages.Handle(pattern, u.serve(admitted(handle)))
	}
	pages.Handle("GET /sign-in", u.serve(signInForm))
	pages.Handle("POST /sign-in", u.serve(ownSite(atMost(signInsAtOnce, "sign-ins", signIn))))
	pages.Handle("POST /sign-out", u.serve(ownSite(signOut)))
	pages.HandleFunc("GET /assets/{name}", serveAsset)

	missing := u.serve(admitted(func(*visit) error { return refuse(http.StatusNotFound, "there is no page at this address") }))
	pages.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		// A sender with a wrong URL needs the API's answer, not a page.
		if r.Method == http.MethodGet && strings.Contains(r.Header.Get("Accept"), "text/html") {
			missing.ServeHTTP(w, r)
		} else {
			u.API.ServeHTTP(w, r)
		}
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// The mux would redirect a path with "//", and a sender may follow that with a GET.
		if path := r.URL.Path; strings.HasPrefix(path, "/api/") || strings.HasPrefix(path, "//") || path == "/healthz" || path == "/readyz" {
			u.API.ServeHTTP(w, r)
		} else {
			pages.ServeHTTP(w, r)
		}
	})
}

func (u *UI) serve(handle handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", contentSecurityPolicy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")
		v := &visit{ui: u, out: w, request: r}
		if err := handle(v); err != nil {
			v.fail(err)
		}
		_, _ = v.page.WriteTo(w) // nothing more can be done for a visitor who has left
	})
}

// admitted shows the sign-in form in place of a page, to whoever needs it.
func admitted(handle handler) handler {
	return func(v *visit) error {
		caller, err := v.ui.Gate.Visit(v.request)
		switch {
		case errors.Is(err, deltafile.Anonymous):
			if v.request.Header.Get("Authorization") != "" {
				v.audit("page", http.StatusUnauthorized, err)
			}
			return askToSignIn(v)
		case err != nil:
			return v.forbid(err)
		}
		if err := v.admit(caller); err != nil {
			return err
		}
		return handle(v)
	}
}

// inTurn is for handlers that neither stream nor write to the visitor themselves.
func inTurn(handle handler) handler {
	return func(v *visit) error {
		// A slow sender must not hold a turn.
		if err := v.readForm(); err != nil {
			return err
		}
		if err := v.ui.turns.Acquire(v.ctx, 1); err != nil {
			return err
		}
		defer v.ui.turns.Release(1)
		return handle(v)
	}
}

// atMost is for handlers that read from a visitor who may be slow, and so refuses rather than waits.
func atMost(limit int64, what string, handle handler) handler {
	places := semaphore.NewWeighted(limit)
	return func(v *visit) error {
		if !places.TryAcquire(1) {
			v.out.Header().Set("Retry-After", "5")
			v.out.Header().Set("Connection", "close") // or the server would first wait for the body
			return refuse(http.StatusServiceUnavailable, "too many %s are under way; try again shortly", what)
		}
		defer places.Release(1)
		return handle(v)
	}
}
