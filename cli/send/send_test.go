package send

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/deltagate/deltagate/api"
	"github.com/deltagate/deltagate/api/client"
	"github.com/deltagate/deltagate/bundle"
	"github.com/deltagate/deltagate/dataplane/server/servertest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// rig sends a directory to a real server through a proxy that a test can spoil.
type rig struct {
	t       *testing.T
	dir     string
	direct  *client.Client
	proxy   http.Handler
	options Options

	results map[string]Result
	waits   []time.Duration
	advance func()
}

func setup(t *testing.T, maxFileSize int64) *rig {
	t.Parallel()
	server := servertest.Start(t, &bundle.Bundle{DataSources: []bundle.DataSource{{Name: "default", MaxFileSize: maxFileSize}}})
	r := &rig{t: t, dir: t.TempDir(), direct: must(client.New(client.Config{URL: server.URL})), results: map[string]Result{}, advance: func() {}}
	proxy := httputil.NewSingleHostReverseProxy(must(url.Parse(server.URL)))
	proxy.Transport, proxy.ErrorLog = server.Client.Transport, log.New(io.Discard, "", 0)
	r.proxy, r.options = proxy, Options{DataSource: "default", Parallel: 3, Retries: 3, Backoff: time.Millisecond}
	t.Cleanup(r.direct.Close)
	return r
}

func (r *rig) Finished(files []Result) error {
	for _, file := range files {
		if _, again := r.results[file.Name]; again {
			r.t.Errorf("%s is reported twice", file.Name)
		}
		r.results[file.Name] = file
	}
	return nil
}

func (r *rig) Retrying(_ error, wait time.Duration) { r.waits = append(r.waits, wait) }
func (r *rig) Advance(int64)                        { r.advance() }

func content(name string, size int) []byte { return bytes.Repeat([]byte(name), size)[:size] }

func (r *rig) write(name string, size int) string {
	path, past := filepath.Join(r.dir, name), time.Now().Add(-time.Hour)
	if err := errors.Join(os.WriteFile(path, content(name, size), 0o600), os.Chtimes(path, past, past)); err != nil {
		r.t.Fatal(err)
	}
	return path
}

func (r *rig) send(through http.HandlerFunc) error {
	front := httptest.NewServer(through)
	defer front.Close()
	c := must(client.New(client.Config{URL: front.URL}))
	defer c.Close()
	return Send(r.t.Context(), c, []string{r.dir}, r.options, r)
}

// wantStored requires the server to hold count files, each intact and under the DID that was reported.
func (r *rig) wantStored(count int) (stored []*api.DeltaFile) {
	r.t.Helper()
	for file, err := range r.direct.Files(r.t.Context(), api.SearchRequest{}) {
		stored = append(stored, must(file, err))
		body := must(r.direct.Content(r.t.Context(), api.ContentRequest{DID: file.DID}, ""))
		got, result := must(io.ReadAll(body)), r.results[file.Name]
		if body.Close() != nil || result.DID != file.DID || !bytes.Equal(got, content(file.Name, int(result.Size))) {
			r.t.Errorf("%s holds %.20q as %s, but was reported as %+v", file.Name, got, file.DID, result)
		}
	}
	if len(stored) != count {
		r.t.Errorf("%d files are stored, want %d", len(stored), count)
	}
	return stored
}

func TestLostRepliesMakeNoDuplicates(t *testing.T) {
	r := setup(t, 0)
	for i := range 20 {
		r.write(fmt.Sprint(i), smallFile)
	}
	r.write("large", 3*smallFile)
	var seen sync.Map
	err := r.send(func(w http.ResponseWriter, request *http.Request) {
		if _, repeat := seen.LoadOrStore(request.Header.Get("Idempotency-Key"), true); !repeat {
			r.proxy.ServeHTTP(httptest.NewRecorder(), request)
			panic(http.ErrAbortHandler)
		}
		r.proxy.ServeHTTP(w, request)
	})
	if err != nil || len(r.waits) != 3 {
		t.Errorf("got %v after %d retries, want one for each of two packs and the large file", err, len(r.waits))
	}
	r.wantStored(21)
}

