//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

const storageLabel = "node-role.deltafi.org/storage"

func component(name string) string { return "app.kubernetes.io/component=" + name }

func noStorageNode(s site) {
	relabel := func() { s.kubectl("label", "nodes", "--all", "--overwrite", storageLabel+"=true") }
	s.t.Cleanup(relabel)
	s.kubectl("label", "nodes", "--all", storageLabel+"-")
	s.awaitReason("dataplane/default", "StorageReady", "NoStorageNode")

	s.kubectl("delete", "pods", "-l", component("egress-sink"))
	s.awaitReason("egresssink/egress-sink", "Ready", "NoStorageNode")
	s.sender("default", s.adminToken()).send("homeless.txt", "waits", "200")
	s.eventually(func() error {
		if events := s.kubectl("events", "--for", "egresssink/egress-sink", "--types=Warning"); !strings.Contains(events, "kubectl label node") {
			return fmt.Errorf("no event says what to do:\n%s", events)
		}
		return nil
	})

	relabel()
	s.ready("egresssink/egress-sink")
	s.awaitFile("default/homeless.txt", "waits")
}

// load sends files, each of its own size, and notes those that were acknowledged.
type load struct {
	mu           sync.Mutex
	sent         int
	acknowledged map[string]string
	dids         map[string]string
	failures     []string
	// padding is added to each file's size.
	padding int
}

func newLoad() *load { return &load{acknowledged: map[string]string{}, dids: map[string]string{}} }

// start sends until stop is called, which waits for the requests in flight.
func (l *load) start(to sender) (stop func()) {
	var senders sync.WaitGroup
	ctx, cancel := context.WithCancel(to.t.Context())
	for range 3 {
		senders.Go(func() { l.run(ctx, to) })
	}
	to.t.Cleanup(senders.Wait)
	return func() {
		cancel()
		senders.Wait()
	}
}

func (l *load) run(ctx context.Context, to sender) {
	for ctx.Err() == nil {
		l.mu.Lock()
		l.sent++
		name := fmt.Sprintf("%06d.txt", l.sent)
		content := strings.Repeat(name, l.sent+l.padding/len(name))
		l.mu.Unlock()
		status, body := to.post(name, content)
		l.mu.Lock()
		if status == "200" {
			l.acknowledged[name], l.dids[name] = content, body
		} else {
			l.failures = append(l.failures, name+": "+status+" "+body)
		}
		l.mu.Unlock()
		if status != "200" {
			time.Sleep(100 * time.Millisecond) // as a sender backs off
		}
	}
}

func (l *load) count() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.acknowledged)
}

func (l *load) awaitMore(s site) {
	s.t.Helper()
	want := l.count() + 40
	s.eventually(func() error {
		if got := l.count(); got < want {
			return fmt.Errorf("%d files are acknowledged, want %d", got, want)
		}
		return nil
	})
}

// awaitListed waits until the sink lists every acknowledged file with its size.
func (l *load) awaitListed(s site) {
	s.t.Helper()
	s.eventually(func() error {
		listing, err := s.inSink("egress-sink", "ls", "load")
		missing := maps.Clone(l.acknowledged)
		for line := range strings.Lines(listing) {
			fields := strings.Fields(line)
			if name := strings.TrimPrefix(fields[len(fields)-1], "load/"); fields[0] == strconv.Itoa(len(missing[name])) {
				delete(missing, name)
			}
		}
		if err == nil && len(missing) > 0 {
			err = fmt.Errorf("%d of %d acknowledged files are missing or cut short:\n%.500s", len(missing), l.count(), listing)
		}
		return err
	})
}

func podsDeletedUnderLoad(s site) {
	s.apply(routedSource("load"))
	s.ready("datasource/load")
	l := newLoad()
	stop := l.start(s.sender("load", s.adminToken()))
	defer stop()
	for _, victims := range [][]string{
		{component("egress-sink")}, {component("data-plane")}, {"app.kubernetes.io/name=deltagate", "--force", "--grace-period=0"},
	} {
		l.awaitMore(s)
		s.kubectl(append([]string{"delete", "pods", "-l"}, victims...)...)
		s.ready("pods", "-l", workloads)
		s.equal("restarts of the new pods", s.kubectl("get", "pods", "-l", workloads, "-o", "jsonpath={..restartCount}"), "0 0")
	}
	l.awaitMore(s)
	stop()

	l.awaitListed(s)
	// Each read is a kubectl exec, so only a sample is compared byte for byte.
	names := slices.Sorted(maps.Keys(l.acknowledged))
	for chunk := range slices.Chunk(names, len(names)/20) {
		s.awaitFile("load/"+chunk[0], l.acknowledged[chunk[0]])
	}
	s.t.Logf("all %d acknowledged files of %d sent are at the sink", l.count(), l.sent)
}

func withoutOperator(s site) {
	admin := s.sender("default", s.adminToken())
	s.kubectl("scale", "deploy/deltagate-operator", "--replicas=0")
	s.awaitGone("pods", "-l", component("operator"))
	s.kubectl("delete", "pods", "-l", workloads)
	admin.sendUntil("alone.txt", "no operator", "200")
	s.awaitFile("default/alone.txt", "no operator")

	before := s.pods()
	s.apply(routedSource("later"))
	s.equal("the generation seen", s.get("datasource/later", "{.status.observedGeneration}"), "-1")
	s.kubectl("scale", "deploy/deltagate-operator", "--replicas=1")
	s.ready("datasource/later")
	s.sender("later", s.adminToken()).send("later.txt", "later", "200")
	s.equal("the pods", s.pods(), before)
}
