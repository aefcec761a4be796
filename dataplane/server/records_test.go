package server_test

import (
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"maps"
	"mime"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/google/uuid"

	"github.com/deltagate/deltagate/api"
	"github.com/deltagate/deltagate/bundle"
	"github.com/deltagate/deltagate/dataplane/content/contenttest"
	"github.com/deltagate/deltagate/dataplane/server/servertest"
)

func unrouted() *bundle.Bundle { return sources(bundle.DataSource{Name: "default"}) }

func TestContentIsServedInRangesAndStaysInert(t *testing.T) {
	p := start(t, unrouted())
	data := string(contenttest.Bytes(1, 200_000))
	for _, name := range []string{`plain.html`, `a "b"\c;.html`, "é\r\nX: y.html", "tab\t.html"} {
		path := files + "/" + p.store(data, header{"Filename": "", "Metadata": toJSON(t, pairs{"filename": name}), "Content-Type": "text/html"}) + "/content"
		got := p.do(get, path, "").Want(200, data).Header
		_, parameters, err := mime.ParseMediaType(got.Get("Content-Disposition"))
		if err != nil || parameters["filename"] != strings.ReplaceAll(name, "\t", "_") || got.Get("Content-Type") != "text/html" ||
			got.Get("X-Content-Type-Options") != "nosniff" || !strings.Contains(got.Get("Content-Security-Policy"), "sandbox") {
			t.Errorf("%q is served with %v", name, got)
		}
		if part := p.do(get, path, "", header{"Range": "bytes=65530-65545"}).Want(206).Body; part != data[65530:65546] {
			t.Errorf("the range is %q", part)
		}
		p.do(get, path, "", header{"Range": "bytes=200000-"}).Want(416)
		if size := p.do(http.MethodHead, path, "").Want(200).Header.Get("Content-Length"); size != "200000" {
			t.Errorf("HEAD gives the size %s", size)
		}
	}
	p.do(get, files+"/"+uuid.NewString(), "").Want(404, "no DeltaFile")
	p.do(get, files+"/nonsense/content", "").Want(400, "not a UUID")
}

func TestDamagedContentIsAnErrorNeverAnAnswer(t *testing.T) {
	for _, size := range []int{100, 300_000} {
		p := start(t, unrouted())
		did := p.store(strings.Repeat("x", size))
		p = p.damaged(0)
		for _, path := range []string{files + "/" + did + "/content", files + "/export/" + did} {
			if size < 1000 {
				p.do(get, path, "").Want(500, "checksum")
			} else {
				p.wantBroken(get, path, "")
			}
		}
	}
}

func TestNoSegmentReachesAnotherFilesBytes(t *testing.T) {
	p := start(t, unrouted())
	named := pairs{"filename": "a"}
	dids := strings.Split(p.store(flowFile(named, "before")+flowFile(named, "0123456789")+flowFile(named, "after"), packaged), ",")
	mine, theirs := p.show(dids[1]).Content[0].Segments[0], p.show(dids[2]).Content[0].Segments[0]
	segment := func(s api.Segment, offset, size int64) string {
		s.Offset, s.Size = offset, size
		return toJSON(t, api.ContentRequest{DID: dids[1], Segment: &s, Name: "part?>", MediaType: "text/csv"})
	}
	pointer := func(rest string) string { return `{"did":"` + dids[1] + `"` + rest + `}` }
	for _, c := range []struct {
		request string
		status  int
		body    string
	}{
		{segment(mine, 2, 3), 200, "234"},
		{segment(mine, 10, 0), 200, ""},
		{segment(mine, 0, 11), 400, "outside"},
		{segment(mine, 14, 5), 400, "outside"},
		{segment(mine, -10, 6), 400, "negative"},
		{segment(mine, 5, 1<<63-1), 400, "outside"},
		{segment(theirs, 0, 5), 404, "no segment"},
		{pointer(`,"tags":[]`), 200, "0123456789"},
		{pointer(`,"actionIndex":0,"offset":8`), 200, "89"},
		{pointer(`,"offset":8,"size":3`), 400, "outside"},
		{pointer(`,"offset":-1`), 400, "outside"},
		{pointer(`,"flowNumber":1`), 404, "no flow"},
		{pointer(`,"actionIndex":1`), 404, "no action"},
		{pointer(`,"contentIndex":1`), 404, "no content"},
		{`{"did":`, 400, "JSON"},
	} {
		for _, reply := range []*servertest.Reply{
			p.do(post, "/api/v2/content", c.request),
			p.do(get, "/api/v2/content?content="+base64.StdEncoding.EncodeToString([]byte(c.request)), ""),
		} {
			if reply.Want(c.status, c.body); c.status == 200 && (reply.Body != c.body || reply.Header.Get("Content-Length") != strconv.Itoa(len(c.body))) {
				t.Errorf("%s gives %q with %v", c.request, reply.Body, reply.Header)
			}
		}
	}
	p.do(get, "/api/v2/content?content=***", "").Want(400, "base64")
}

