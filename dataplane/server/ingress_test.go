package server_test

import (
	"bufio"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/deltagate/deltagate/bundle"
	"github.com/deltagate/deltagate/dataplane/disk"
	"github.com/deltagate/deltagate/dataplane/server"
	"github.com/deltagate/deltagate/dataplane/server/servertest"
)

func TestValuesComeFromTheStrongestSource(t *testing.T) {
	p := start(t, sources(
		bundle.DataSource{Name: "default"}, bundle.DataSource{Name: "meta"},
		bundle.DataSource{Name: "orders", Aliases: []string{"Orders_EU"}, Metadata: pairs{"team": "a", "env": "dev"}},
	))
	attributes := pairs{"filename": "attr", "dataSource": "orders", "env": "attr"}
	const metadata = `{"filename":"meta","dataSource":"meta","env":"meta"}`
	fromMetadata := pairs{"filename": "meta", "dataSource": "meta", "env": "meta"}
	for _, c := range []struct {
		headers      header
		body         string
		name, source string
		metadata     pairs
	}{
		{nil, "", "file.txt", "default", pairs{}},
		{header{"Metadata": metadata}, "x", "file.txt", "default", fromMetadata},
		{header{"Content-Type": "application/flowfile-v3", "Metadata": metadata}, flowFile(attributes, "x"), "file.txt", "default", fromMetadata},
		{header{"Content-Type": "application/flowfile-v3", "Filename": "", "DataSource": "", "Metadata": metadata}, flowFile(attributes, "x"), "meta", "meta", fromMetadata},
		{header{"Content-Type": "Application/FlowFile-V3; charset=UTF-8", "Filename": "", "DataSource": ""}, flowFile(attributes, "x"), "attr", "orders",
			pairs{"filename": "attr", "dataSource": "orders", "env": "attr", "team": "a"}},
		{header{"DataSource": "Orders_EU", "Metadata": `{"env":"prod"}`}, "x", "file.txt", "orders", pairs{"team": "a", "env": "prod"}},
		{header{"DataSource": "ORDERS"}, "x", "file.txt", "orders", pairs{"team": "a", "env": "dev"}},
		{header{"Metadata": "\ufeff" + `{"n": 1.50, "null": null, "o": {"a": [1, "<"]}, "s": "\u00e9"}`}, "x", "file.txt", "default",
			pairs{"n": "1.50", "null": "null", "o": `{"a":[1,"<"]}`, "s": "é"}},
		{header{"Filename": "café%20.txt", "Metadata": `{"k":"é"}`}, "x", "café%20.txt", "default", pairs{"k": "é"}},
		{header{"Filename": "caf\xe9", "Metadata": "{\"k\":\"\xe9\"}"}, "x", "café", "default", pairs{"k": "é"}},
	} {
		file := p.show(p.store(c.body, c.headers))
		if file.Name != c.name || file.DataSource != c.source || !maps.Equal(file.Metadata, c.metadata) || !file.Unrouted || file.Stage != "COMPLETE" {
			t.Errorf("%q gives %+v", c.headers, file)
		}
	}
}

func TestEachFlowFileIsResolvedOnItsOwnAndNeverUnpackedTwice(t *testing.T) {
	p := start(t, sources(bundle.DataSource{Name: "a"}, bundle.DataSource{Name: "b"}))
	inner := flowFile(pairs{"filename": "inner"}, "x")
	stream := flowFile(pairs{"filename": "1", "dataSource": "a"}, inner) + flowFile(pairs{"filename": "2", "dataSource": "b"}, "")
	for _, marker := range []header{nil, {"Content-Encoding": "GZIP"}, {"flowfile-gzipped": "true"}} {
		body := stream
		if marker != nil {
			body = gzipped(t, stream)
		}
		var got []string
		for did := range strings.SplitSeq(p.store(body, packaged, header{"DataSource": ""}, marker), ",") {
			file := p.show(did)
			got = append(got, file.Name, file.DataSource, file.MediaType, p.content(did))
		}
		if want := []string{"1", "a", "application/octet-stream", inner, "2", "b", "application/octet-stream", ""}; fmt.Sprint(got) != fmt.Sprint(want) {
			t.Errorf("with %v: got %q", marker, got)
		}
	}
}

func TestPreflightOffersWhatNiFiNeeds(t *testing.T) {
	got := start(t, servertest.Default()).do(http.MethodHead, ingress, "").Want(200).Header
	for name, want := range (header{"Accept": "application/flowfile-v3,application/flowfile-v2", "Accept-Encoding": "gzip", "x-nifi-transfer-protocol-version": "3"}) {
		if got.Get(name) != want {
			t.Errorf("%s is %q", name, got.Get(name))
		}
	}
}

