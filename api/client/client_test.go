package client_test

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"pgregory.net/rapid"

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

func connect(t *testing.T, config client.Config) *client.Client {
	c := must(client.New(config))
	t.Cleanup(c.Close)
	return c
}

func setup(t *testing.T) *client.Client {
	return connect(t, client.Config{URL: servertest.Start(t, &bundle.Bundle{DataSources: []bundle.DataSource{{Name: "default"}}}).URL})
}

func stub(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func file(name string) client.Upload {
	return client.Upload{Name: name, DataSource: "default", Content: strings.NewReader("content")}
}

func TestNamesAndMetadataArriveExactly(t *testing.T) {
	c := setup(t)
	text := rapid.StringOfN(rapid.RuneFrom([]rune("a \t\r\n\x1b\x7f\u0085\u00a0\ufeffé😀\"\\<%+&=")), 1, 6, -1)
	rapid.Check(t, func(r *rapid.T) {
		upload := file(text.Draw(r, "name"))
		upload.Metadata = rapid.MapOfN(text, text, 1, 3).Draw(r, "pairs")
		did := must(c.Ingest(t.Context(), upload))[0]
		if err := c.Annotate(t.Context(), did, upload.Metadata, false); err != nil {
			r.Fatal(err)
		}
		got := must(c.Get(t.Context(), did))
		delete(got.Metadata, "filename")
		if got.Name != upload.Name || !maps.Equal(got.Metadata, upload.Metadata) || !maps.Equal(got.Annotations, upload.Metadata) {
			r.Fatalf("got %+v", got)
		}
	})
}

func TestFilesWalksEveryPageAndFailedContentIsNotStored(t *testing.T) {
	c := setup(t)
	var sent, found []string
	for i := range 5 {
		sent = append(must(c.Ingest(t.Context(), file(fmt.Sprint(i)))), sent...)
	}
	broken, short := file("broken"), file("short")
	broken.Content, short.Size = io.MultiReader(broken.Content, iotest.ErrReader(os.ErrClosed)), 100
	if _, err := c.Ingest(t.Context(), broken); !errors.Is(err, os.ErrClosed) || client.Temporary(err) {
		t.Errorf("content that fails gives %v", err)
	}
	if _, err := c.Ingest(t.Context(), short); err == nil || client.Temporary(err) {
		t.Errorf("content that is too short gives %v", err)
	}
	for file, err := range c.Files(t.Context(), api.SearchRequest{Limit: 2}) {
		found = append(found, must(file, err).DID)
	}
	if !slices.Equal(found, sent) {
		t.Errorf("found %v, want %v", found, sent)
	}
}

func TestRefusalsSayWhetherToTryAgain(t *testing.T) {
	for _, c := range []struct {
		status           int
		retryAfter, body string
		wait             time.Duration
		temporary        bool
	}{
		{400, "", `{"error":"why"}`, 0, false},
		{413, "", "why\n", 0, false},
		{413, "60", "why", time.Minute, true},
		{413, "Mon, 02 Jan 2006 15:04:05 GMT", "why", 0, true},
		{429, "", "why", 0, true},
		{502, "", "why", 0, true},
	} {
		url := stub(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", c.retryAfter)
			http.Error(w, c.body, c.status)
		})
		_, err := connect(t, client.Config{URL: url}).Get(t.Context(), "x")
		got, ok := errors.AsType[*client.Error](err)
		if !ok || got.Status != c.status || got.Message != "why" || got.RetryAfter != c.wait || client.Temporary(err) != c.temporary {
			t.Errorf("%+v gives %#v", c, err)
		}
	}
}

func TestOnlyDeltagatesOwnAnswerIsSuccess(t *testing.T) {
	elsewhere := stub(t, func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") })
	for want, handler := range map[string]http.HandlerFunc{
		"redirects to " + elsewhere: http.RedirectHandler(elsewhere, http.StatusFound).ServeHTTP,
		"check the URL":             func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>Sign in</html>") },
	} {
		_, err := connect(t, client.Config{URL: stub(t, handler), Token: "secret"}).Ingest(t.Context(), file("a"))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestASilentServerIsGivenUp(t *testing.T) {
	url := stub(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	_, err := connect(t, client.Config{URL: url, Timeout: 10 * time.Millisecond}).Get(t.Context(), "x")
	if !client.Temporary(err) || !strings.Contains(err.Error(), "silent") {
		t.Errorf("got %v", err)
	}
}

func TestAnArchiveCutAnywhereIsAnError(t *testing.T) {
	var whole bytes.Buffer
	c := setup(t)
	done := must(c.Export(t.Context(), &whole, must(c.Ingest(t.Context(), file("a")))...))
	if done != (client.Exported{Count: 1, Bytes: int64(whole.Len())}) {
		t.Errorf("got %+v for %d bytes", done, whole.Len())
	}
	for size := 0; size < whole.Len(); size += 256 {
		url := stub(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(whole.Bytes()[:size]) })
		if _, err := connect(t, client.Config{URL: url}).ExportMatching(t.Context(), io.Discard, api.Filter{}); !client.Temporary(err) {
			t.Errorf("%d of %d bytes give %v", size, whole.Len(), err)
		}
	}
	if none := must(c.Export(t.Context(), io.Discard)); none.Count != 0 {
		t.Errorf("no DIDs give %+v", none)
	}
}

func TestOnlyANamedCAIsTrustedAndTheClientCertificateIsShown(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"size":%d}`, len(r.TLS.PeerCertificates))
	}))
	server.TLS = &tls.Config{ClientAuth: tls.RequestClientCert}
	server.StartTLS()
	defer server.Close()
	pair := filepath.Join(t.TempDir(), "pair.pem")
	if err := os.WriteFile(pair, slices.Concat(
		pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey))}),
	), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := connect(t, client.Config{URL: server.URL}).Get(t.Context(), "x"); err == nil || client.Temporary(err) {
		t.Errorf("an unknown CA gives %v", err)
	}
	c := connect(t, client.Config{URL: server.URL, TLS: must(client.LoadTLS(pair, pair, pair))})
	if shown := must(c.Get(t.Context(), "x")).Size; shown != 1 {
		t.Errorf("the server saw %d certificates", shown)
	}
}
