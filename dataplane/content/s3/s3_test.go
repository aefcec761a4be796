package s3

import (
	"bytes"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/deltagate/deltagate/dataplane/content"
	"github.com/deltagate/deltagate/dataplane/content/contenttest"
	"github.com/deltagate/deltagate/dataplane/deltafile"
	"github.com/deltagate/deltagate/test/services"
)

func TestMain(m *testing.M) {
	defer services.StopAll()
	m.Run()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, url string) *Store {
	s, err := Open(url, t.TempDir())
	must(t, err)
	t.Cleanup(func() { must(t, s.Close()) })
	return s
}

func eachServer(t *testing.T, test func(t *testing.T, address string)) {
	for name, server := range map[string]func(testing.TB) *services.Process{"MinIO": services.MinIO, "Garage": services.Garage} {
		t.Run(name, func(t *testing.T) { test(t, server(t).Address) })
	}
}

func TestConformance(t *testing.T) {
	eachServer(t, func(t *testing.T, address string) {
		contenttest.Run(t, func(t *testing.T) func() content.Store {
			url := services.ObjectStoreURL(address, services.Unique())
			return func() content.Store { return open(t, url) }
		})
	})
}

func TestTheServerChecksWhatItReceives(t *testing.T) {
	eachServer(t, func(t *testing.T, address string) {
		s := open(t, services.ObjectStoreURL(address, services.Unique()))
		if err := s.put(t.Context(), s.key(1), strings.NewReader("altered"), 7, 12345); err == nil {
			t.Error("a wrong checksum was accepted")
		}
	})
}

// MinIO lists unfinished uploads only by their whole key, and expires them by itself.
func TestOnlyStaleUploadsAreAborted(t *testing.T) {
	s := open(t, services.ObjectStoreURL(services.Garage(t).Address, services.Unique()))
	for _, stale := range []bool{false, true} {
		w, err := s.Create(t.Context(), 1)
		must(t, err)
		_, err = w.Write(make([]byte, firstPartSize+1))
		must(t, err)
		if must(t, s.Tidy(t.Context())); stale {
			must(t, s.abortUploads(t.Context(), time.Now().Add(time.Hour)))
		}
		if err := w.Commit(); (err != nil) != stale {
			t.Errorf("stale is %t, and the commit gives %v", stale, err)
		}
	}
}

// proxy stands before MinIO. intercept may answer by itself, and then returns true.
func proxy(t *testing.T, intercept func(w http.ResponseWriter, r *http.Request, minio http.Handler) bool) *httptest.Server {
	minio := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: services.MinIO(t).Address})
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !intercept(w, r, minio) {
			minio.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return server
}

// cutReply breaks its connection after some bytes.
type cutReply struct {
	http.ResponseWriter
	left int
}

func (c *cutReply) Write(p []byte) (int, error) {
	if c.left -= len(p); c.left < 0 {
		panic(http.ErrAbortHandler)
	}
	return c.ResponseWriter.Write(p)
}

func TestBrokenConnectionsAreRetriedAndAnOutageIsNotDamage(t *testing.T) {
	var puts atomic.Int32
	var down atomic.Bool
	server := proxy(t, func(w http.ResponseWriter, r *http.Request, minio http.Handler) bool {
		if down.Load() || r.Method == http.MethodPut && puts.Add(1) == 1 {
			panic(http.ErrAbortHandler)
		}
		minio.ServeHTTP(&cutReply{w, 200_000}, r)
		return true
	})
	server.Start()
	s, data := open(t, services.ObjectStoreURL(server.Listener.Addr().String(), services.Unique())), contenttest.Bytes(1, 1<<20)
	w, err := s.Create(t.Context(), 1)
	must(t, err)
	_, err = w.Write(data)
	must(t, errors.Join(err, w.Commit()))
	r, err := s.Open(t.Context(), 1, 5, 1<<20)
	must(t, err)
	defer r.Close()
	if got, err := io.ReadAll(r); err != nil || !bytes.Equal(got, data[5:]) {
		t.Errorf("got %d bytes and %v", len(got), err)
	}
	down.Store(true)
	if _, err := s.Open(t.Context(), 1, 0, 1); !errors.Is(err, deltafile.Unavailable) || errors.Is(err, io.EOF) || errors.Is(err, content.ErrDamaged) {
		t.Errorf("got %v", err)
	}
}

func TestWorkloadIdentityAndAPrivateCA(t *testing.T) {
	server := proxy(t, func(w http.ResponseWriter, r *http.Request, _ http.Handler) bool {
		if r.URL.Path != "/" {
			return false
		}
		if r.FormValue("WebIdentityToken") != "projected" || r.FormValue("RoleArn") != "arn:aws:iam::1:role/gate" {
			http.Error(w, `<ErrorResponse xmlns="https://sts.amazonaws.com/doc/2011-06-15/"><Error><Message>stale token</Message></Error></ErrorResponse>`, http.StatusForbidden)
			return true
		}
		fmt.Fprintf(w, `<AssumeRoleWithWebIdentityResponse xmlns="https://sts.amazonaws.com/doc/2011-06-15/"><AssumeRoleWithWebIdentityResult><Credentials>
			<AccessKeyId>%s</AccessKeyId><SecretAccessKey>%s</SecretAccessKey><Expiration>%s</Expiration>
			</Credentials></AssumeRoleWithWebIdentityResult></AssumeRoleWithWebIdentityResponse>`,
			services.AccessKey, services.SecretKey, time.Now().Add(time.Hour).Format(time.RFC3339))
		return true
	})
	server.StartTLS()
	token, ca := filepath.Join(t.TempDir(), "token"), filepath.Join(t.TempDir(), "ca.crt")
	must(t, os.WriteFile(ca, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
	for name, value := range map[string]string{
		"AWS_ACCESS_KEY_ID": "", "AWS_WEB_IDENTITY_TOKEN_FILE": token, "AWS_ROLE_ARN": "arn:aws:iam::1:role/gate",
		"AWS_ENDPOINT_URL_STS": server.URL, "AWS_CA_BUNDLE": "",
	} {
		t.Setenv(name, value)
	}
	address := "s3://" + services.Bucket + "/" + services.Unique() + "?endpoint=" + server.URL
	for _, step := range []struct{ ca, token, failure string }{{"", "projected", "unknown authority"}, {ca, "old", "stale token"}, {ca, "projected", ""}} {
		t.Setenv("AWS_CA_BUNDLE", step.ca)
		must(t, os.WriteFile(token, []byte(step.token), 0o600))
		err := open(t, address).SetIdentity(t.Context(), "one")
		if (err == nil) != (step.failure == "") || err != nil && !strings.Contains(err.Error(), step.failure) {
			t.Errorf("%+v: got %v", step, err)
		}
	}
}

func TestABadURLIsExplainedAndNotQuoted(t *testing.T) {
	for url, cause := range map[string]string{
		"https://bucket":                      "must be like s3://",
		"s3://key:hunter2@bucket":             "takes no credentials",
		"s3://bucket?endpont=hunter2":         `unknown parameter "endpont"`,
		"s3://bucket?endpoint=localhost:9000": "endpoint must be like",
	} {
		if _, err := Open(url, ""); err == nil || !strings.Contains(err.Error(), cause) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v", url, err)
		}
	}
}
