package server_test

import (
	"archive/tar"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/deltagate/deltagate/api"
	"github.com/deltagate/deltagate/bundle"
	"github.com/deltagate/deltagate/dataplane/server/servertest"
)

// sendingTo routes the source "default" to a DataSink, in the flow of that name.
func sendingTo(sink bundle.DataSink) *bundle.Bundle {
	sink.Name = "out"
	config := sources(bundle.DataSource{Name: "default", Routes: []bundle.Route{{Name: "out", To: sink.Ref(), Flow: "default"}}})
	config.DataSinks = []bundle.DataSink{sink}
	return config
}

func httpSink(url string, format bundle.Format) bundle.DataSink {
	return bundle.DataSink{HTTP: &bundle.HTTPSink{Endpoint: bundle.Endpoint{URL: url}, Format: format}}
}

func (p plane) storeNamed(name, mediaType, content string, metadata pairs) string {
	attributes := pairs{api.NameAttribute: name, api.MediaTypeAttribute: mediaType}
	maps.Copy(attributes, metadata)
	return p.store(flowFile(attributes, content), header{"Content-Type": api.PackMediaType, "Filename": ""})
}

func TestLostRepliesMakeNoDuplicatesInAnotherDeltagate(t *testing.T) {
	second := servertest.Start(t, sources(bundle.DataSource{Name: "default"}))
	other := plane{Server: second, t: t}
	target, err := url.Parse(second.URL)
	must(t, err)
	var seen sync.Map
	proxy := &httputil.ReverseProxy{Transport: second.Client.Transport, Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(target) }}
	lossy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, again := seen.LoadOrStore(r.Header.Get("Metadata"), true); !again {
			proxy.ServeHTTP(httptest.NewRecorder(), r)
			panic(http.ErrAbortHandler)
		}
		proxy.ServeHTTP(w, r)
	}))
	defer lossy.Close()

	sink := httpSink(lossy.URL+ingress, bundle.FormatDeltaFi)
	sink.Paused = true
	p := start(t, sendingTo(sink))
	type sent struct{ name, mediaType, content, value string }
	want := map[string]sent{}
	for _, f := range []sent{
		{"a.txt", "text/plain", "", "plain"},
		{"a.txt", "text/plain", strings.Repeat("x", 200_000), "é😀\x7f\n"},
		{"line\nbreak é", "text/plain", "odd name", ""},
		{" spaced ", "text/plain", "much metadata", strings.Repeat("é", 100_000)},
		{"packed", "application/flowfile-v3", flowFile(pairs{"filename": "inner"}, "inner"), ""},
	} {
		want[p.storeNamed(f.name, f.mediaType, f.content, pairs{"k": f.value})] = f
	}
	tooMuch := p.storeNamed("big", "text/plain", "", pairs{"k": strings.Repeat("\x01", 600_000)})
	if d := p.show(tooMuch).Deliveries[0]; !strings.Contains(d.LastError, "DataSink/out is paused") || d.Attempts != 0 {
		t.Errorf("the delivery is %+v", d)
	}
	sink.Paused = false
	must(t, p.Configure(sendingTo(sink)))
	for did := range want {
		p.await(did, "COMPLETE")
	}
	if cause := p.await(tooMuch, "ERROR").Deliveries[0].LastError; !strings.HasPrefix(cause, "the metadata is too large for a header\n") {
		t.Errorf("the cause is %q", cause)
	}

	arrived := other.search("{}")
	for _, file := range arrived {
		f := want[file.Metadata["originalDid"]]
		if file.Name != f.name || file.Metadata["k"] != f.value || other.content(file.DID) != f.content || f.name != "packed" && file.MediaType != f.mediaType {
			t.Errorf("%q arrived as %q, a %s", f.name, file.Name, file.MediaType)
		}
	}
	if len(arrived) != len(want) {
		t.Errorf("%d files arrived, want %d", len(arrived), len(want))
	}
}

