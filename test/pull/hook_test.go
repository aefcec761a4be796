package pull_test

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/deltagate/deltagate/dataplane/server/servertest"
	"github.com/deltagate/deltagate/test/programs"
	"github.com/deltagate/deltagate/test/services"
)

const example = "../../examples/hook/"

func read(t *testing.T, path string) string {
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

func TestTheManualShowsTheExample(t *testing.T) {
	manual, program := read(t, "../../docs/pulls.md"), read(t, example+"main.go")
	if _, handler, found := strings.Cut(program, "// nextLine"); !found || !strings.Contains(manual, handler) {
		t.Error("docs/pulls.md does not show the example's handler as it is")
	}
}

// startExample runs the example hook on a new log, and returns its address.
func startExample(t *testing.T) (address string, events *os.File) {
	dir := t.TempDir()
	events, err := os.Create(filepath.Join(dir, "events.log"))
	must(t, err)
	t.Cleanup(func() { _ = events.Close() })
	must(t, programs.Complete(exec.Command("go", "build", "-o", dir, example)))
	must(t, services.FreeAddresses(&address))
	hook := exec.CommandContext(t.Context(), filepath.Join(dir, "hook"), address, events.Name())
	must(t, hook.Start())
	t.Cleanup(func() { _ = hook.Wait() })
	servertest.Eventually(t, "the hook listens", func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	})
	return address, events
}

func TestTheExampleHookGivesEachLineOnceThroughKills(t *testing.T) {
	address, events := startExample(t)
	var want []string
	for i := range 30 {
		line := fmt.Sprintf("event %03d\n", i)
		fmt.Fprint(events, line)
		want = append(want, fmt.Sprintf("event-%d.txt=%s", 10*i, line))
	}
	fmt.Fprint(events, "unfinished")
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: address})
	manifests := func(trap *trap, more string) string {
		return strings.Replace(read(t, example+"source.yaml"), "http://127.0.0.1:9000/", trap.URL, 1) + more
	}
	at := func(cursor string) func(*http.Request) bool {
		return func(r *http.Request) bool { return r.Header.Get("Deltagate-Cursor") == cursor }
	}

	t.Run("embedded", func(t *testing.T) {
		p, trap := alone(t), newTrap(t, proxy)
		for _, cursor := range []string{"", "100", "300"} {
			p.killAt(trap, manifests(trap, ""), at(cursor))
		}
		p.start(manifests(trap, ""))
		p.awaitRun()
		p.wantExactly(want...)
	})

	t.Run("another replica takes over", func(t *testing.T) {
		var fromSecond atomic.Int32
		p, trap := twoReplicas(t), newTrap(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Replica") == "second" {
				fromSecond.Add(1)
			}
			proxy.ServeHTTP(w, r)
		}))
		trap.set(at("100"))
		p.startReplica(p.dirs[0], manifests(trap, ""))
		servertest.Eventually(t, "the first replica is stuck", trap.sprung.Load)
		p.startReplica(p.dirs[1], manifests(trap, "      headers: {Replica: second}\n"))
		must(t, p.client().Pull(t.Context(), "events"))
		if p.wantExactly(want[:10]...); fromSecond.Load() > 0 {
			t.Error("two runs overlap")
		}
		p.replicas[0].Kill()
		p.expireLeases()
		servertest.Eventually(t, "the second replica has had every line", func() bool { return fromSecond.Load() > 20 })
		p.wantExactly(want...)
	})
}
