package server_test

import (
	"encoding/json"
	"io"
	"io/fs"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/deltagate/deltagate/bundle"
	"github.com/deltagate/deltagate/dataplane/egresssink"
	"github.com/deltagate/deltagate/dataplane/server/servertest"
)

// remoteSink runs a sink behind its private API. While trouble holds a handler, that answers instead.
func remoteSink(t *testing.T, name string) (spec bundle.EgressSink, dir string, trouble *atomic.Pointer[http.HandlerFunc]) {
	dir, trouble = t.TempDir(), &atomic.Pointer[http.HandlerFunc]{}
	sink, err := egresssink.Open(egresssink.Options{Dir: dir, Log: slog.New(slog.DiscardHandler)})
	must(t, err)
	private := sink.APIHandler("secret")
	remote := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if instead := trouble.Load(); instead != nil {
			(*instead)(w, r)
			return
		}
		private.ServeHTTP(w, r)
	}))
	t.Cleanup(func() {
		remote.Close()
		must(t, sink.Close())
	})
	return bundle.EgressSink{Name: name, URL: remote.URL, Token: "secret"}, dir, trouble
}

func metadataAt(t *testing.T, path string) (metadata pairs) {
	must(t, json.Unmarshal([]byte(read(t, path+".POST.metadata.json")), &metadata))
	return metadata
}

func TestEveryNameArrivesAsItsOwnFile(t *testing.T) {
	remote, remoteDir, _ := remoteSink(t, "remote")
	p := start(t, &bundle.Bundle{
		DataSources: []bundle.DataSource{servertest.Source("default", "local", "remote")},
		EgressSinks: []bundle.EgressSink{{Name: "local"}, remote},
	})
	names := []string{
		`say "hi".txt`, "it's", "a/x", "b/x", "a//x", "a", "../../escape", "/absolute", `back\slash`, "café.txt", "line\nbreak",
		strings.Repeat("n", 250), strings.Repeat("n", 249) + "m", strings.Repeat("é", 2048), "a/x.POST.metadata.json",
	}
	want := pairs{}
	for _, name := range names {
		want[p.store(flowFile(pairs{"filename": name}, name), packaged)] = name
	}
	much := strings.Repeat("é", (1<<20-len("k"))/2)
	escaped := p.store("escaped", header{"Filename": "escaped", "Metadata": `{"k":` + strconv.QuoteToASCII(much) + `}`})
	want[escaped] = "escaped"
	for did := range want {
		p.await(did, "COMPLETE")
	}

	for _, dir := range []string{filepath.Join(p.DataDir, "local", "default"), filepath.Join(remoteDir, "default")} {
		got := pairs{}
		must(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() || strings.HasSuffix(path, ".POST.metadata.json") {
				return err
			}
			metadata := metadataAt(t, path)
			if got[metadata["did"]] = read(t, path); metadata["filename"] != read(t, path) {
				t.Errorf("%s has the metadata of %q", path, metadata["filename"])
			}
			return nil
		}))
		if !maps.Equal(got, want) {
			t.Errorf("%s holds %.300q, want %.300q", dir, got, want)
		}
		standard := pairs{"k": much, "did": escaped, "dataSource": "default", "flow": "default", "filename": "escaped", "originalFilename": "escaped"}
		if got := metadataAt(t, filepath.Join(dir, "escaped")); !maps.Equal(got, standard) {
			t.Errorf("the metadata is %.50q", got)
		}
	}
}

func TestFilesWaitForATroubledSinkAndDelayNoOther(t *testing.T) {
	release := make(chan struct{})
	for name, c := range map[string]struct {
		handler http.HandlerFunc
		cause   string
	}{
		"401":      {func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) }, "401"},
		"404":      {http.NotFound, "404"},
		"redirect": {http.RedirectHandler("/elsewhere", http.StatusTemporaryRedirect).ServeHTTP, "307"},
		"hang":     {func(http.ResponseWriter, *http.Request) { <-release; panic(http.ErrAbortHandler) }, ""},
	} {
		t.Run(name, func(t *testing.T) {
			remote, dir, trouble := remoteSink(t, "remote")
			trouble.Store(&c.handler)
			p := start(t, &bundle.Bundle{
				DataSources: []bundle.DataSource{servertest.Source("default", "local", "remote")},
				EgressSinks: []bundle.EgressSink{{Name: "local"}, remote},
			})
			var last string
			for i := range 20 {
				last = p.store(strconv.Itoa(i))
			}
			servertest.Eventually(t, "one sink has the file and the other's trouble shows", func() bool {
				d := p.show(last).Deliveries
				return d[0].State == "COMPLETE" && d[1].State == "IN_FLIGHT" && strings.Contains(d[1].LastError, c.cause) && !d[1].NextAttempt.IsZero()
			})
			trouble.Store(nil)
			if name == "hang" {
				close(release)
			}
			servertest.Eventually(t, "the backlog drains", func() bool { return len(p.search(`{"stage":"COMPLETE"}`)) == 20 })
			if got := read(t, dir, "default", "file.txt"); got != "19" {
				t.Errorf("the sink holds version %s", got)
			}
		})
	}
}

