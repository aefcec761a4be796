package server_test

import (
	"net/http"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/deltagate/deltagate/dataplane/backend"
	"github.com/deltagate/deltagate/dataplane/disk"
	"github.com/deltagate/deltagate/dataplane/server"
	"github.com/deltagate/deltagate/dataplane/server/servertest"
)

func TestAServerWhoseCatalogFailsToSyncStopsAndLosesNothing(t *testing.T) {
	var failing atomic.Bool
	p := plane{t: t, Server: servertest.Start(t, unrouted(), func(o *server.Options) {
		o.Tap = &disk.Tap{Before: func(op disk.Op, path string) error {
			if op == disk.OpSyncData && strings.HasSuffix(path, backend.CatalogFile) && failing.Swap(false) {
				return syscall.EIO
			}
			return nil
		}}
	})}
	failing.Store(true)
	// Enough to fill the log, which is then copied to the main file.
	bulky := flowFile(pairs{"filename": "a", "k": strings.Repeat("v", 1_000_000)}, "x")
	dids := strings.Split(p.store(strings.Repeat(bulky, 18), packaged), ",")
	servertest.Eventually(t, "the server has stopped listening", func() bool {
		response, err := http.Get(p.URL + "/healthz")
		return err != nil || response.Body.Close() != nil
	})
	if err := p.Stop(); err == nil || !strings.Contains(err.Error(), "restart") {
		t.Errorf("it stops with %v", err)
	}
	p.Server = servertest.Start(t, unrouted(), func(o *server.Options) { o.DataDir = p.DataDir })
	if p.content(dids[17]) != "x" {
		t.Error("the content differs")
	}
}
