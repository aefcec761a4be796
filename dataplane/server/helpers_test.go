package server_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/deltagate/deltagate/api"
	"github.com/deltagate/deltagate/bundle"
	"github.com/deltagate/deltagate/dataplane/backend"
	"github.com/deltagate/deltagate/dataplane/content"
	"github.com/deltagate/deltagate/dataplane/content/contenttest"
	"github.com/deltagate/deltagate/dataplane/deltafile"
	"github.com/deltagate/deltagate/dataplane/flowfile"
	"github.com/deltagate/deltagate/dataplane/server"
	"github.com/deltagate/deltagate/dataplane/server/servertest"
	"github.com/deltagate/deltagate/test/services"
)

// shared is set for the second pass, in which the tests run on PostgreSQL and S3.
var shared bool

func TestMain(m *testing.M) {
	code := m.Run()
	if err := goleak.Find(); err != nil {
		fmt.Println(err)
		code = 1
	}
	shared = true
	code |= m.Run()
	services.StopAll()
	os.Exit(code)
}

const (
	get, post = http.MethodGet, http.MethodPost
	files     = "/api/v2/deltafile"
	ingress   = files + "/ingress"
)

type (
	header = servertest.Header
	pairs  = map[string]string
)

// plane is a server with the test that uses it, and the headers that go with every request.
type plane struct {
	*servertest.Server
	t           *testing.T
	config      *bundle.Bundle
	credentials header
}

func start(t *testing.T, config *bundle.Bundle, adjust ...func(*server.Options)) plane {
	t.Helper()
	if shared {
		t.Log("on PostgreSQL and S3")
		adjust = append([]func(*server.Options){func(o *server.Options) { o.DatabaseURL, o.ObjectStoreURL = services.NewStore(t) }}, adjust...)
	}
	return plane{Server: servertest.Start(t, config, adjust...), t: t, config: config}
}

// restart stops the server, and starts another on its store.
func (p plane) restart(config *bundle.Bundle) plane {
	p.t.Helper()
	must(p.t, p.Stop())
	p.Server, p.config = servertest.Start(p.t, config, func(o *server.Options) { o.Location = p.Location }), config
	return p
}

func sources(specs ...bundle.DataSource) *bundle.Bundle { return &bundle.Bundle{DataSources: specs} }

func (p plane) as(token string) plane {
	p.credentials = header{"Authorization": "Bearer " + token}
	return p
}

// with merges headers; an empty value takes one away.
func with(headers ...header) header {
	merged := header{}
	for _, h := range headers {
		maps.Copy(merged, h)
	}
	maps.DeleteFunc(merged, func(_, value string) bool { return value == "" })
	return merged
}

func (p plane) do(method, path, body string, headers ...header) *servertest.Reply {
	p.t.Helper()
	return p.Do(p.t, method, path, with(p.credentials, with(headers...)), body)
}

var (
	plainFile = header{"Content-Type": "text/plain", "Filename": "file.txt", "DataSource": "default"}
	packaged  = header{"Content-Type": flowfile.MediaTypeV3, "Filename": ""}
)

func (p plane) send(body string, headers ...header) *servertest.Reply {
	p.t.Helper()
	return p.do(post, ingress, body, append([]header{plainFile}, headers...)...)
}

// store sends a file that must be taken, and returns its DID.
func (p plane) store(body string, headers ...header) string {
	p.t.Helper()
	return p.send(body, headers...).Want(200).Body
}

func (p plane) show(did string) api.DeltaFile {
	p.t.Helper()
	return servertest.Decode[api.DeltaFile](p.do(get, files+"/"+did, ""))
}

func (p plane) content(did string) string {
	p.t.Helper()
	return p.do(get, files+"/"+did+"/content", "").Want(200).Body
}

func (p plane) search(filter string) []api.DeltaFile {
	p.t.Helper()
	return servertest.Decode[api.SearchResult](p.do(post, files+"/search", `{"limit":1000,"filter":`+filter+`}`)).DeltaFiles
}

func (p plane) await(did, stage string) (file api.DeltaFile) {
	p.t.Helper()
	servertest.Eventually(p.t, did+" is "+stage, func() bool {
		file = p.show(did)
		return file.Stage == stage
	})
	return file
}

func (p plane) eachObject(access backend.Access, visit func(content.Store, content.Object) error) {
	b, err := p.Open(p.t.Context(), access)
	must(p.t, err)
	defer b.Close()
	must(p.t, b.Content.List(p.t.Context(), func(object content.Object) error { return visit(b.Content, object) }))
}

func (p plane) objects() (ids []deltafile.ObjectID) {
	p.eachObject(backend.Visit, func(_ content.Store, object content.Object) error {
		ids = append(ids, object.ID)
		return nil
	})
	return ids
}

func (p plane) wantNothingStored() {
	p.t.Helper()
	if stored := p.search("{}"); len(stored) > 0 || len(p.objects()) > 0 {
		p.t.Errorf("%d records and the objects %v were left", len(stored), p.objects())
	}
}

// damaged restarts the server, with the last byte of content flipped in every object over a size.
func (p plane) damaged(over int64) plane {
	must(p.t, p.Stop())
	p.eachObject(backend.Hold, func(store content.Store, object content.Object) error {
		if object.Size <= over {
			return nil
		}
		return contenttest.Flip(p.t.Context(), store, object, object.Size-5)
	})
	return p.restart(p.config)
}

// wantBroken requires a reply that starts well and is then cut off.
func (p plane) wantBroken(method, path, body string) {
	p.t.Helper()
	request, err := http.NewRequestWithContext(p.t.Context(), method, p.URL+path, strings.NewReader(body))
	must(p.t, err)
	response, err := p.Client.Do(request)
	must(p.t, err)
	defer response.Body.Close()
	if _, err := io.Copy(io.Discard, response.Body); response.StatusCode != http.StatusOK || err == nil {
		p.t.Errorf("the reply has the status %d and ends with %v", response.StatusCode, err)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	must(t, err)
	return string(data)
}

func toJSON[T any](t *testing.T, value T) string {
	data, err := json.Marshal(value)
	must(t, err)
	return string(data)
}

func flowFile(attributes pairs, content string) string {
	return string(flowfile.AppendHeader(nil, flowfile.Header{Attributes: attributes, Size: int64(len(content))})) + content
}

func gzipped(t *testing.T, text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, err := io.WriteString(w, text)
	must(t, err)
	must(t, w.Close())
	return out.String()
}
