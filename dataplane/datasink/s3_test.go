package datasink

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/minio/minio-go/v7"

	"github.com/deltagate/deltagate/bundle"
	"github.com/deltagate/deltagate/dataplane/content"
	"github.com/deltagate/deltagate/dataplane/delivery"
	"github.com/deltagate/deltagate/dataplane/deltafile"
	"github.com/deltagate/deltagate/dataplane/egresssink"
	"github.com/deltagate/deltagate/test/services"
)

func TestMain(m *testing.M) {
	code := m.Run()
	services.StopAll()
	os.Exit(code)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func fileOf(name string, source io.ReaderAt, size int, value string) delivery.File {
	return delivery.File{
		Task: &deltafile.Task{
			File: deltafile.DeltaFile{
				Seq: deltafile.SeqAt(time.Now()), DID: uuid.New(), Name: name, MediaType: "text/csv", Metadata: deltafile.NewPairs(map[string]string{"Key": value}),
			},
			Delivery: deltafile.Delivery{Route: "route", Flow: "flow"},
		},
		Content: &content.Watched{SectionReader: io.NewSectionReader(source, 0, int64(size))},
	}
}

func textFile(name, text, value string) delivery.File {
	return fileOf(name, strings.NewReader(text), len(text), value)
}

func send(t *testing.T, to delivery.Destination, file delivery.File) error {
	_, err := to.Send(t.Context(), []delivery.File{file})
	return err
}

const testPart = 5 << 20

func openTestBucket(t *testing.T, address, secret string) *s3Sink {
	sink, err := openS3(bundle.Bucket{URL: services.ObjectStoreURL(address, services.Unique()), AccessKeyID: services.AccessKey, SecretAccessKey: secret}, false)
	must(t, err)
	t.Cleanup(sink.Close)
	sink.(*s3Sink).partSize = testPart
	return sink.(*s3Sink)
}

func eachServer(t *testing.T, test func(t *testing.T, s *s3Sink)) {
	for name, server := range map[string]func(testing.TB) *services.Process{"MinIO": services.MinIO, "Garage": services.Garage} {
		t.Run(name, func(t *testing.T) { test(t, openTestBucket(t, server(t).Address, services.SecretKey+"\n")) })
	}
}

func (s *s3Sink) object(t *testing.T, key string) (string, http.Header) {
	t.Helper()
	body, _, header, err := s.core.GetObject(t.Context(), s.bucket.Name, s.bucket.Prefix+key, minio.GetObjectOptions{})
	must(t, err)
	defer body.Close()
	data, err := io.ReadAll(body)
	must(t, err)
	return string(data), header
}

func TestAnObjectHasItsContentAndMetadataWhateverItsName(t *testing.T) {
	eachServer(t, func(t *testing.T, s *s3Sink) {
		for _, c := range []struct{ name, text, value string }{
			{"a/b c+%?é.csv", "plain", "two   spaces =?UTF-8?Q?a?= é\n"},
			{"../../escape", "", ""},
			{strings.Repeat("n", 4096), "much metadata", strings.Repeat("é", 5000)},
			{"parts", strings.Repeat("0123456", testPart/7+100), ""},
		} {
			must(t, send(t, s, textFile(c.name, c.text, c.value)))
			key := egresssink.Key("flow", c.name)
			text, header := s.object(t, key)
			encoded := header.Get(metadataHeader)
			if encoded == "" {
				encoded, _ = s.object(t, header.Get(metadataKeyHeader))
			}
			var metadata map[string]string
			must(t, json.Unmarshal([]byte(encoded), &metadata))
			if text != c.text || metadata["Key"] != c.value || metadata["filename"] != c.name || header.Get("Content-Type") != "text/csv" ||
				!strings.HasPrefix(key, "flow/") || strings.Contains(key, "../") {
				t.Errorf("%.40q has %d bytes and %.200q", key, len(text), encoded)
			}
		}
	})
}

// failing serves so many bytes in all, and then fails.
type failing struct {
	left int
	err  error
}

func (f *failing) ReadAt(p []byte, _ int64) (int, error) {
	if f.left -= len(p); f.left < 0 {
		return 0, f.err
	}
	return len(p), nil
}

func TestAShortOrDamagedReadLeavesNothingInTheBucket(t *testing.T) {
	eachServer(t, func(t *testing.T, s *s3Sink) {
		const small, large = 100_000, testPart + 100_000
		for _, c := range []struct {
			size int
			failing
		}{
			{small, failing{small / 2, content.ErrDamaged}}, {small, failing{small * 3 / 2, io.ErrUnexpectedEOF}},
			{small, failing{small * 3 / 2, io.EOF}}, {large, failing{2*large - 1, io.ErrUnexpectedEOF}},
		} {
			if send(t, s, fileOf("f", &c.failing, c.size, "")) == nil {
				t.Errorf("%+v succeeded", c)
			}
		}
		for object := range s.core.ListObjectsIter(t.Context(), s.bucket.Name, minio.ListObjectsOptions{Prefix: s.bucket.Prefix, Recursive: true}) {
			t.Errorf("the bucket holds %+v", object)
		}
		for upload := range s.core.ListIncompleteUploads(t.Context(), s.bucket.Name, s.bucket.Prefix+"flow/f", true) {
			t.Errorf("the bucket holds %+v", upload)
		}
	})
}

func TestTheLatestFileOfANameStays(t *testing.T) {
	s := openTestBucket(t, services.MinIO(t).Address, services.SecretKey)
	var versions []delivery.File
	for i := range 8 {
		versions = append(versions, textFile("f", strings.Repeat("v", i), ""))
		versions[i].File.Seq += deltafile.Seq(i) * deltafile.SeqTick
	}
	var sending sync.WaitGroup
	for _, version := range versions[1:] {
		sending.Go(func() {
			if err := send(t, s, version); err != nil {
				t.Error(err)
			}
		})
	}
	sending.Wait()
	// As on another replica.
	s.turns = turns{}
	versions[0].Delivery.Attempts = 1
	must(t, send(t, s, versions[0]))
	if text, _ := s.object(t, "flow/f"); len(text) != 7 {
		t.Errorf("the bucket holds version %d", len(text))
	}
}

func TestABacklogFromBeforeARestartReplacesOnlyOlderObjects(t *testing.T) {
	s := openTestBucket(t, services.MinIO(t).Address, services.SecretKey)
	for _, c := range []struct {
		age        time.Duration
		text, want string
	}{{2 * time.Hour, "first", "first"}, {3 * time.Hour, "older", "first"}, {time.Hour, "newer", "newer"}} {
		file := textFile("f", c.text, "")
		file.File.Seq, file.Data, s.turns = deltafile.SeqAt(time.Now().Add(-c.age)), []byte(c.text), turns{}
		must(t, send(t, s, file))
		if text, _ := s.object(t, "flow/f"); text != c.want {
			t.Errorf("after %q the bucket holds %q", c.text, text)
		}
	}
}

// twin returns another replica's sink for the same keys, and makes s one.
func (s *s3Sink) twin() *s3Sink {
	s.replica = true
	return &s3Sink{bucket: s.bucket, core: s.core, partSize: s.partSize, opened: s.opened, replica: true}
}

// overtaken is content that lets something happen when it is first read.
type overtaken struct {
	io.ReaderAt
	once      sync.Once
	meanwhile func()
}

func (o *overtaken) ReadAt(p []byte, offset int64) (int, error) {
	o.once.Do(o.meanwhile)
	return o.ReaderAt.ReadAt(p, offset)
}

func TestAnUploadThatAnotherReplicaOvertakesLeavesTheLaterFile(t *testing.T) {
	s := openTestBucket(t, services.MinIO(t).Address, services.SecretKey)
	other := s.twin()
	for _, size := range []int{1, maxOffered, maxOffered + 1, testPart + 1} {
		for _, scene := range []string{"new", "replaced", "by an older one"} {
			name, content := fmt.Sprint(scene, size), strings.Repeat("x", size)
			if scene == "replaced" {
				must(t, send(t, other, textFile(name, "first", "")))
			}
			rival, want := textFile(name, "rival", ""), content
			file := fileOf(name, &overtaken{ReaderAt: strings.NewReader(content), meanwhile: func() { must(t, send(t, other, rival)) }}, size, "")
			if file.File.Seq += deltafile.SeqTick; scene != "by an older one" {
				rival.File.Seq, want = file.File.Seq+deltafile.SeqTick, "rival"
			}
			must(t, send(t, s, file))
			if text, _ := s.object(t, "flow/"+name); text != want {
				t.Errorf("%s: the bucket holds %.10q", name, text)
			}
		}
	}
}

func TestARefusedConditionSpoilsNoLaterRequest(t *testing.T) {
	s := openTestBucket(t, services.MinIO(t).Address, services.SecretKey)
	must(t, send(t, s, textFile("f", "x", "")))
	var sending sync.WaitGroup
	for range 8 {
		sending.Go(func() {
			for range 25 {
				err := s.upload(t.Context(), s.bucket.Prefix+"flow/f", textFile("f", "x", ""), nothing)
				if minio.ToErrorResponse(err).StatusCode != http.StatusPreconditionFailed {
					t.Error(err)
				}
			}
		})
	}
	sending.Wait()
}

func TestReplicasDeliverToAStoreThatMishandlesConditions(t *testing.T) {
	for name, c := range map[string]struct{ head, conditional, puts int }{
		"not implemented": {http.StatusNotFound, http.StatusNotImplemented, 3},
		"bad request":     {http.StatusNotFound, http.StatusBadRequest, 3},
		"write-only keys": {http.StatusForbidden, http.StatusPreconditionFailed, 4},
		"no ETag matches": {http.StatusOK, http.StatusPreconditionFailed, 5},
	} {
		var puts, stored atomic.Int32
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Etag", `"tag"`)
			w.Header().Set("Last-Modified", time.Now().UTC().Format(http.TimeFormat))
			if r.Method == http.MethodHead {
				w.WriteHeader(c.head)
			} else if puts.Add(1); r.Header.Get("If-Match")+r.Header.Get("If-None-Match") != "" {
				w.WriteHeader(c.conditional)
			} else {
				stored.Add(1)
			}
		}))
		defer server.Close()
		s := openTestBucket(t, server.Listener.Addr().String(), "secret").twin()
		must(t, errors.Join(send(t, s, textFile("a", "x", "")), send(t, s, textFile("b", "x", ""))))
		if stored.Load() != 2 || int(puts.Load()) != c.puts {
			t.Errorf("%s: %d uploads stored %d files", name, puts.Load(), stored.Load())
		}
	}
}

func TestWrongKeysAreNoFilesFault(t *testing.T) {
	err := send(t, openTestBucket(t, services.MinIO(t).Address, "wrong-secret"), textFile("f", "x", ""))
	if _, blamed := errors.AsType[delivery.Fault](err); blamed || err == nil || !strings.HasPrefix(err.Error(), "the server answered 403 Forbidden (SignatureDoesNotMatch)\n") {
		t.Errorf("got %v", err)
	}
}

func TestSuccessBeforeTheContentWasTakenIsNoDelivery(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer server.Close()
	sink := Open(bundle.DataSink{HTTP: &bundle.HTTPSink{Endpoint: bundle.Endpoint{URL: server.URL}}}).Destination
	defer sink.Close()
	if send(t, sink, fileOf("f", &failing{left: 1 << 40}, 1<<30, "")) == nil {
		t.Error("it counts as delivered")
	}
}
