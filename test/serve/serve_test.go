// Package serve_test runs the binary as the manual says to.
package serve_test

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/deltagate/deltagate/dataplane/server/servertest"
	"github.com/deltagate/deltagate/test/binary"
	"github.com/deltagate/deltagate/test/programs"
)

func TestMain(m *testing.M) { binary.Main(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(path ...string) string {
	data, _ := os.ReadFile(filepath.Join(path...)) // a missing file reads as empty
	return string(data)
}

// send returns the status of an ingress to source.
func send(t *testing.T, url, source, token string) int {
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, url+"/api/v2/deltafile/ingress", strings.NewReader("hello"))
	must(t, err)
	request.Header = http.Header{"Content-Type": {"text/plain"}, "Filename": {"a.txt"}, "Datasource": {source}}
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := http.DefaultClient.Do(request)
	must(t, err)
	defer response.Body.Close()
	return response.StatusCode
}

func TestTheReadmesCurlDeliversAFile(t *testing.T) {
	curl, readme, dir := programs.Need(t, "curl"), read("../../README.md"), t.TempDir()
	line := regexp.MustCompile(`(?m)^curl (http://127.0.0.1:8080)(.*)$`).FindStringSubmatch(readme)
	if line == nil {
		t.Fatal("the README has no curl")
	}
	command := exec.Command("sh", "-c", `"$0" --fail-with-body --noproxy '*' `+binary.Serve(t, dir).URL+line[2], curl)
	command.Dir = "../.."
	must(t, programs.Complete(command))
	servertest.Eventually(t, "the file appears", func() bool { return read(dir, "egress-sink", "default", "README.md") == readme })
}

func TestOffLoopbackItAsksForCredentials(t *testing.T) {
	dir := t.TempDir()
	url := binary.Serve(t, dir, "--listen", ":0").URL
	token := strings.TrimSpace(read(dir, "_store", "admin-token"))
	if without, with := send(t, url, "default", ""), send(t, url, "default", token); without != 401 || with != 200 {
		t.Errorf("got %d without the token and %d with it", without, with)
	}
}

func TestVariablesAdjustTheDefaultSink(t *testing.T) {
	t.Setenv("EGRESS_SINK_DROP_METADATA", "Yes")
	dir := t.TempDir()
	send(t, binary.Serve(t, dir).URL, "default", "")
	servertest.Eventually(t, "the file appears", func() bool { return read(dir, "egress-sink", "default", "a.txt") == "hello" })
	if entries, _ := os.ReadDir(filepath.Join(dir, "egress-sink", "default")); len(entries) != 1 {
		t.Errorf("the sink holds %v", entries)
	}

	t.Setenv("EGRESS_SINK_ENABLED", "false")
	dir = t.TempDir()
	status := send(t, binary.Serve(t, dir).URL, "default", "")
	if entries, _ := os.ReadDir(dir); status != 200 || len(entries) != 1 {
		t.Errorf("got %d, and the directory holds %v", status, entries)
	}
}

func TestManifestsAreReloaded(t *testing.T) {
	dir, config := t.TempDir(), filepath.Join(t.TempDir(), "config.yaml")
	const head = "---\napiVersion: deltagate.io/v1alpha1\n"
	source := head + "kind: DataSource\nmetadata: {name: orders}\nspec: {routes: [{name: out, to: {name: archive}, flow: eu}]}\n"
	must(t, os.WriteFile(config, []byte(source), 0o600))
	url := binary.Serve(t, dir, "--config", config).URL
	if known, unknown := send(t, url, "orders", ""), send(t, url, "default", ""); known != 200 || unknown != 400 {
		t.Fatalf("got %d and %d", known, unknown)
	}
	must(t, os.WriteFile(config, []byte(source+head+"kind: EgressSink\nmetadata: {name: archive}\n"), 0o600))
	servertest.Eventually(t, "the queued file reaches the new sink", func() bool { return read(dir, "archive", "eu", "a.txt") == "hello" })
}
