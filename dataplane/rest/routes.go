// Package rest is the HTTP API: DeltaFi's endpoints and deltagate's own.
package rest

import (
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/time/rate"

	"github.com/deltagate/deltagate/api"
	"github.com/deltagate/deltagate/bundle"
	"github.com/deltagate/deltagate/dataplane/auth"
	"github.com/deltagate/deltagate/dataplane/budget"
	"github.com/deltagate/deltagate/dataplane/delivery"
	"github.com/deltagate/deltagate/dataplane/deltafile"
	"github.com/deltagate/deltagate/dataplane/egresssink"
	"github.com/deltagate/deltagate/dataplane/ingest"
	"github.com/deltagate/deltagate/dataplane/pull"
	"github.com/deltagate/deltagate/dataplane/retention"
	"github.com/deltagate/deltagate/dataplane/status"
	"github.com/deltagate/deltagate/dataplane/store"
)

// API is what the endpoints stand on.
type API struct {
	Store     *store.Store
	Ingest    *ingest.Service
	Delivery  *delivery.Service
	Status    *status.Service
	Retention *retention.Service
	Pulls     *pull.Service
	Browser   func(sink string) (egresssink.Browser, error)
	// Config returns the bundle in effect.
	Config func() *bundle.Bundle
	Gate   *auth.Gate
	// Memory is shared by all requests in flight.
	Memory     *budget.Budget
	Log, Audit *slog.Logger
}

// Route is one endpoint.
type Route struct {
	Method, Pattern string
	// Permission is empty for an endpoint that anyone may call.
	Permission bundle.Permission

	// action names the endpoint in metrics and the audit log.
	action string
	handle func(*API, *call) error
	traits trait
}

type trait uint8

const (
	// audited endpoints log every call; the others only refusals of access.
	audited trait = 1 << iota
	// plainErrors are text, as DeltaFi's clients expect there; the rest are JSON.
	plainErrors
)

// Routes lists every endpoint.
func Routes() []Route {
	const get, head, post, files = http.MethodGet, http.MethodHead, http.MethodPost, "/api/v2/deltafile"
	return []Route{
		{post, files + "/ingress", bundle.DeltaFileIngress, "ingress", (*API).ingress, plainErrors},
		{head, files + "/ingress", bundle.DeltaFileIngress, "preflight", (*API).preflight, plainErrors},
		{get, files + "/{did}", bundle.DeltaFileMetadataView, "show", (*API).show, 0},
		{get, files + "/{did}/history", bundle.DeltaFileMetadataView, "history", (*API).history, 0},
		{post, files + "/search", bundle.DeltaFileMetadataView, "search", (*API).search, 0},
		{get, files + "/{did}/content", bundle.DeltaFileContentView, "content", (*API).fileContent, audited},
		{head, files + "/{did}/content", bundle.DeltaFileContentView, "content", (*API).fileContent, audited},
		{get, "/api/v2/content", bundle.DeltaFileContentView, "content", (*API).contentByQuery, audited},
		{post, "/api/v2/content", bundle.DeltaFileContentView, "content", (*API).contentByBody, audited},
		{post, files + "/annotate/{did}", bundle.DeltaFileMetadataWrite, "annotate", (*API).annotate, audited | plainErrors},
		{post, files + "/annotate/{did}/allowOverwrites", bundle.DeltaFileMetadataWrite, "annotate", (*API).overwrite, audited | plainErrors},
		{get, files + "/export/{did}", bundle.DeltaFileExport, "export", (*API).exportOne, audited},
		{post, files + "/export/deltaFiles", bundle.DeltaFileExport, "export", (*API).exportMatching, audited},
		{post, files + "/export/errors", bundle.DeltaFileExport, "export-errors", (*API).exportErrors, audited},
		{post, files + "/import", bundle.DeltaFileImport, "import", (*API).importArchive, audited},
		{post, files + "/resume", bundle.DeltaFileResume, "resume", act(deltafile.Resume), audited},
		{post, files + "/cancel", bundle.DeltaFileCancel, "cancel", act(deltafile.Cancel), audited},
		{post, files + "/acknowledge", bundle.DeltaFileAcknowledge, "acknowledge", act(deltafile.Acknowledge), audited},
		{post, files + "/replay", bundle.DeltaFileReplay, "replay", act(deltafile.Replay), audited},
		{post, files + "/delete", bundle.DeltaFileDelete, "delete", act(deltafile.Delete), audited},
		{get, StatusPath, bundle.StatusView, "status", (*API).status, 0},
		{post, "/api/v2/data-sources/{name}/pull", bundle.DeltaFileIngress, "pull", (*API).pull, audited},
		{get, sinkFiles + "/{path}", bundle.DeltaFileContentView, "sink-files", (*API).sinkFiles, audited},
		{get, sinkFiles, bundle.DeltaFileContentView, "sink-files", (*API).sinkFiles, audited},
		{get, "/api/v2/openapi.yaml", "", "openapi", (*API).describe, 0},
		{get, "/healthz", "", "probe", (*API).probe, plainErrors},
		{get, "/readyz", "", "probe", (*API).probe, plainErrors},
	}
}

// Handler serves Routes, and registers their metrics.
func (a *API) Handler(registry prometheus.Registerer) http.Handler {
	router, metrics := chi.NewRouter(), newMetrics(registry)
	for _, route := range Routes() {
		// A {path} is all the rest of the URL.
		router.Method(route.Method, strings.Replace(route.Pattern, "{path}", "*", 1), &endpoint{api: a, route: route, meters: metrics.of(route.action), lasting: rate.Sometimes{Interval: time.Second}})
	}
	router.NotFound((&endpoint{api: a, route: Route{handle: (*API).unknown}, meters: metrics.of("unknown")}).ServeHTTP)
	router.MethodNotAllowed(func(w http.ResponseWriter, r *http.Request) {
		allowed := strings.Join(slices.DeleteFunc([]string{http.MethodGet, http.MethodHead, http.MethodPost}, func(method string) bool {
			return !router.Match(chi.NewRouteContext(), method, r.URL.Path)
		}), ", ")
		w.Header().Set("Allow", allowed)
		http.Error(w, "this endpoint takes "+allowed, http.StatusMethodNotAllowed)
	})
	return router
}

func (*API) unknown(c *call) error {
	return deltafile.NotFound.Errorf("there is no endpoint %.200q; /api/v2/openapi.yaml lists them", c.request.URL.Path)
}

func (*API) describe(c *call) error { return c.send("application/yaml", api.OpenAPI) }

// probe needs no check: the server listens only once the store is open and
// configured, and stops listening before the store closes.
func (*API) probe(c *call) error { return c.sendText("ok\n") }
