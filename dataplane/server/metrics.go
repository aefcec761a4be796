package server

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/http/pprof"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/deltagate/deltagate/bundle"
	"github.com/deltagate/deltagate/dataplane/backend"
	"github.com/deltagate/deltagate/dataplane/content/s3"
	"github.com/deltagate/deltagate/dataplane/httpserve"
	"github.com/deltagate/deltagate/dataplane/rest"
	"github.com/deltagate/deltagate/dataplane/store"
)

func (s *Server) metricsHandler() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(s.registry, promhttp.HandlerOpts{
		ErrorHandling: promhttp.ContinueOnError,
		ErrorLog:      slog.NewLogLogger(s.options.Log.Handler(), slog.LevelWarn),
	}))
	mux.HandleFunc("GET "+bundle.DigestPath, func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintln(w, s.config.Load().Digest)
	})
	// The operator asks here, where no client certificate is needed. It still needs its token.
	mux.Handle("GET "+rest.StatusPath, s.api)
	// Profiling costs time and asks for no credentials, so it stays on this machine.
	if httpserve.IsLoopback(s.options.MetricsListener) {
		mux.HandleFunc("GET /debug/pprof/", pprof.Index)
		mux.HandleFunc("GET /debug/pprof/profile", pprof.Profile)
		mux.HandleFunc("GET /debug/pprof/trace", pprof.Trace)
	}
	return mux
}

func registerStoreMetrics(registry prometheus.Registerer, halves *backend.Backend, files *store.Store) {
	counter := func(name, help string, count func() int64) {
		registry.MustRegister(prometheus.NewCounterFunc(prometheus.CounterOpts{Name: name, Help: help}, func() float64 { return float64(count()) }))
	}
	counter("deltagate_catalog_transactions_total", "Transactions of the catalog, a lone query as one.", halves.Catalog.Transactions)
	counter("deltagate_deleted_files_total", "Files that lost their content or their record, by retention or by request.", files.Deleted)
	counter("deltagate_compacted_objects_total", "Objects rewritten without the bytes of deleted files.", files.Compacted)
	if bucket, shared := halves.Content.(*s3.Store); shared {
		counter("deltagate_s3_requests_total", "Requests to the object store, retries included.", bucket.Requests)
	}
}
