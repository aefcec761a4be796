package main

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"time"
)

const pulledSource = "pulled"

// pullManifest leaves the one run to the workload: its schedule is half a year away.
func pullManifest(dir string) string {
	return fmt.Sprintf(`---
apiVersion: deltagate.io/v1alpha1
kind: DataSource
metadata: {name: %s}
spec:
  metadata: {env: bench, team: a}
  routes:
  - name: out
    to: {kind: EgressSink, name: %s}
  pull:
    schedule: "0 0 1 %d *"
    directory: {path: %q, stableFor: 1s}
`, pulledSource, sinkName, time.Now().AddDate(0, 6, 0).Month(), dir)
}

// pullDirectory measures a pull of the tree that sendFiles sends, from the
// request to run until the last file is durable.
func pullDirectory(r *run) (float64, error) {
	if err := r.fillOutbox(); err != nil {
		return 0, err
	}
	if err := os.WriteFile(r.path("pull.yaml"), []byte(manifests(missingSink)+pullManifest(r.outbox)), 0o600); err != nil {
		return 0, err
	}
	s, err := r.serve(missingSink, "--config", r.path("pull.yaml"))
	if err != nil {
		return 0, err
	}
	request, err := http.NewRequestWithContext(r.ctx, http.MethodPost, "http://"+s.address+"/api/v2/data-sources/"+pulledSource+"/pull", nil)
	// Files that have just been written must first outlast stableFor.
	if err := errors.Join(err, r.settle(), r.sleep(time.Second)); err != nil {
		return 0, err
	}
	request.Header.Set("Content-Type", "application/json")
	began := time.Now()
	if err := do(request, io.Discard); err != nil {
		return 0, err
	}
	err = r.await(func() (int64, error) {
		return s.metric(`deltagate_ingested_files_total{data_source="` + pulledSource + `"}`)
	}, int64(r.files))
	return float64(r.files) / time.Since(began).Seconds(), err
}