func TestAnnotationsAreAddedButReplacedOnlyOnRequest(t *testing.T) {
	p := start(t, unrouted())
	did := p.store("x")
	path, form := files+"/annotate/"+did, header{"Content-Type": "application/x-www-form-urlencoded"}
	p.do(post, path+"?a=1&a=2&caf%E9=%C3%A9", "a=3&b=x+y", form).Want(200, "Success")
	p.do(post, path+"?a=1", "").Want(200)
	p.do(post, path+"?a=9&c=", "").Want(409, `"a"`)
	p.do(post, path+"/allowOverwrites?b=new", "").Want(200)

	p.do(post, path, "").Want(400, "key=value")
	p.do(post, path+"?d=%zz", "").Want(400, "percent-encode")
	p.do(post, path+"?d=1", `{"e":"2"}`, header{"Content-Type": "application/json"}).Want(415)
	p.do(post, files+"/annotate/"+uuid.NewString()+"?a=1", "").Want(404)
	var many []string
	for i := range 997 {
		many = append(many, fmt.Sprint("k", i, "=v"))
	}
	p.do(post, path, strings.Join(many, "&"), form).Want(413, "1,000")

	want := pairs{"a": "1", "café": "é", "b": "new", "c": ""}
	var writers sync.WaitGroup
	for _, pair := range many[:20] {
		want[strings.TrimSuffix(pair, "=v")] = "v"
		writers.Go(func() { p.do(post, path+"?"+pair, "") })
	}
	writers.Wait()
	if found := p.search(`{"annotations":{"café":"é"}}`); len(found) != 1 || !maps.Equal(found[0].Annotations, want) {
		t.Errorf("found %+v", found)
	}
}

func TestSearchPagesNewestFirstWhileFilesArrive(t *testing.T) {
	p := start(t, servertest.Default())
	want := strings.Split(p.store(strings.Repeat(flowFile(pairs{"filename": "a.csv"}, "x"), 25), packaged), ",")
	slices.Reverse(want)
	var got []string
	for request := (api.SearchRequest{Limit: 10, Filter: api.Filter{Name: "*.csv", Sink: "egress-sink"}}); ; {
		page := servertest.Decode[api.SearchResult](p.do(post, files+"/search", toJSON(t, request)))
		for _, file := range page.DeltaFiles {
			got = append(got, file.DID)
		}
		p.store("x", header{"Filename": "late.csv"})
		if request.Cursor = page.Cursor; page.Cursor == "" {
			break
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestABadFilterIsRefusedByName(t *testing.T) {
	p := start(t, unrouted())
	p.store("x")
	for body, cause := range map[string]string{
		`{"filter":{"dataSource":["a"]}}`:          `unknown key \"dataSource\"`,
		`{"filter":{"datasources":["a"]}}`:         `unknown key \"datasources\"`,
		`{"dataSources":["a"]}`:                    `unknown field \"dataSources\"`,
		`{"filter":{"dataSources":"a"}}`:           "dataSources cannot be a JSON string",
		`{"filter":{"createdAfter":"yesterday"}}`:  "RFC 3339",
		`{"filter":{"stage":"DONE"}}`:              "IN_FLIGHT",
		`{"filter":{"dids":["1"]}}`:                "not a UUID",
		`{"filter":{"name":""}}`:                   "name is empty",
		`{"filter":[]}`:                            "JSON object",
		`{"filter":{}} {"filter":{"name":"only"}}`: "text follows",
	} {
		p.do(post, files+"/search", body).Want(400, cause)
		p.do(post, files+"/export/deltaFiles", body).Want(400, cause)
	}
	p.do(post, files+"/search", `{"filter":{"createdBefore":"0001-01-01T00:00:00Z"}}`).Want(200, `"deltaFiles":[]`)
	p.do(post, files+"/search", `{"limit":1001}`).Want(400, "1,000")
	p.do(post, files+"/search", `{"cursor":"x"}`).Want(400, "cursor")
	p.do(post, files+"/search", `{"filter":{"name":"`+strings.Repeat("x", 1<<20)+`"}}`).Want(413, "1 MiB")
	p.do(post, files+"/search", "\ufeff{\r\n\"filter\": {\"stage\": \"complete\"}}\r\n").Want(200, "file.txt")
}

func TestRequestsInLatin1OrWithAByteOrderMarkWorkLikeClean(t *testing.T) {
	p := start(t, servertest.Default())
	did := p.store("bytes", header{"Filename": "é.txt"})
	if found := p.search("{\"name\":\"\xe9.txt\"}"); len(found) != 1 {
		t.Errorf("found %d files", len(found))
	}
	p.do(get, "/api/v2/content?content="+base64.StdEncoding.EncodeToString([]byte("\ufeff"+`{"did":"`+did+`"}`)), "").Want(200, "bytes")
}

func TestAWrongMethodIsToldTheRightOne(t *testing.T) {
	p := start(t, servertest.Default())
	for path, want := range (pairs{files + "/annotate/" + uuid.NewString(): "POST", "/api/v2/content": "GET, POST"}) {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPut, p.URL+path, nil)
		must(t, err)
		response, err := p.Client.Do(request)
		must(t, err)
		body, err := io.ReadAll(response.Body)
		must(t, errors.Join(err, response.Body.Close()))
		if response.StatusCode != http.StatusMethodNotAllowed || response.Header.Get("Allow") != want || !strings.Contains(string(body), "takes "+want) {
			t.Errorf("PUT %s: got %d %q with %v", path, response.StatusCode, body, response.Header)
		}
	}
}
