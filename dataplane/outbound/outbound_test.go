package outbound

import (
	"bufio"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/minio/minio-go/v7"
	"pgregory.net/rapid"

	"github.com/deltagate/deltagate/bundle"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func transportTo(t *testing.T, endpoint bundle.Endpoint) *Transport {
	transport, err := NewTransport(endpoint)
	must(t, err)
	t.Cleanup(transport.Close)
	return transport
}

// call returns the failure or the bad reply of a POST.
func call(t *testing.T, transport *Transport, url string, body io.Reader) error {
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, url, body)
	must(t, err)
	response, err := transport.RoundTrip(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return transport.BadReply(response)
	}
	_, err = io.Copy(io.Discard, response.Body)
	return err
}

func TestTheGuardKnowsMetadataAddressesInAnySpelling(t *testing.T) {
	for address, forbidden := range map[string]bool{
		"169.254.169.254:80": true, "169.254.170.2:80": true, "[::ffff:169.254.169.254]:80": true, "[fe80::1%eth0]:80": true,
		"[fd00:ec2::254]:80": true, "[fd00:ec2::23%eth0]:80": true, "100.100.100.200:80": true, "168.63.129.16:80": true, "[64:ff9b::a9fe:a9fe]:80": true,
		"127.0.0.1:80": false, "10.0.0.1:443": false, "[fd00::1]:80": false, "100.100.100.201:80": false, "[64:ff9b::a00:1]:80": false,
	} {
		if err := guard("tcp", address, nil); errors.Is(err, ErrForbiddenAddress) != forbidden || !forbidden && err != nil {
			t.Errorf("%s: got %v", address, err)
		}
	}
}

func TestCredentialsGoOnlyToTheEndpointAndComeBackInNoError(t *testing.T) {
	echo := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, password, _ := r.BasicAuth()
		w.WriteHeader(http.StatusTeapot)
		fmt.Fprintf(w, "key=%s password=%s query=%s", r.Header.Get("X-Key"), password, r.URL.RawQuery)
	})
	own, other := httptest.NewServer(echo), httptest.NewServer(echo)
	defer own.Close()
	defer other.Close()
	transport := transportTo(t, bundle.Endpoint{URL: "http://me:hunter2@" + own.Listener.Addr().String() + "/?sig=hunter3", Headers: map[string]string{"x-key": "hunter4\r\n"}})
	if err := call(t, transport, transport.URL().String(), nil); err.Error() != "the server answered 418 I'm a teapot\nkey=[hidden] password=[hidden] query=[hidden]" {
		t.Errorf("got %q", err)
	}
	if err := call(t, transport, other.URL, nil); !strings.HasSuffix(err.Error(), "key= password= query=") {
		t.Errorf("got %q", err)
	}
	transport.Close()
	transport.base.DialContext = func(context.Context, string, string) (net.Conn, error) {
		return nil, &net.OpError{Op: "dial", Net: "tcp", Err: os.NewSyscallError("connect", syscall.ECONNREFUSED)}
	}
	if err := call(t, transport, transport.URL().String(), nil); err.Error() != "call "+own.Listener.Addr().String()+": connect: connection refused" {
		t.Errorf("got %q", err)
	}
}

func TestAPrivateCAIsTrustedAndARedirectIsNotFollowed(t *testing.T) {
	server := httptest.NewTLSServer(http.RedirectHandler("/login?ticket=hunter2", http.StatusFound))
	defer server.Close()
	ca := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	if err := call(t, transportTo(t, bundle.Endpoint{URL: server.URL, TLS: bundle.TLS{CA: ca}}), server.URL, nil); !strings.HasSuffix(err.Error(), server.URL+"/login") {
		t.Errorf("got %q", err)
	}
	if err := call(t, transportTo(t, bundle.Endpoint{URL: server.URL}), server.URL, nil); !strings.HasSuffix(err.Error(), "in tls.caSecretRef") {
		t.Errorf("got %q", err)
	}
}

func TestAClientCertificateIsShown(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	server.TLS = &tls.Config{ClientAuth: tls.RequireAnyClientCert}
	server.StartTLS()
	defer server.Close()
	key, err := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)
	must(t, err)
	own := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	if call(t, transportTo(t, bundle.Endpoint{URL: server.URL, TLS: bundle.TLS{CA: own}}), server.URL, nil) == nil {
		t.Error("the server asks for no certificate")
	}
	both := bundle.TLS{CA: own, Certificate: own, Key: string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}))}
	must(t, call(t, transportTo(t, bundle.Endpoint{URL: server.URL, TLS: both}), server.URL, nil))
}