func TestARefusalNamesItsCauseAndStoresNothing(t *testing.T) {
	p := start(t, sources(bundle.DataSource{Name: "default"}, bundle.DataSource{Name: "paused", Paused: true}, bundle.DataSource{Name: "small", MaxFileSize: 10}))
	named, large := pairs{"filename": "a"}, strings.Repeat("x", 2<<20)
	good := flowFile(named, "x") + flowFile(named, large)
	for name, c := range map[string]struct {
		headers header
		body    string
		status  int
		cause   string
	}{
		"no type":             {header{"Content-Type": ""}, "x", 400, "Content-Type"},
		"no name":             {header{"Filename": ""}, "x", 400, "Filename"},
		"no source":           {header{"DataSource": ""}, "x", 400, "DataSource"},
		"unknown source":      {header{"DataSource": "nope"}, "x", 400, `"nope" does not exist`},
		"metadata a list":     {header{"Metadata": `["a"]`}, "x", 400, "Metadata header must be a JSON object"},
		"metadata null":       {header{"Metadata": `null`}, "x", 400, "Metadata header must be a JSON object"},
		"metadata broken":     {header{"Metadata": `{"a":`}, "x", 400, "Metadata header is not a valid JSON"},
		"NUL in the name":     {header{"Filename": "", "Metadata": `{"filename":"a\u0000"}`}, "x", 400, "NUL"},
		"long name":           {header{"Filename": strings.Repeat("n", 4097)}, "x", 400, "4 KiB"},
		"no FlowFile":         {packaged, "", 400, "FlowFile"},
		"last one cut":        {packaged, good + flowFile(named, "abc")[:30], 400, "FlowFile 3"},
		"last one unnamed":    {packaged, good + flowFile(pairs{"a": "b"}, "x"), 400, "FlowFile 3: the file has no name"},
		"not gzip":            {header{"Content-Encoding": "gzip"}, "plain text, not gzip", 400, "not valid gzip"},
		"gzip cut":            {header{"Content-Encoding": "gzip"}, strings.TrimSuffix(gzipped(t, large), "\x00"), 400, "not valid gzip"},
		"FlowFiles' gzip cut": {header{"Content-Type": packaged["Content-Type"], "Content-Encoding": "gzip"}, strings.TrimSuffix(gzipped(t, good), "\x00"), 400, "not valid gzip"},
		"other encoding":      {header{"Content-Encoding": "br"}, "x", 415, `"br"`},
		"paused":              {header{"DataSource": "paused"}, "x", 503, "paused"},
		"too large":           {header{"DataSource": "small"}, "12345678901", 413, "maxFileSize"},
		"too large inflated":  {header{"DataSource": "small", "Content-Encoding": "gzip"}, gzipped(t, large), 413, "maxFileSize"},
		"much metadata":       {header{"Metadata": `{"k":"` + large[:1<<20] + `"}`}, "x", 413, "1 MiB"},
		"many attributes":     {packaged, flowFile(pairs{"filename": "a", "k": large[:1<<20]}, "x"), 413, "1 MiB"},
		"much metadata in all": {header{"Content-Type": packaged["Content-Type"], "Metadata": `{"k":"` + large[:1<<19] + `"}`},
			strings.Repeat(flowFile(named, "x"), 128), 413, "64 MiB"},
		"many files": {packaged, strings.Repeat(flowFile(named, "x"), 100_001), 413, "100,000"},
	} {
		t.Run(name, func(t *testing.T) {
			p := plane{Server: p.Server, t: t}
			reply := p.send(c.body, c.headers).Want(c.status, c.cause)
			if retry := reply.Header.Get("Retry-After"); (retry != "") != (c.status == 503) {
				t.Errorf("Retry-After is %q", retry)
			}
			p.wantNothingStored()
		})
	}
	p.store("1234567890", header{"DataSource": "small"})
	p.store("x", header{"Filename": strings.Repeat("n", 4096)})
}

// begin sends the start of a request over a connection of its own.
func (p plane) begin(headers, body string) (*net.TCPConn, func() (int, string)) {
	conn, err := net.Dial("tcp", strings.TrimPrefix(p.URL, "http://"))
	must(p.t, err)
	p.t.Cleanup(func() { _ = conn.Close() })
	_, err = io.WriteString(conn, "POST "+ingress+" HTTP/1.1\r\nHost: localhost\r\nContent-Type: text/plain\r\nFilename: a\r\nDataSource: default\r\n"+headers+"\r\n\r\n"+body)
	must(p.t, err)
	replies := bufio.NewReader(conn)
	return conn.(*net.TCPConn), func() (int, string) {
		response, err := http.ReadResponse(replies, nil)
		must(p.t, err)
		defer response.Body.Close()
		text, err := io.ReadAll(response.Body)
		must(p.t, err)
		return response.StatusCode, string(text)
	}
}

func TestACutOffUploadStoresNothing(t *testing.T) {
	p := start(t, servertest.Default())
	for _, c := range [][2]string{
		{"Content-Length: 10", "short"},
		{"Content-Length: 9000000", strings.Repeat("x", 3<<20)},
		{"Transfer-Encoding: chunked", "5\r\nwhole\r\n"},
	} {
		conn, reply := p.begin(c[0], c[1])
		must(t, conn.CloseWrite())
		if status, text := reply(); status != 400 || !strings.Contains(text, "cut off") {
			t.Errorf("%s: got %d %q", c[0], status, text)
		}
		p.wantNothingStored()
	}
}

