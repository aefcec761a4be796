package main

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/deltagate/deltagate/test/services"
)

const (
	dataSource = "default"
	sinkName   = "egress-sink"
)

// token goes with every request, to either side.
var token = rand.Text()

// sinkMode says where the route of the data source leads.
type sinkMode int

const (
	missingSink  sinkMode = iota // nowhere yet, so that deliveries are queued but not made
	innerSink                    // to a sink that serve runs itself
	separateSink                 // to a `deltagate sink` process
	noSink                       // there is no route, and files expire
	expiringSink                 // to an inner sink, and files expire in both places
)

// manifests is the configuration of every `deltagate serve`.
func manifests(mode sinkMode) string {
	config := `apiVersion: v1
kind: Secret
metadata: {name: bench}
stringData: {token: "` + token + `"}
---
apiVersion: deltagate.io/v1alpha1
kind: Account
metadata: {name: bench}
spec:
  permissions: [Admin]
  tokenSecretRef: {name: bench, key: token}
---
apiVersion: deltagate.io/v1alpha1
kind: DataSource
metadata: {name: ` + dataSource + `}
`
	age, sinkSpec := "forever", "{}"
	if mode == noSink || mode == expiringSink {
		age, sinkSpec = "5s", "{retention: 1m}"
	}
	if config += "spec:\n  retention: {records: " + age + "}\n"; mode == noSink {
		return config
	}
	config += `  routes:
  - name: out
    to: {kind: EgressSink, name: ` + sinkName + `}
`
	if mode != missingSink {
		config += `---
apiVersion: deltagate.io/v1alpha1
kind: EgressSink
metadata: {name: ` + sinkName + `}
spec: ` + sinkSpec + "\n"
	}
	return config
}

// configure replaces the configuration in one step, since a server may be polling it.
func (r *run) configure(mode sinkMode) error {
	if err := os.WriteFile(r.path("config.new"), []byte(manifests(mode)), 0o600); err != nil {
		return err
	}
	return os.Rename(r.path("config.new"), r.path("config.yaml"))
}

// server is a running `deltagate serve`.
type server struct {
	run              *run
	address, metrics string
	deliveryDir      string
	startup          time.Duration
}

// serve starts deltagate on the run's own store, which is empty unless a measure put one there.
func (r *run) serve(mode sinkMode, flags ...string) (*server, error) {
	return r.serveFrom(r.path("data"), mode, flags...)
}

func (r *run) serveFrom(dataDir string, mode sinkMode, flags ...string) (*server, error) {
	s := &server{run: r, deliveryDir: filepath.Join(dataDir, sinkName, dataSource)}
	args := append([]string{"serve", "--data-dir", dataDir, "--config", r.path("config.yaml")}, flags...)
	if mode == separateSink {
		sink, err := r.startSink()
		if err != nil {
			return nil, err
		}
		s.deliveryDir = sink.deliveryDir
		args = append(args, "--sink-url", sinkName+"=http://"+sink.api, "--sink-token", token)
	}
	var sinkAddress string
	if err := errors.Join(r.configure(mode), services.FreeAddresses(&s.address, &s.metrics, &sinkAddress)); err != nil {
		return nil, err
	}
	cmd, err := r.command("deltagate", append(args, "--listen", s.address, "--metrics-listen", s.metrics, "--sink-listen", sinkAddress)...)
	if err != nil {
		return nil, err
	}
	cmd.Env, r.server = append(cmd.Env, r.env...), s
	s.startup, err = r.start(cmd, r.answers(s.address, "/readyz"))
	return s, err
}

// delivered is a counter. The metric is absent until the first delivery.
func (s *server) delivered() (int64, error) {
	return s.metric(`deltagate_delivered_files_total{kind="EgressSink",sink="` + sinkName + `"}`)
}

func (s *server) metric(series string) (int64, error) {
	var page bytes.Buffer
	if err := get(s.run.ctx, s.metrics, "/metrics", &page); err != nil {
		return 0, err
	}
	for line := range strings.Lines(page.String()) {
		if value, ok := strings.CutPrefix(line, series); ok {
			n, err := strconv.ParseFloat(strings.TrimSpace(value), 64)
			return int64(n), err
		}
	}
	return 0, nil
}

// sink is a running `deltagate sink`.
type sink struct {
	address, api, deliveryDir string
}

func (r *run) startSink() (*sink, error) {
	s := &sink{deliveryDir: r.path("sink", dataSource)}
	if err := services.FreeAddresses(&s.address, &s.api); err != nil {
		return nil, err
	}
	cmd, err := r.command("deltagate", "sink", "--listen", s.address, "--api-listen", s.api, "--api-token", token, "--dir", r.path("sink"))
	if err != nil {
		return nil, err
	}
	_, err = r.start(cmd, r.answers(s.address, "/probe"))
	return s, err
}

// checkDelivered holds a server to its word: dir must have that many files,
// and a metadata file for each.
func checkDelivered(dir string, want int64) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	var content, metadata int64
	for _, entry := range entries {
		switch filepath.Ext(entry.Name()) {
		case ".bin":
			content++
		case ".json":
			metadata++
		}
	}
	if content != want || metadata != want {
		return fmt.Errorf("%d files were sent, but the sink has %d, and %d metadata files", want, content, metadata)
	}
	return nil
}