func TestRawDeliveryIsWhatAnEgressSinkTakes(t *testing.T) {
	second := servertest.Start(t, servertest.Default())
	sink := httpSink(second.SinkURL, bundle.FormatRaw)
	sink.HTTP.Method = http.MethodPut
	p := start(t, sendingTo(sink))
	did := p.storeNamed("café😀", "text/plain", "content", nil)
	p.await(did, "COMPLETE")
	path := filepath.Join(second.DataDir, "egress-sink", "default", "café😀")
	want := `{"dataSource":"default","did":"` + did + `","filename":"caf\u00e9\ud83d\ude00","flow":"default","originalFilename":"caf\u00e9\ud83d\ude00"}`
	if got := read(t, path+".PUT.metadata.json"); got != want || read(t, path) != "content" {
		t.Errorf("the metadata is %s", got)
	}
}

func TestARejectedFlowFileComesOutOfExportErrors(t *testing.T) {
	second := servertest.Start(t, sources(bundle.DataSource{Name: "default", MaxFileSize: 10}))
	p := start(t, sendingTo(httpSink(second.URL+ingress, bundle.FormatFlowFile)))
	var stream string
	for i := range 20 {
		stream += flowFile(pairs{"filename": strconv.Itoa(i)}, strings.Repeat("x", 11*(i%14/13)))
	}
	dids := strings.Split(p.store(stream, packaged), ",")
	servertest.Eventually(t, "the others arrive", func() bool { return len(p.search(`{"stage":"COMPLETE"}`)) == 19 })
	if cause := p.await(dids[13], "ERROR").Deliveries[0].LastError; !strings.HasPrefix(cause, "the server answered 413") || !strings.Contains(cause, "maxFileSize") {
		t.Errorf("the cause is %q", cause)
	}
	if arrived := (plane{Server: second, t: t}).search("{}"); len(arrived) != 19 {
		t.Errorf("%d files arrived", len(arrived))
	}
	var records []string
	archive := tar.NewReader(strings.NewReader(p.do(post, files+"/export/errors", "{}").Want(200).Body))
	for entry, err := archive.Next(); err != io.EOF; entry, err = archive.Next() {
		if must(t, err); strings.HasSuffix(entry.Name, ".json") {
			records = append(records, entry.Name)
		}
	}
	if len(records) != 1 || records[0] != dids[13]+".json" {
		t.Errorf("the export holds %v", records)
	}
}

func TestABrokenDataSinkQueuesUntilItIsMended(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer right" {
			w.WriteHeader(http.StatusUnauthorized)
		}
	}))
	defer server.Close()
	with := func(token, ca string) *bundle.Bundle {
		sink := httpSink(server.URL, bundle.FormatRaw)
		sink.HTTP.Headers, sink.HTTP.TLS.CA = pairs{"Authorization": "Bearer " + token}, ca
		return sendingTo(sink)
	}
	p := start(t, with("wrong", "not PEM"))
	did := p.store("x")
	shows := func(cause string) {
		servertest.Eventually(t, cause+" shows", func() bool { return strings.Contains(p.show(did).Deliveries[0].LastError, cause) })
	}
	shows("the CA holds no PEM certificate")
	must(t, p.Configure(with("wrong", "")))
	shows("401")
	must(t, p.Configure(with("right", "")))
	p.await(did, "COMPLETE")
}

func TestALateRetryNeverReplacesANewerFile(t *testing.T) {
	p := start(t, sources(servertest.Source("default", "late")))
	older := p.store("older")
	filter := `{"filter":{"dids":["` + older + `"]}}`
	remote, dir, trouble := remoteSink(t, "late")
	rejects := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		_, _ = io.WriteString(w, `{"files":1,"failed":[{"index":0,"rejected":true,"error":"not today"}]}`)
	})
	trouble.Store(&rejects)
	p.config.EgressSinks = []bundle.EgressSink{remote}
	must(t, p.Configure(p.config))
	p.await(older, "ERROR")
	trouble.Store(nil)
	p.await(p.store("newer"), "COMPLETE")
	p.do(post, files+"/resume", filter).Want(200)
	p.await(older, "COMPLETE")
	if got := read(t, dir, "default", "file.txt"); got != "newer" {
		t.Errorf("the sink holds %q", got)
	}
}
