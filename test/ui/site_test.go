package ui_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/deltagate/deltagate/api"
	"github.com/deltagate/deltagate/api/client"
	"github.com/deltagate/deltagate/bundle"
	"github.com/deltagate/deltagate/dataplane/server"
	"github.com/deltagate/deltagate/dataplane/server/servertest"
)

const adminToken = "the-admin-token"

// site is a server with a browser on it. The source "default" leads to an
// EgressSink, and "orders" to a partner that refuses files until it is mended.
type site struct {
	*tab
	server *servertest.Server
	config *bundle.Bundle
	api    *client.Client
	mended *atomic.Bool
}

func start(t *testing.T, accounts ...bundle.Account) site {
	t.Helper()
	t.Parallel()
	s := site{config: servertest.Default(), mended: &atomic.Bool{}}
	partner := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); !s.mended.Load() {
			http.Error(w, string(body), http.StatusBadRequest)
		}
	}))
	t.Cleanup(partner.Close)
	sink := bundle.DataSink{Name: "partner", Concurrency: 4, GiveUpAfter: time.Hour, HTTP: &bundle.HTTPSink{
		Endpoint: bundle.Endpoint{URL: partner.URL, Timeout: time.Minute}, Method: http.MethodPost, Format: bundle.FormatRaw,
	}}
	s.config.DataSinks, s.config.Accounts = []bundle.DataSink{sink}, accounts
	s.config.DataSources = append(s.config.DataSources, bundle.DataSource{Name: "orders", Routes: []bundle.Route{{Name: "out", To: sink.Ref(), Flow: "orders"}}})
	s.server = servertest.Start(t, s.config, func(o *server.Options) { o.AdminToken = adminToken })

	var err error
	s.api, err = client.New(client.Config{URL: s.server.URL, Token: adminToken})
	must(t, err)
	t.Cleanup(s.api.Close)
	s.tab = newTab(t, s.server.URL)
	return s
}

func (s site) configure(change func(*bundle.Bundle)) {
	s.t.Helper()
	changed := *s.config
	change(&changed)
	must(s.t, s.server.Configure(&changed))
}

// send stores a file, and waits until it has reached the stage.
func (s site) send(upload client.Upload, content, stage string) string {
	s.t.Helper()
	upload.Content = strings.NewReader(content)
	dids, err := s.api.Ingest(s.t.Context(), upload)
	must(s.t, err)
	s.awaitStage(dids[0], stage)
	return dids[0]
}

func (s site) store(name, content string) string {
	s.t.Helper()
	return s.send(client.Upload{DataSource: "default", Name: name}, content, "COMPLETE")
}

func (s site) fail(name, content string) string {
	s.t.Helper()
	return s.send(client.Upload{DataSource: "orders", Name: name}, content, "ERROR")
}

func (s site) awaitStage(did, stage string) {
	s.t.Helper()
	servertest.Eventually(s.t, did+" is "+stage, func() bool { return s.record(did).Stage == stage })
}

func (s site) record(did string) *api.DeltaFile {
	s.t.Helper()
	file, err := s.api.Get(s.t.Context(), did)
	must(s.t, err)
	return file
}

func (s site) find(name string) *api.DeltaFile {
	s.t.Helper()
	found, err := s.api.Search(s.t.Context(), api.SearchRequest{Filter: api.Filter{Name: name}})
	if must(s.t, err); len(found.DeltaFiles) != 1 {
		s.t.Fatalf("%d files are named %q", len(found.DeltaFiles), name)
	}
	return &found.DeltaFiles[0]
}

func save(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}