func TestQueuedFilesOutliveRestartsAndTheirRoute(t *testing.T) {
	p := start(t, sources(servertest.Source("default", "later")))
	did := p.store("queued")
	if d := p.show(did).Deliveries[0]; d.State != "IN_FLIGHT" || !strings.Contains(d.LastError, "EgressSink/later does not exist") {
		t.Errorf("the delivery is %+v", d)
	}
	p = p.restart(sources(servertest.Source("default")))
	must(t, p.Configure(&bundle.Bundle{EgressSinks: []bundle.EgressSink{{Name: "later", DropMetadata: true}}}))
	if d := p.await(did, "COMPLETE").Deliveries[0]; d.Attempts != 1 || d.LastError != "" || !d.NextAttempt.IsZero() {
		t.Errorf("the delivery is %+v", d)
	}
	if entries, err := os.ReadDir(filepath.Join(p.DataDir, "later", "default")); err != nil || len(entries) != 1 {
		t.Errorf("the sink holds %v, %v", entries, err)
	}
}

func TestADamagedFileFailsAloneAndNeverArrives(t *testing.T) {
	remote, remoteDir, _ := remoteSink(t, "remote")
	config := sources(servertest.Source("default", "local", "remote"))
	p := start(t, config)
	good, bad := p.store("good", header{"Filename": "good"}), p.store(strings.Repeat("x", 200_000), header{"Filename": "bad"})
	p = p.damaged(1000)
	after := p.store("after", header{"Filename": "after"})
	config.EgressSinks = []bundle.EgressSink{{Name: "local"}, remote}
	must(t, p.Configure(config))

	p.await(good, "COMPLETE")
	p.await(after, "COMPLETE")
	if file := p.await(bad, "ERROR"); !strings.Contains(file.ErrorCause, "checksum") {
		t.Errorf("the cause is %q", file.ErrorCause)
	}
	for _, dir := range []string{filepath.Join(p.DataDir, "local"), remoteDir} {
		if found, _ := filepath.Glob(filepath.Join(dir, "default", "bad*")); len(found) > 0 {
			t.Errorf("the sink holds %v", found)
		}
	}
}

func TestTheSinkAndMetricsAreOffered(t *testing.T) {
	p := start(t, servertest.Default())
	p.await(p.store("12345"), "COMPLETE")
	p.send("", header{"DataSource": "nope"}).Want(400)
	fetch := func(url string, headers http.Header) (int, string) {
		request, err := http.NewRequestWithContext(t.Context(), get, url, nil)
		must(t, err)
		maps.Copy(request.Header, headers)
		response, err := p.Client.Do(request)
		must(t, err)
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		must(t, err)
		return response.StatusCode, string(body)
	}
	if status, _ := fetch(p.SinkURL+"/", http.Header{"Deltafimetadata": {`{"flow":"direct","filename":"a"}`}}); status != 200 || read(t, p.DataDir, "egress-sink", "direct", "a") != "" {
		t.Errorf("the sink answers %d", status)
	}
	if status, _ := fetch(p.SinkURL+"/capture", http.Header{"Sec-Fetch-Site": {"cross-site"}}); status != 403 {
		t.Errorf("the sink answers a web page with %d", status)
	}
	for _, want := range []string{
		`deltagate_ingested_files_total{data_source="default"} 1`, `deltagate_ingested_bytes_total{data_source="default"} 5`,
		`deltagate_delivered_files_total{kind="EgressSink",sink="egress-sink"} 1`,
		`deltagate_requests_total{action="ingress",code="400"} 1`, `deltagate_sink_up{kind="EgressSink",sink="egress-sink"} 1`,
	} {
		servertest.Eventually(t, "the metrics show "+want, func() bool {
			_, metrics := fetch(p.MetricsURL+"/metrics", nil)
			return strings.Contains(metrics, want+"\n")
		})
	}
}
