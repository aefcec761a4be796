package serve_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/uuid"

	"github.com/deltagate/deltagate/dataplane/server/servertest"
	"github.com/deltagate/deltagate/test/binary"
)

// bomb is the gzip of start, followed by a gibibyte of zeros.
func bomb(t *testing.T, start []byte) string {
	member := func(data []byte) string {
		var out strings.Builder
		w := gzip.NewWriter(&out)
		_, err := w.Write(data)
		must(t, err)
		must(t, w.Close())
		return out.String()
	}
	return member(start) + strings.Repeat(member(make([]byte, 4<<20)), 256)
}

func TestLimitsHoldToTheLastByteAndAgainstBombs(t *testing.T) {
	zeros := bomb(t, nil)
	feed := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		w.Header().Set("Filename", "zeros")
		fmt.Fprint(w, zeros)
	}))
	defer feed.Close()
	const source = "---\napiVersion: deltagate.io/v1alpha1\nkind: DataSource\nmetadata: {name: %[1]s}\n" +
		"spec: {maxFileSize: 1Mi, pull: {schedule: '@every 1h', %[1]s: {url: %[2]q}}}\n"
	config := filepath.Join(t.TempDir(), "config.yaml")
	must(t, os.WriteFile(config, []byte(fmt.Sprintf(source, "http", feed.URL)+fmt.Sprintf(source, "hook", feed.URL)), 0o600))
	url := binary.Serve(t, t.TempDir(), "--config", config).URL + "/api/v2"
	call := func(method, path, header, value, body string) (int, string) {
		request, err := http.NewRequestWithContext(t.Context(), method, url+path, strings.NewReader(body))
		must(t, err)
		request.Header = http.Header{"Content-Type": {"application/x-www-form-urlencoded"}, "Filename": {"a"}, "Datasource": {"http"}}
		if header != "" {
			request.Header.Set(header, value)
		}
		response, err := http.DefaultClient.Do(request)
		must(t, err)
		defer response.Body.Close()
		text, err := io.ReadAll(response.Body)
		must(t, err)
		return response.StatusCode, string(text)
	}

	_, did := call(http.MethodPost, "/deltafile/ingress", "", "", "x")
	var record bytes.Buffer
	must(t, tar.NewWriter(&record).WriteHeader(&tar.Header{Name: uuid.NewString() + ".json", Size: 1 << 30}))
	padded := func(size int) string { return strings.Repeat(" ", size-len("{}")) + "{}" }
	sources := func(count int) string {
		return `{"filter": {"dataSources": ["a"` + strings.Repeat(`, "a"`, count-1) + `]}}`
	}
	for name, c := range map[string]struct {
		path, header, value, body string
		status                    int
		limit                     string
	}{
		"escaped metadata at its limit": {"ingress", "Metadata", `{"kk":"` + strings.Repeat(`\u00e9`, 1<<19-1) + `"}`, "x", 200, ""},
		"JSON at its limit":             {"search", "", "", padded(1 << 20), 200, ""},
		"JSON past it":                  {"search", "", "", padded(1<<20 + 1), 413, "1 MiB"},
		"a list at its limit":           {"search", "", "", sources(10_000), 200, ""},
		"a list past it":                {"search", "", "", sources(10_001), 400, "10,000"},
		"far too many annotations":      {"annotate/" + did, "", "", strings.Repeat("k=v&", 20_000), 413, "1,000"},
		"a bomb as JSON":                {"search", "Content-Encoding", "gzip", zeros[:64<<10], 413, "1 MiB"},
		"a bomb as a record":            {"import", "Content-Encoding", "gzip", bomb(t, record.Bytes())[:64<<10], 413, "16 MiB"},
	} {
		if status, text := call(http.MethodPost, "/deltafile/"+c.path, c.header, c.value, c.body); status != c.status || !strings.Contains(text, c.limit) {
			t.Errorf("%s: got %d %.200q", name, status, text)
		}
	}
	servertest.Eventually(t, "both pulls name the limit", func() bool {
		_, status := call(http.MethodGet, "/status", "", "", "")
		return strings.Count(status, "larger than the maxFileSize") == 2
	})
}
