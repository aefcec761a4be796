// Package server assembles the data plane from its parts.
package server

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"golang.org/x/sync/errgroup"

	"github.com/deltagate/deltagate/bundle"
	"github.com/deltagate/deltagate/dataplane/auth"
	"github.com/deltagate/deltagate/dataplane/backend"
	"github.com/deltagate/deltagate/dataplane/budget"
	"github.com/deltagate/deltagate/dataplane/delivery"
	"github.com/deltagate/deltagate/dataplane/httpserve"
	"github.com/deltagate/deltagate/dataplane/ingest"
	"github.com/deltagate/deltagate/dataplane/pull"
	"github.com/deltagate/deltagate/dataplane/rest"
	"github.com/deltagate/deltagate/dataplane/retention"
	"github.com/deltagate/deltagate/dataplane/status"
	"github.com/deltagate/deltagate/dataplane/store"
	"github.com/deltagate/deltagate/dataplane/ui"
)

// requestMemory is shared by all requests in flight. It admits about 2,000
// senders at once, or one request at every limit.
const requestMemory = 128 << 20

// Options describe a data plane.
type Options struct {
	backend.Location
	// Listener serves the API. The other two may be nil.
	Listener, SinkListener, MetricsListener net.Listener
	// TLS secures Listener, unless it is nil.
	TLS *tls.Config

	Auth           auth.Mode
	TrustedProxies auth.Proxies
	// AdminToken is made and kept in the store's directory if it is empty.
	AdminToken string
	// AdminInBundle says that the bundle names the administrator, so that no token is made.
	AdminInBundle bool

	Log, Audit *slog.Logger
}

// Server is a data plane.
type Server struct {
	options   Options
	backend   *backend.Backend
	store     *store.Store
	gate      *auth.Gate
	ingest    *ingest.Service
	sinks     *sinks
	status    *status.Service
	retention *retention.Service
	pulls     *pull.Service
	registry  *prometheus.Registry
	api       http.Handler

	configuring sync.Mutex
	// config is the bundle in effect.
	config atomic.Pointer[bundle.Bundle]
}

// Open opens the store and starts delivering. Close the server after use.
func Open(ctx context.Context, options Options, config *bundle.Bundle) (*Server, error) {
	halves, err := options.OpenToServe(ctx)
	if err != nil {
		return nil, err
	}
	files, err := store.Open(ctx, halves.Catalog, halves.Content, options.Log)
	if err != nil {
		return nil, errors.Join(err, halves.Close())
	}
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	registerStoreMetrics(registry, halves, files)
	deliveries := delivery.New(files, registry, options.Log)
	s := &Server{
		options:   options,
		backend:   halves,
		store:     files,
		ingest:    ingest.New(files, registry),
		sinks:     newSinks(options, deliveries),
		retention: retention.New(files, options.Log),
		registry:  registry,
	}
	memory := budget.New(requestMemory)
	s.pulls = pull.New(files, s.ingest, memory, registry, options.Log)
	parts := status.Parts{Store: files, Ingest: s.ingest, Delivery: deliveries, Pulls: s.pulls, Browser: s.sinks.browser, Log: options.Log}
	if !options.Shared() {
		parts.StoreSpace = halves.Dir.Space
	}
	s.status = status.New(parts)
	registry.MustRegister(s.status)
	s.gate = &auth.Gate{
		Mode: options.Auth, Loopback: httpserve.IsLoopback(options.Listener), Proxies: options.TrustedProxies,
		AdminToken: s.adminToken,
	}
	api := &rest.API{
		Store: files, Ingest: s.ingest, Delivery: deliveries, Status: s.status, Retention: s.retention,
		Pulls: s.pulls, Browser: s.sinks.browser, Config: s.config.Load, Gate: s.gate, Memory: memory,
		Log: options.Log, Audit: options.Audit,
	}
	// The web UI passes on what is the API's.
	s.api = (&ui.UI{API: api.Handler(registry), Gate: s.gate, Log: options.Log, Audit: options.Audit}).Handler()

	if err := s.Configure(config); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// Configure puts a bundle into effect. What fails does not hold up the rest.
func (s *Server) Configure(config *bundle.Bundle) error {
	s.configuring.Lock()
	defer s.configuring.Unlock()
	defer s.config.Store(config)
	s.gate.Trust(cmp.Or(config.DataPlane, &bundle.DataPlane{}).TrustedProxies)
	wasClosed := s.gate.Closed()
	err := s.gate.Configure(config.Accounts)
	if s.gate.Closed() && !wasClosed && s.makesAdminToken() {
		s.options.Log.Info("requests need credentials", "admin_token_file", s.AdminTokenFile())
	}
	s.ingest.Configure(config)
	s.pulls.Configure(config)
	s.sinks.configure(config)
	err = errors.Join(err, s.retention.Configure(context.Background(), config))
	s.status.Configure(config)
	return err
}

func (s *Server) makesAdminToken() bool {
	return s.options.AdminToken == "" && !s.options.AdminInBundle
}

func (s *Server) adminToken() (string, error) {
	if !s.makesAdminToken() {
		return s.options.AdminToken, nil
	}
	return auth.AdminToken(s.backend.Dir)
}

// NeedsCredentials reports whether callers have to sign in.
func (s *Server) NeedsCredentials() bool { return s.gate.Closed() }

// AdminTokenFile is where the generated token is kept.
func (s *Server) AdminTokenFile() string { return s.backend.Dir.Path(auth.AdminTokenFile) }

// Run serves until ctx ends, and returns when the requests in flight are over.
func (s *Server) Run(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	serve := func(listener net.Listener, handler http.Handler) {
		if listener != nil {
			group.Go(func() error { return httpserve.Serve(ctx, listener, handler, s.options.Log) })
		}
	}
	group.Go(func() error { return httpserve.ServeTLS(ctx, s.options.Listener, s.options.TLS, s.api, s.options.Log) })
	serve(s.options.SinkListener, httpserve.GuardLoopback(s.options.SinkListener, s.sinks))
	serve(s.options.MetricsListener, httpserve.GuardLoopback(s.options.MetricsListener, s.metricsHandler()))
	group.Go(func() error {
		select {
		case err := <-s.store.Catalog.Broken():
			return err // whoever runs the server starts it again
		case <-ctx.Done():
			return nil
		}
	})
	for _, work := range []func(context.Context){s.store.Sweep, s.status.Run, s.retention.Run, s.pulls.Run} {
		group.Go(func() error {
			work(ctx)
			return nil
		})
	}
	return group.Wait()
}

// Close stops delivery and closes the store. Run and Configure must have returned.
func (s *Server) Close() error {
	return errors.Join(s.sinks.close(), s.store.Close(), s.backend.Close())
}