func TestAStopFinishesRequestsInFlight(t *testing.T) {
	p := start(t, servertest.Default())
	conn, reply := p.begin("Content-Length: 5\r\nExpect: 100-continue", "")
	if status, _ := reply(); status != http.StatusContinue {
		t.Fatalf("got %d", status)
	}
	stopped := make(chan error, 1)
	go func() { stopped <- p.Stop() }()
	servertest.Eventually(t, "the server stops listening", func() bool {
		probe, err := net.Dial("tcp", conn.RemoteAddr().String())
		return err != nil || probe.Close() != nil
	})
	_, err := io.WriteString(conn, "whole")
	must(t, err)
	status, did := reply()
	must(t, <-stopped)
	if got := p.restart(p.config).content(did); status != 200 || got != "whole" {
		t.Errorf("got %d and then %q", status, got)
	}
}

func TestOverloadIsA503ThatPasses(t *testing.T) {
	p := start(t, servertest.Default())
	var conns []net.Conn
	for status := http.StatusContinue; status != http.StatusServiceUnavailable; {
		if len(conns) > 100 {
			t.Fatal("memory for waiting requests has no bound")
		}
		conn, reply := p.begin("Content-Length: 5\r\nExpect: 100-continue\r\nPadding: "+strings.Repeat("x", 1<<20), "")
		status, _ = reply()
		conns = append(conns, conn)
	}
	for _, conn := range conns {
		must(t, conn.Close())
	}
	servertest.Eventually(t, "the server recovers", func() bool {
		return p.send("x", header{"Padding": strings.Repeat("x", 1<<20)}).Status == 200
	})
}

func TestIngressStopsAtTheReserve(t *testing.T) {
	const reserve = 64 << 20
	var free atomic.Int64
	free.Store(reserve + 1<<20)
	p := start(t, sources(bundle.DataSource{Name: "default"}), func(o *server.Options) {
		o.DatabaseURL, o.ObjectStoreURL = "", "" // only a volume has a reserve
		o.Tap = &disk.Tap{
			Space: func() disk.Space { return disk.Space{Total: 1 << 30, Free: free.Load()} },
			Before: func(op disk.Op, path string) error {
				if op == disk.OpWrite && strings.Contains(path, "incoming") {
					free.Add(-1 << 20)
				}
				return nil
			},
		}
	})
	large := strings.Repeat("x", 3<<20)
	for _, reply := range []*servertest.Reply{
		p.send(large), p.send(gzipped(t, large), header{"Content-Encoding": "gzip"}), p.send("small"), p.send(""),
	} {
		if reply.Want(413, "out of disk space").Header.Get("Retry-After") == "" {
			t.Error("there is no Retry-After")
		}
	}
	p.wantNothingStored()
	free.Store(1 << 30)
	p.store(large)
}

func TestAnIdempotencyKeyStoresOnce(t *testing.T) {
	config := sources(bundle.DataSource{Name: "default"}, bundle.DataSource{Name: "other"})
	p, key := start(t, config), header{"Idempotency-Key": "k"}
	stream := flowFile(pairs{"filename": "a"}, strings.Repeat("x", 1<<20)) + flowFile(pairs{"filename": "b"}, "y")
	replies := make([]*servertest.Reply, 8)
	var senders sync.WaitGroup
	for i := range replies {
		senders.Go(func() { replies[i] = p.send(stream, packaged, key) })
	}
	senders.Wait()
	p = p.restart(config)
	replies = append(replies, p.send(gzipped(t, stream), packaged, key, header{"Content-Encoding": "gzip"}))
	for _, reply := range replies {
		reply.Want(200, replies[0].Body)
	}
	p.send(stream[:len(stream)-1]+"z", packaged, key).Want(422, "Idempotency-Key")
	p.send(stream, packaged, key, header{"Filename": "renamed"}).Want(422)
	if stored := p.search("{}"); len(stored) != 2 || len(p.objects()) != 1 {
		t.Errorf("%d records and the objects %v were stored", len(stored), p.objects())
	}
	if p.store(stream, packaged, key, header{"DataSource": "other"}) == replies[0].Body {
		t.Error("another source shares the key")
	}
}

func TestSendersInOneLargeBatchKeepTheirOwnBytes(t *testing.T) {
	p := start(t, unrouted())
	dids := make([]string, 64)
	body := func(i int) string { return strings.Repeat(fmt.Sprint(i, ";"), 1+i*2000) }
	var senders sync.WaitGroup
	for i := range dids {
		senders.Go(func() { dids[i] = p.send(body(i)).Body })
	}
	senders.Wait()
	p = p.restart(p.config) // so that nothing is read from memory
	for i, did := range dids {
		if p.content(did) != body(i) {
			t.Errorf("file %d has other bytes", i)
		}
	}
}
