package pull

import (
	"fmt"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"
	"golang.org/x/sync/errgroup"

	"github.com/deltagate/deltagate/bundle"
	"github.com/deltagate/deltagate/dataplane/catalog"
	"github.com/deltagate/deltagate/dataplane/outbound"
	"github.com/deltagate/deltagate/test/services"
)

// shelf is a prefix on MinIO, which the pull reaches through a proxy.
type shelf struct {
	*outbound.Bucket
	t    *testing.T
	spec bundle.Bucket
	// before sees each request for an object, and may answer it with a status.
	before atomic.Pointer[func(request *http.Request, name string) (status int)]
}

func newShelf(t *testing.T) *shelf { return shelfIn(t, services.Bucket) }

func shelfIn(t *testing.T, bucket string) *shelf {
	address, prefix := services.MinIO(t).Address, services.Unique()
	at := func(address string) string {
		return strings.Replace(services.ObjectStoreURL(address, prefix), services.Bucket, bucket, 1)
	}
	s := &shelf{t: t, spec: bundle.Bucket{URL: at(address), AccessKeyID: services.AccessKey, SecretAccessKey: services.SecretKey}}
	var err error
	s.Bucket, err = outbound.OpenBucket(s.spec)
	must(t, err)
	t.Cleanup(s.Close)
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: address})
	proxy.Transport = &http.Transport{MaxIdleConnsPerHost: bucketRequests}
	front := serve(t, func(w http.ResponseWriter, request *http.Request) {
		if _, name, object := strings.Cut(request.URL.Path, "/"+prefix+"/"); object && s.before.Load() != nil {
			if status := (*s.before.Load())(request, name); status < 0 {
				panic(http.ErrAbortHandler)
			} else if status != 0 {
				w.WriteHeader(status)
				return
			}
		}
		proxy.ServeHTTP(w, request)
	})
	s.spec.URL = at(strings.TrimPrefix(front.URL, "http://"))
	return s
}

func (s *shelf) intercept(before func(*http.Request, string) int) { s.before.Store(&before) }

func (s *shelf) put(files ...string) []string {
	var group errgroup.Group
	group.SetLimit(8)
	for _, file := range files {
		name, content, _ := strings.Cut(file, "=")
		group.Go(func() error {
			_, err := s.Client.PutObject(s.t.Context(), s.Name, s.Prefix+name, strings.NewReader(content), int64(len(content)), minio.PutObjectOptions{DisableContentSha256: true})
			return err
		})
	}
	if err := group.Wait(); err != nil {
		s.t.Error(err)
	}
	return files
}

func (s *shelf) wantLeft(want string) {
	s.t.Helper()
	var got []string
	for object := range s.Client.ListObjectsIter(s.t.Context(), s.Name, minio.ListObjectsOptions{Prefix: s.Prefix, Recursive: true}) {
		must(s.t, object.Err)
		got = append(got, strings.TrimPrefix(object.Key, s.Prefix))
	}
	if strings.Join(got, " ") != want {
		s.t.Fatalf("left are %q, want %q", got, want)
	}
}

func TestNewAndChangedObjectsAreTakenAcrossPages(t *testing.T) {
	t.Parallel()
	r, s := embedded(t), newShelf(t)
	r.configure(bundle.Pull{S3: &bundle.BucketPull{Bucket: s.spec}})
	r.objectsPerPage = 20
	files := []string{"a b+c%é?.csv=1", "empty=", "sub/large=" + large}
	for i := range maxUnanswered {
		files = append(files, fmt.Sprintf("many/%d=%[1]d", i))
	}
	s.put("folder/=")
	r.wantPulled(s.put(files...)...)
	if a := r.file("a b+c%é?.csv"); a.MediaType != "text/csv" || a.Metadata.Map()[originKey] != "s3://deltagate/"+s.Prefix+a.Name {
		t.Errorf("got %+v", a)
	}
	s.intercept(func(_ *http.Request, name string) int {
		if name != "0-late" && name != "many/7" {
			t.Errorf("%s is fetched again", name)
		}
		return 0
	})
	r.wantPulled(s.put("0-late=1", "many/7=changed")...)

	must(t, r.store.Update(func(tx *catalog.Tx) error {
		_, err := tx.Exec(`DELETE FROM originals`)
		return err
	}))
	s.intercept(func(*http.Request, string) int { return -1 })
	r.wantFailure("64 objects in a row")
	s.spec.SecretAccessKey = "wrong"
	r.configure(bundle.Pull{S3: &bundle.BucketPull{Bucket: s.spec}})
	r.wantFailure("403")
}

