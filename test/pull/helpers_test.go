// Package pull_test runs pulls in the built binary, and kills it.
package pull_test

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/deltagate/deltagate/api"
	"github.com/deltagate/deltagate/api/client"
	"github.com/deltagate/deltagate/dataplane/server/servertest"
	"github.com/deltagate/deltagate/test/binary"
	"github.com/deltagate/deltagate/test/services"
)

func TestMain(m *testing.M) {
	defer services.StopAll()
	binary.Main(m)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// plane is one process on an embedded store, or two on a shared one.
type plane struct {
	t           *testing.T
	databaseURL string
	flags       []string
	dirs        []string
	replicas    []*binary.Process
}

func alone(t *testing.T) *plane { return &plane{t: t, dirs: []string{t.TempDir()}} }

func twoReplicas(t *testing.T) *plane {
	databaseURL, objectStoreURL := services.NewStore(t)
	return &plane{
		t: t, databaseURL: databaseURL, dirs: []string{t.TempDir(), t.TempDir()},
		flags: []string{"--database-url", databaseURL, "--object-store-url", objectStoreURL},
	}
}

func onBothStores(t *testing.T, test func(*testing.T, *plane)) {
	t.Parallel()
	t.Run("embedded", func(t *testing.T) { test(t, alone(t)) })
	t.Run("two replicas", func(t *testing.T) { test(t, twoReplicas(t)) })
}

// source returns a DataSource with this pull, which runs once for each new trigger.
func source(trigger int, pull string) string {
	return fmt.Sprintf(`apiVersion: v1
kind: Secret
metadata: {name: keys}
stringData: {AWS_ACCESS_KEY_ID: %q, AWS_SECRET_ACCESS_KEY: %q}
---
apiVersion: deltagate.io/v1alpha1
kind: DataSource
metadata: {name: feed, annotations: {deltagate.io/run-now: "%d"}}
spec:
  pull: {schedule: "@every 1000h", %s}
`, services.AccessKey, services.SecretKey, trigger, pull)
}

func (p *plane) startReplica(dir, manifests string) {
	config := filepath.Join(p.t.TempDir(), "config.yaml")
	must(p.t, os.WriteFile(config, []byte(manifests), 0o600))
	p.replicas = append(p.replicas, binary.Serve(p.t, dir, append([]string{"--config", config}, p.flags...)...))
}

func (p *plane) start(manifests string) {
	for _, dir := range p.dirs {
		p.startReplica(dir, manifests)
	}
}

func (p *plane) kill() {
	for _, replica := range p.replicas {
		replica.Kill()
	}
	p.replicas = nil
	p.expireLeases()
}

// expireLeases stands in for the half minute that a dead replica keeps its turn.
func (p *plane) expireLeases() {
	if p.databaseURL != "" {
		must(p.t, services.Exec(p.t.Context(), p.databaseURL, `UPDATE pulls SET lease = 1`))
	}
}

func (p *plane) client() *client.Client {
	c, err := client.New(client.Config{URL: p.replicas[len(p.replicas)-1].URL})
	must(p.t, err)
	p.t.Cleanup(c.Close)
	return c
}

func (p *plane) files(c *client.Client) (files []*api.DeltaFile) {
	for file, err := range c.Files(p.t.Context(), api.SearchRequest{Limit: api.MaxSearchLimit}) {
		must(p.t, err)
		files = append(files, file)
	}
	return files
}

// awaitRun waits until no run is under way or due, and requires that the last went well.
func (p *plane) awaitRun() {
	p.t.Helper()
	c := p.client()
	servertest.Eventually(p.t, "the pull has ended", func() bool {
		status, err := c.Status(p.t.Context(), "")
		must(p.t, err)
		pull := status.Sources[0].Pull
		if pull.LastError != "" {
			p.t.Fatal(pull.LastError)
		}
		return !pull.Running && pull.NextRun.After(time.Now())
	})
}

// wantExactly requires these files, each as "name=content", and each once.
func (p *plane) wantExactly(want ...string) {
	p.t.Helper()
	c := p.client()
	left := map[string]int{}
	for _, file := range want {
		left[file]++
	}
	files := p.files(c)
	if len(files) != len(want) {
		p.t.Fatalf("%d files are recorded, want %d", len(files), len(want))
	}
	for _, file := range files {
		var content []byte
		if file.Size > 0 {
			download, err := c.Content(p.t.Context(), api.ContentRequest{DID: file.DID}, "")
			must(p.t, err)
			content, err = io.ReadAll(download)
			must(p.t, err)
			must(p.t, download.Close())
		}
		if got := file.Name + "=" + string(content); left[got] == 0 {
			p.t.Errorf("%.80q is wrong, or recorded twice; it is among the wanted: %v", got, slices.Contains(want, got))
		} else {
			left[got]--
		}
	}
}
