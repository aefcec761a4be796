package pull_test

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/minio/minio-go/v7"

	"github.com/deltagate/deltagate/api"
	"github.com/deltagate/deltagate/bundle"
	"github.com/deltagate/deltagate/dataplane/outbound"
	"github.com/deltagate/deltagate/dataplane/server/servertest"
	"github.com/deltagate/deltagate/test/services"
)

// trap stands before a server. Once it is set, it has the server act on the
// next request that matches, passes on half of the reply, and waits for a kill.
type trap struct {
	*httptest.Server
	matches atomic.Pointer[func(*http.Request) bool]
	sprung  atomic.Bool
}

func newTrap(t *testing.T, server http.Handler) *trap {
	trap := &trap{}
	trap.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if matches := trap.matches.Load(); matches == nil || !(*matches)(r) || !trap.matches.CompareAndSwap(matches, nil) {
			server.ServeHTTP(w, r)
			return
		}
		reply := httptest.NewRecorder()
		if server.ServeHTTP(reply, r); reply.Body.Len() > 0 {
			maps.Copy(w.Header(), reply.Header())
			_, _ = w.Write(reply.Body.Next(reply.Body.Len() / 2))
			_ = http.NewResponseController(w).Flush()
		}
		trap.sprung.Store(true)
		<-r.Context().Done()
	}))
	t.Cleanup(trap.Close)
	return trap
}

func (trap *trap) set(matches func(*http.Request) bool) {
	trap.sprung.Store(false)
	trap.matches.Store(&matches)
}

// killAt starts the plane, and kills it during the request that matches.
func (p *plane) killAt(trap *trap, manifests string, matches func(*http.Request) bool) {
	trap.set(matches)
	p.start(manifests)
	servertest.Eventually(p.t, "the request comes", trap.sprung.Load)
	p.kill()
}

var large = strings.Repeat("0123456789", 150_000)

func TestKillsAtEachStepOfABucketPull(t *testing.T) {
	onBothStores(t, func(t *testing.T, p *plane) {
		address, prefix := services.MinIO(t).Address, services.Unique()
		bucket, err := outbound.OpenBucket(bundle.Bucket{URL: services.ObjectStoreURL(address, prefix), AccessKeyID: services.AccessKey, SecretAccessKey: services.SecretKey})
		must(t, err)
		defer bucket.Close()
		trap := newTrap(t, httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: address}))
		manifests := source(0, fmt.Sprintf(`s3: {url: %q, credentials: {secretName: keys}, deleteAfter: true}`, services.ObjectStoreURL(trap.Listener.Addr().String(), prefix)))

		var want []string
		for i, step := range []string{"GET /", "GET a-small", "GET b-large", "HEAD a-small", "DELETE b-large"} {
			for name, content := range map[string]string{"a-small": "small", "b-large": large, "c-small": "last"} {
				name = fmt.Sprint(i, name)
				_, err := bucket.Client.PutObject(t.Context(), bucket.Name, bucket.Prefix+name, strings.NewReader(content), int64(len(content)), minio.PutObjectOptions{})
				must(t, err)
				want = append(want, name+"="+content)
			}
			method, name, _ := strings.Cut(step, " ")
			p.killAt(trap, manifests, func(r *http.Request) bool {
				return r.Method == method && (name == "/" || strings.HasSuffix(r.URL.Path, fmt.Sprint(i, name)))
			})
		}
		p.start(manifests)
		p.awaitRun()
		p.wantExactly(want...)
		for object := range bucket.Client.ListObjectsIter(t.Context(), bucket.Name, minio.ListObjectsOptions{Prefix: bucket.Prefix}) {
			t.Errorf("%s is left (%v)", object.Key, object.Err)
		}
	})
}

func TestKillsDuringAndAfterADownload(t *testing.T) {
	onBothStores(t, func(t *testing.T, p *plane) {
		trap := newTrap(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, large) }))
		pull := fmt.Sprintf(`http: {url: "%s/report"}`, trap.URL)
		p.killAt(trap, source(0, pull), func(*http.Request) bool { return true })
		for trigger := range 2 {
			p.start(source(trigger, pull))
			p.awaitRun()
			p.wantExactly("report=" + large)
			p.kill()
		}
	})
}

func TestKillsDuringADirectoryPull(t *testing.T) {
	onBothStores(t, func(t *testing.T, p *plane) {
		// A large file ends a transaction, so that the kills fall between and into many.
		dir := t.TempDir()
		var want []string
		for i := range 1500 {
			name, content := fmt.Sprintf("%04d", i), map[int]string{0: large, 1: "small"}[i%100]
			must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
			want = append(want, name+"="+content)
		}
		pull := func(trigger int, deleteAfter bool) string {
			return source(trigger, fmt.Sprintf(`directory: {path: %q, stableFor: 1s, deleteAfter: %v}`, dir, deleteAfter))
		}
		p.startReplica(p.dirs[0], pull(0, false))
		c := p.client()
		servertest.Eventually(t, "a file has come", func() bool {
			found, err := c.Search(t.Context(), api.SearchRequest{Limit: 1})
			return err == nil && len(found.DeltaFiles) > 0
		})
		p.kill()
		for i, name := range []string{"0050", "0550", "1050"} {
			p.start(pull(i+1, true))
			servertest.Eventually(t, name+" is deleted", func() bool {
				_, err := os.Stat(filepath.Join(dir, name))
				return err != nil
			})
			p.kill()
		}
		p.start(pull(4, true))
		p.awaitRun()
		p.wantExactly(want...)
		if left, err := os.ReadDir(dir); len(left) > 0 || err != nil {
			t.Errorf("left are %v (%v)", left, err)
		}
	})
}
