package ui_test

import (
	"archive/tar"
	"bytes"
	"encoding/json"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/google/uuid"

	"github.com/deltagate/deltagate/api/client"
	"github.com/deltagate/deltagate/bundle"
	"github.com/deltagate/deltagate/dataplane/server"
	"github.com/deltagate/deltagate/dataplane/server/servertest"
)

// visitor asks for pages as a program does. The tests with a browser are in test/ui.
type visitor struct {
	t      *testing.T
	url    string
	header http.Header

	server *servertest.Server
	api    *client.Client
}

func start(t *testing.T, config *bundle.Bundle) visitor {
	s := servertest.Start(t, config, func(o *server.Options) { o.AdminToken = "root" })
	c, err := client.New(client.Config{URL: s.URL, Token: "root"})
	must(t, err)
	t.Cleanup(c.Close)
	return visitor{t: t, url: s.URL, server: s, api: c}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (v visitor) with(name, value string) visitor {
	if v.header = v.header.Clone(); v.header == nil {
		v.header = http.Header{}
	}
	v.header.Set(name, value)
	return v
}

type page struct {
	t      *testing.T
	status int
	header http.Header
	body   string
}

func (v visitor) do(method, path, mediaType, body string) page {
	v.t.Helper()
	request, err := http.NewRequestWithContext(v.t.Context(), method, v.url+path, strings.NewReader(body))
	must(v.t, err)
	request.Header = v.with("Content-Type", mediaType).header
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	must(v.t, err)
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	must(v.t, err)
	return page{t: v.t, status: response.StatusCode, header: response.Header, body: string(data)}
}

func (v visitor) get(path string) page {
	v.t.Helper()
	return v.do(http.MethodGet, path, "", "")
}

func (v visitor) post(path string, form url.Values) page {
	v.t.Helper()
	return v.do(http.MethodPost, path, "application/x-www-form-urlencoded", form.Encode())
}

var (
	tags   = regexp.MustCompile(`<[^>]*>`)
	hidden = regexp.MustCompile(`<input type="hidden" name="(\w+)" value="([^"]*)">`)
)

// want finds each part in the page's text, or else in its source.
func (p page) want(status int, parts ...string) page {
	p.t.Helper()
	text := strings.Join(strings.Fields(html.UnescapeString(tags.ReplaceAllString(p.body, " "))), " ")
	if p.status != status {
		p.t.Fatalf("got %d, want %d: %.1500s", p.status, status, text)
	}
	for _, part := range parts {
		if !strings.Contains(text, part) && !strings.Contains(html.UnescapeString(p.body), part) {
			p.t.Fatalf("the page lacks %q: %.1500s", part, text)
		}
	}
	return p
}

// form returns the page's hidden fields.
func (p page) form() url.Values {
	form := url.Values{}
	for _, field := range hidden.FindAllStringSubmatch(p.body, -1) {
		form.Add(field[1], html.UnescapeString(field[2]))
	}
	return form
}

func (v visitor) store(content string) string {
	v.t.Helper()
	dids, err := v.api.Ingest(v.t.Context(), client.Upload{Name: "a.txt", DataSource: "default", Content: strings.NewReader(content)})
	must(v.t, err)
	return dids[0]
}

// importErrors brings in records that were created on a day of March 2025, and failed with the cause.
func (v visitor) importErrors(count, day int, cause string) {
	v.t.Helper()
	var archive bytes.Buffer
	entries := tar.NewWriter(&archive)
	quoted, _ := json.Marshal(cause)
	for range count {
		did := uuid.NewString()
		record := fmt.Sprintf(`{"did":%q,"name":"in.txt","dataSource":"old","stage":"ERROR","created":"2025-03-%02dT08:00:00.120Z",
			"flows":[{"name":"old","number":0,"state":"ERROR","errorOrFilterCause":%s}]}`, did, day, quoted)
		must(v.t, entries.WriteHeader(&tar.Header{Name: did + ".json", Size: int64(len(record))}))
		_, err := io.WriteString(entries, record)
		must(v.t, err)
	}
	must(v.t, entries.Close())
	result, err := v.api.Import(v.t.Context(), &archive)
	if must(v.t, err); result.Count != count {
		v.t.Fatalf("the import gives %+v", result)
	}
}
