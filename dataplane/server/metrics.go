package server

import (
	"fmt"
	"log/slog"
	"math"
	"net/http"
	"net/http/pprof"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/deltagate/deltagate/bundle"
	"github.com/deltagate/deltagate/dataplane/backend"
	"github.com/deltagate/deltagate/dataplane/content/s3"
	"github.com/deltagate/deltagate/dataplane/disk"
	"github.com/deltagate/deltagate/dataplane/httpserve"
)

func (s *Server) metricsHandler() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(s.registry, promhttp.HandlerOpts{
		ErrorHandling: promhttp.ContinueOnError,
		ErrorLog:      slog.NewLogLogger(s.options.Log.Handler(), slog.LevelWarn),
	}))
	mux.HandleFunc("GET "+bundle.DigestPath, func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintln(w, *s.digest.Load())
	})
	// Profiling costs time and asks for no credentials, so it stays on this machine.
	if httpserve.IsLoopback(s.options.MetricsListener) {
		mux.HandleFunc("GET /debug/pprof/", pprof.Index)
		mux.HandleFunc("GET /debug/pprof/profile", pprof.Profile)
		mux.HandleFunc("GET /debug/pprof/trace", pprof.Trace)
	}
	return mux
}

func registerStoreMetrics(registry prometheus.Registerer, halves *backend.Backend) {
	counter := func(name, help string, count func() int64) {
		registry.MustRegister(prometheus.NewCounterFunc(prometheus.CounterOpts{Name: name, Help: help}, func() float64 { return float64(count()) }))
	}
	counter("deltagate_catalog_transactions_total", "Transactions of the catalog, a lone query as one.", halves.Catalog.Transactions)
	if bucket, shared := halves.Content.(*s3.Store); shared {
		counter("deltagate_s3_requests_total", "Requests to the object store, retries included.", bucket.Requests)
	} else {
		registry.MustRegister(spaceGauge(halves.Dir))
	}
}

func spaceGauge(dir *disk.Dir) prometheus.Collector {
	return prometheus.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "deltagate_store_free_bytes", Help: "Room for new files on the store's volume, above the reserve.",
	}, func() float64 {
		space, err := dir.Space()
		if err != nil {
			return math.NaN()
		}
		return float64(max(space.Free-space.Reserve(), 0))
	})
}
