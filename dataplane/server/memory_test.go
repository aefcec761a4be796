package server_test

import (
	"fmt"
	"io"
	"net/http"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/deltagate/deltagate/api"
	"github.com/deltagate/deltagate/dataplane/flowfile"
	"github.com/deltagate/deltagate/dataplane/server/servertest"
)

var compressed = header{"Content-Encoding": "gzip"}

func TestARequestThatCanNeverFitIsNotToldToRetry(t *testing.T) {
	p := start(t, unrouted())
	// A control character is stored as six bytes.
	thousand := gzipped(t, strings.Repeat(flowFile(pairs{"filename": "f", "k": strings.Repeat("\x01", 600)}, ""), 1000))
	p.send(strings.Repeat(thousand, 50), packaged, compressed).Want(413, "128 MiB")
}

func liveHeap() int {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestAFileKeepsNoAttributesThatWereOverridden(t *testing.T) {
	p := start(t, unrouted())
	file := flowFile(pairs{"filename": "f", "k": strings.Repeat("v", 1_000_000)}, "")
	body, sender := io.Pipe()
	before, grown := liveHeap(), 0
	go func() {
		for range 100 {
			_, _ = io.WriteString(sender, file) // a failure shows in the reply
		}
		grown = liveHeap() - before
		_ = sender.Close()
	}()
	p.Stream(t, post, ingress, with(plainFile, packaged, header{"Metadata": `{"k":"v"}`}), body).Want(200)
	if grown > 40<<20 {
		t.Errorf("100 small records hold %d MiB", grown>>20)
	}
}

// tinyKeys takes far more memory as a map than as text.
func tinyKeys() pairs {
	keys := pairs{}
	for i := range int64(200_000) {
		keys[strconv.FormatInt(i, 36)] = ""
	}
	return keys
}

// crowd leaves too little of the server's memory for tinyKeys, but enough for their text.
func (p plane) crowd() {
	for range 36 {
		_, reply := p.begin("Content-Length: 5\r\nExpect: 100-continue\r\nPadding: "+strings.Repeat("x", 1<<20), "")
		if status, _ := reply(); status != http.StatusContinue {
			p.t.Fatalf("got %d", status)
		}
	}
}

func TestManySmallKeysCountAsTheMemoryThatTheyTake(t *testing.T) {
	p, keys := start(t, unrouted()), tinyKeys()
	metadata := header{"Metadata": toJSON(t, keys)}
	did := p.store("x", metadata)
	p.show(did)
	attributes := gzipped(t, flowFile(keys, "x"))
	named := header{"Content-Type": flowfile.MediaTypeV3}
	p.store(attributes, named, compressed)

	p.crowd()
	p.store("x", header{"Metadata": fmt.Sprintf(`{"k":%q}`, strings.Repeat(`{,`, 500_000))})
	for name, status := range map[string]int{
		"Metadata":   p.send("x", metadata).Status,
		"attributes": p.send(attributes, named, compressed).Status,
		"record":     p.do(get, files+"/"+did, "").Status,
		"export":     p.do(get, files+"/export/"+did, "").Status,
	} {
		if status != http.StatusServiceUnavailable {
			t.Errorf("%s: got %d", name, status)
		}
	}
}

func TestAnImportedRecordCountsAsTheMemoryThatItTakes(t *testing.T) {
	p := start(t, unrouted())
	withActions := func(count int) (string, string) {
		did, entries := foreign("default", 1)
		entries[0].body = strings.Replace(entries[0].body, `{"n":"Split"`, strings.Repeat("{},", count)+`{"n":"Split"`, 1)
		return did, pack(t, entries...)
	}
	_, archive := withActions(200_000)
	p.do(post, files+"/import", archive).Want(413, "too many")
	did, archive := withActions(50_000)
	p.load(archive)
	p.show(did)
	p.crowd()
	p.do(get, files+"/"+did, "").Want(503)
	p.do(get, files+"/"+did+"/content", "").Want(503)
}

func TestValuesWithManyPartsAreNotTakenForKeys(t *testing.T) {
	p := start(t, unrouted())
	did := p.store("x", header{"Metadata": `{"k":[` + strings.Repeat("0,", 524_000) + `0]}`})
	p.do(post, files+"/annotate/"+did, "k="+strings.Repeat(",", 1_040_000), header{"Content-Type": "application/x-www-form-urlencoded"}).Want(200)
}

func TestAPageEndsBeforeItsRecordsOutgrowMemory(t *testing.T) {
	p := start(t, unrouted())
	metadata := header{"Metadata": toJSON(t, tinyKeys())}
	p.store("x", metadata)
	p.store("x")
	page := servertest.Decode[api.SearchResult](p.do(post, files+"/search", "{}"))
	rest := servertest.Decode[api.SearchResult](p.do(post, files+"/search", `{"cursor":"`+page.Cursor+`"}`))
	if len(page.DeltaFiles) != 1 || len(rest.DeltaFiles) != 1 || len(rest.DeltaFiles[0].Metadata) != 200_000 || rest.Cursor != "" {
		t.Errorf("the pages have %d and %d files", len(page.DeltaFiles), len(rest.DeltaFiles))
	}
}