func TestASlowExchangeLivesAndAStalledOneEnds(t *testing.T) {
	const size, steps = 1 << 20, 8
	for stallAt := range 2*steps + 1 {
		synctest.Test(t, func(t *testing.T) {
			near, far := net.Pipe()
			transport := transportTo(t, bundle.Endpoint{URL: "http://sink.test", Timeout: time.Minute})
			transport.base.DialContext = func(context.Context, string, string) (net.Conn, error) { return near, nil }
			go func() {
				request, err := http.ReadRequest(bufio.NewReader(far))
				for step := 0; step < stallAt && err == nil; step++ {
					time.Sleep(50 * time.Second)
					switch {
					case step < steps:
						_, err = io.CopyN(io.Discard, request.Body, size/steps)
					case step == steps:
						_, err = fmt.Fprintf(far, "HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n.", steps)
					default:
						_, err = fmt.Fprint(far, ".")
					}
				}
			}()
			err := call(t, transport, "http://sink.test", strings.NewReader(strings.Repeat("x", size)))
			if whole := stallAt == 2*steps; whole && err != nil || !whole && !errors.Is(err, os.ErrDeadlineExceeded) {
				t.Errorf("after %d steps: got %v", stallAt, err)
			}
		})
	}
}

func TestRetryAfterIsSecondsOrADate(t *testing.T) {
	now := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	for _, c := range []struct {
		value, date string
		want        time.Duration
	}{
		{"120", "", 2 * time.Minute}, {"0", "", time.Second}, {"99999999999999", "", 24 * time.Hour}, {"", "", 0}, {"soon", "", 0},
		{"Thu, 01 Jan 2026 01:00:00 GMT", "", time.Hour}, {"Thu, 01 Jan 2026 01:00:00 GMT", "Thu, 01 Jan 2026 00:59:00 GMT", time.Minute},
	} {
		if got := retryAfter(http.Header{"Retry-After": {c.value}, "Date": {c.date}}, now); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestAnExcerptIsOneShortPrintableLine(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		noise := strings.Repeat(string(rapid.SliceOf(rapid.Byte()).Draw(t, "noise")), rapid.IntRange(1, 100).Draw(t, "times"))
		got := newSecrets("hunter2").excerpt(noise + "hunter2")
		if len(got) > 3*maxExcerpt || !utf8.ValidString(got) || strings.ContainsFunc(got, unicode.IsControl) || strings.Contains(got, "hunt") {
			t.Fatalf("got %q", got)
		}
	})
}

func TestABucketWithoutKeysIsAskedAnonymously(t *testing.T) {
	t.Setenv("AWS_ACCESS_KEY_ID", "own")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "own")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") == "" {
			w.Header().Set("Retry-After", "7")
		}
		w.WriteHeader(http.StatusServiceUnavailable)
	}))
	defer server.Close()
	bucket, err := OpenBucket(bundle.Bucket{URL: "s3://files/in/?region=r&endpoint=" + server.URL})
	must(t, err)
	defer bucket.Close()
	_, err = bucket.Client.StatObject(t.Context(), bucket.Name, bucket.Prefix+"a", minio.StatObjectOptions{})
	if reply, _ := errors.AsType[*ReplyError](bucket.Explain(err)); bucket.Prefix != "in/" || reply == nil || reply.RetryAfter != 7*time.Second {
		t.Errorf("got %v under %q", err, bucket.Prefix)
	}
}

func TestABucketsOddRepliesDoNoHarm(t *testing.T) {
	content := strings.Repeat("x", maxDocument+1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Expires", "0")
		w.Header().Set("Last-Modified", time.Now().UTC().Format(http.TimeFormat))
		if r.URL.Query().Has("list-type") {
			fmt.Fprint(w, "<ListBucketResult><Name>")
		}
		fmt.Fprint(w, content)
	}))
	defer server.Close()
	bucket, err := OpenBucket(bundle.Bucket{URL: "s3://files?region=r&endpoint=" + server.URL})
	must(t, err)
	defer bucket.Close()
	body, _, _, err := minio.Core{Client: bucket.Client}.GetObject(t.Context(), bucket.Name, "a", minio.GetObjectOptions{})
	must(t, err)
	defer body.Close()
	if _, err := io.Copy(io.Discard, body); err != nil {
		t.Errorf("an object is cut off: %v", err)
	}
	for object := range bucket.Client.ListObjectsIter(t.Context(), bucket.Name, minio.ListObjectsOptions{}) {
		err = object.Err
	}
	if err == nil || !strings.Contains(err.Error(), "16 MiB") {
		t.Errorf("the listing ends with %v", err)
	}
}
