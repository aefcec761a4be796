package server_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/deltagate/deltagate/api"
	"github.com/deltagate/deltagate/bundle"
	"github.com/deltagate/deltagate/dataplane/server/servertest"
)

func (p plane) act(action, request string, want int) {
	p.t.Helper()
	if got := servertest.Decode[api.ActionResult](p.do(post, files+"/"+action, request)).Count; got != want {
		p.t.Errorf("%s %s counts %d, want %d", action, request, got, want)
	}
}

func TestResumeRepeatsOnlyWhatFailed(t *testing.T) {
	config := sources(servertest.Source("default", "healthy", "late"))
	config.EgressSinks = []bundle.EgressSink{{Name: "healthy"}}
	p := start(t, config)
	did := p.store("content")
	servertest.Eventually(t, "one sink has it", func() bool { return p.show(did).Deliveries[0].State == "COMPLETE" })
	consumed := filepath.Join(p.DataDir, "healthy", "default", "file.txt")
	must(t, p.Stop())
	must(t, os.Remove(consumed))

	// The content is damaged while the second sink appears, and then flipped back.
	p = p.damaged(0)
	config.EgressSinks = append(config.EgressSinks, bundle.EgressSink{Name: "late"})
	must(t, p.Configure(config))
	p.await(did, "ERROR")
	p = p.damaged(0)

	const errors = `{"filter":{"stage":"ERROR"}`
	p.act("acknowledge", errors+`,"reason":"known"}`, 1)
	p.act("acknowledge", errors+`}`, 0)
	p.act("resume", errors+`,"dryRun":true}`, 1)
	p.act("resume", `{"filter":{"sink":"healthy"}}`, 0)
	if file := p.show(did); file.Stage != "ERROR" || file.AcknowledgedReason != "known" {
		t.Fatalf("the file is %+v", file)
	}
	p.act("resume", errors+`}`, 1)
	file := p.await(did, "COMPLETE")
	if _, err := os.Stat(consumed); err == nil || read(t, p.DataDir, "late", "default", "file.txt") != "content" || !file.Acknowledged.IsZero() {
		t.Errorf("the file is %+v, and at the healthy sink: %v", file, err)
	}
}

func TestCancelEndsOneSinksBacklogForGood(t *testing.T) {
	config := sources(servertest.Source("default", "kept", "retired"))
	p := start(t, config)
	const count = 1200 // several steps
	dids := strings.Split(p.store(strings.Repeat(flowFile(pairs{"filename": "a"}, "x"), count), packaged), ",")
	const retired = `{"filter":{"sink":"retired"}}`
	p.act("cancel", retired, count)
	p.act("cancel", retired, 0)
	p.act("resume", retired, 0)
	if file := p.show(dids[count-1]); file.Stage != "IN_FLIGHT" {
		t.Errorf("the file is %+v", file)
	}

	config.EgressSinks = []bundle.EgressSink{{Name: "kept"}, {Name: "retired"}}
	must(t, p.Configure(config))
	p.await(dids[count-1], "CANCELLED")
	if _, err := os.Stat(filepath.Join(p.DataDir, "retired", "default")); err == nil || p.content(dids[0]) != "x" {
		t.Error("a cancelled file was delivered, or is gone")
	}
}

func TestAnActionNeedsAFilter(t *testing.T) {
	p := start(t, sources(servertest.Source("default", "missing")))
	did := p.store("x")
	for _, request := range []string{``, `{}`, `{"filter":{}}`, `{"filter":{"metadata":{},"dids":null}}`} {
		p.do(post, files+"/cancel", request).Want(400, "filter is empty")
	}
	p.do(post, files+"/cancel", `{"filter":{"name":"*"},"dry_run":true}`).Want(400, "dry_run")
	p.do(post, files+"/cancel", `{"filter":{"name":"*"},"reason":"r"}`).Want(400, "reason")
	p.act("cancel", `{"filter":{"dids":[]}}`, 0)
	p.await(did, "IN_FLIGHT")
}