func TestAFileWhoseRepliesAreAllLostIsUnconfirmed(t *testing.T) {
	r := setup(t, 0)
	r.write("a", 1)
	err := r.send(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	if !client.Temporary(err) || !errors.Is(r.results["a"].Err, ErrUnconfirmed) || len(r.waits) != r.options.Retries {
		t.Errorf("got %v and %+v after %d retries", err, r.results, len(r.waits))
	}
}

func TestBusyServersAreAskedAgain(t *testing.T) {
	r := setup(t, 0)
	r.write("a", 1)
	var requests atomic.Int32
	err := r.send(func(w http.ResponseWriter, request *http.Request) {
		if n := requests.Add(1); n <= 3 {
			w.Header().Set("Retry-After", "0")
			w.WriteHeader([]int{413, 429, 503}[n-1])
			return
		}
		r.proxy.ServeHTTP(w, request)
	})
	if r.wantStored(1); err != nil {
		t.Error(err)
	}
}

func TestAFileThatIsTooLargeFailsAlone(t *testing.T) {
	r := setup(t, 100)
	for i := range 30 {
		r.write(fmt.Sprint(i), 100+i%10/9)
	}
	if err := r.send(r.proxy.ServeHTTP); err != nil {
		t.Error(err)
	}
	r.wantStored(27)
	for _, name := range []string{"9", "19", "29"} {
		if err := r.results[name].Err; client.Status(err) != http.StatusRequestEntityTooLarge {
			t.Errorf("%s gives %v", name, err)
		}
	}
}

func TestAnUnknownDataSourceStopsTheRun(t *testing.T) {
	r := setup(t, 0)
	for i := range 50 {
		r.write(fmt.Sprint(i), 1)
	}
	r.options.DataSource = "typo"
	if err := r.send(r.proxy.ServeHTTP); err == nil || !strings.Contains(err.Error(), `"typo" does not exist`) || len(r.results) > 2 {
		t.Errorf("got %v after %d files", err, len(r.results))
	}
}

func TestHowAFileIsStoredDoesNotDependOnItsSize(t *testing.T) {
	r := setup(t, 0)
	r.options.Metadata = map[string]string{"k": " é\n", "filename": "other", api.NameAttribute: "mine"}
	for _, size := range []int{0, smallFile, smallFile + 1} {
		r.write(fmt.Sprintf(" %d\n.JSON", size), size)
	}
	if err := r.send(r.proxy.ServeHTTP); err != nil {
		t.Error(err)
	}
	for _, file := range r.wantStored(3) {
		if file.Name != fmt.Sprintf(" %d\n.JSON", file.Size) || file.MediaType != "application/json" || !maps.Equal(file.Metadata, r.options.Metadata) {
			t.Errorf("got %+v", file)
		}
	}
}

var changes = map[string]func(*os.File) error{
	"grows":   func(f *os.File) error { return f.Truncate(10 * smallFile) },
	"shrinks": func(f *os.File) error { return f.Truncate(1) },
	"is overwritten": func(f *os.File) error {
		_, err := f.WriteString("x")
		return err
	},
}

func TestAFileThatChangesIsNotStored(t *testing.T) {
	for name, change := range changes {
		t.Run(name, func(t *testing.T) {
			r := setup(t, 0)
			r.options.Parallel = 1
			apply := func(path string) {
				file := must(os.OpenFile(path, os.O_WRONLY, 0))
				if err := errors.Join(change(file), file.Close()); err != nil {
					t.Error(err)
				}
			}
			large := r.write("large", 2*smallFile)
			r.write("steady", 10)
			r.advance = sync.OnceFunc(func() { apply(large) })
			if err := r.send(r.proxy.ServeHTTP); err != nil || !errors.Is(r.results["large"].Err, ErrChanged) {
				t.Errorf("got %v and %+v", err, r.results["large"])
			}
			r.wantStored(1)

			small, p := r.write("small", 10), &pack{}
			opened := must(open(t.Context(), entry{path: small}))
			defer opened.close()
			apply(small)
			if err := p.add(Result{Size: 10}, opened); !errors.Is(err, ErrChanged) || len(p.data)+len(p.files) > 0 {
				t.Errorf("packing gives %v and %q", err, p.data)
			}
		})
	}
}