func TestAnObjectIsDeletedOnlyAsItWasStored(t *testing.T) {
	t.Parallel()
	r, s := embedded(t), newShelf(t)
	r.configure(bundle.Pull{S3: &bundle.BucketPull{Bucket: s.spec, DeleteAfter: true}})
	r.objectRest = 0
	s.put("plain=1", "denied=2", "kept=3", "replaced-before-get=old", "replaced-after-get=old", "old-server=4")
	var once sync.Map
	s.intercept(func(request *http.Request, name string) int {
		conditional := request.Header.Get("If-Match") != ""
		switch step := request.Method + " " + name; step {
		case "GET denied", "DELETE kept":
			return http.StatusForbidden
		case "GET replaced-before-get", "HEAD replaced-after-get":
			if _, again := once.LoadOrStore(step, true); !again {
				s.put(name + "=new")
			}
		case "DELETE old-server":
			if conditional {
				return http.StatusNotImplemented
			}
		case "GET plain", "DELETE plain":
			if !conditional {
				t.Errorf("%s has no If-Match", step)
			}
		}
		return 0
	})
	r.wantFailure(`"kept": it is stored, but cannot be deleted`,
		"plain=1", "kept=3", "replaced-before-get=new", "replaced-after-get=old", "replaced-after-get=new", "old-server=4")
	s.wantLeft("denied kept")
	s.before.Store(nil)
	r.wantPulled("denied=2")
	s.wantLeft("")
}

func TestAFreshObjectRestsBeforeItIsDeleted(t *testing.T) {
	t.Parallel()
	r, s := embedded(t), newShelf(t)
	r.configure(bundle.Pull{S3: &bundle.BucketPull{Bucket: s.spec, DeleteAfter: true}})
	written := time.Now().Truncate(time.Second)
	s.intercept(func(request *http.Request, _ string) int {
		if age := time.Since(written); request.Method != http.MethodGet && age < r.objectRest {
			t.Errorf("%s comes after %v", request.Method, age)
		}
		return 0
	})
	r.wantPulled(s.put("a=1")...)
	s.wantLeft("")
}

func TestAVersionThatADeleteHidesIsPulled(t *testing.T) {
	t.Parallel()
	r, s := embedded(t), shelfIn(t, services.Unique())
	must(t, s.Client.MakeBucket(t.Context(), s.Name, minio.MakeBucketOptions{}))
	must(t, s.Client.EnableVersioning(t.Context(), s.Name))
	r.configure(bundle.Pull{S3: &bundle.BucketPull{Bucket: s.spec, DeleteAfter: true}})
	r.objectRest = 0
	s.put("steady=overwritten")
	var once sync.Once
	s.intercept(func(request *http.Request, name string) int {
		if request.Method == http.MethodDelete && name == "replaced" {
			once.Do(func() { s.put("replaced=new") })
		}
		return 0
	})
	r.wantPulled(s.put("replaced=old", "replaced-not=1", "steady=2")...)
	s.wantLeft("replaced")
	r.wantPulled("replaced=new")
	s.wantLeft("")
}

func TestAHiccupHoldsUpNoObject(t *testing.T) {
	t.Parallel()
	r, s := embedded(t), newShelf(t)
	r.configure(bundle.Pull{S3: &bundle.BucketPull{Bucket: s.spec}})
	var seen sync.Map
	s.intercept(func(_ *http.Request, name string) int {
		if _, again := seen.LoadOrStore(name, true); again {
			return 0
		}
		return http.StatusServiceUnavailable
	})
	r.wantPulled(s.put("a=1")...)
}
