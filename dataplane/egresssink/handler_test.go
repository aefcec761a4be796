package egresssink

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/deltagate/deltagate/dataplane/httpserve"
)

const plainHeader = `{"flow":"f","filename":"x"}`

// endpoint is the public port of a sink.
type endpoint struct {
	t            *testing.T
	sink         *Sink
	dir, address string
}

func listen(t *testing.T) endpoint {
	t.Parallel()
	e := endpoint{t: t, dir: t.TempDir()}
	e.sink = open(t, Options{Dir: e.dir})
	server := httptest.NewUnstartedServer(e.sink.Handler())
	server.Config.MaxHeaderBytes = httpserve.MaxHeaderBytes
	server.Start()
	t.Cleanup(server.Close)
	e.address = server.Listener.Addr().String()
	return e
}

// send makes a request, whose rest holds any further headers and the body, and
// checks the reply. With cutOff it then hangs up its own side.
func (e endpoint) send(target, header, rest string, cutOff bool, status int, reason string) {
	e.t.Helper()
	conn, err := net.Dial("tcp", e.address)
	must(e.t, err)
	defer conn.Close()
	_, err = fmt.Fprintf(conn, "%s HTTP/1.1\r\nHost: sink\r\n%s: %s\r\n%s", target, metadataHeader, header, rest)
	must(e.t, err)
	if cutOff {
		must(e.t, conn.(*net.TCPConn).CloseWrite())
	}
	method, _, _ := strings.Cut(target, " ")
	reply, err := http.ReadResponse(bufio.NewReader(conn), &http.Request{Method: method})
	must(e.t, err)
	defer reply.Body.Close()
	text, err := io.ReadAll(reply.Body)
	if err != nil || reply.StatusCode != status || !strings.Contains(string(text), reason) || reason == "" && len(text) > 0 {
		e.t.Errorf("%s with %.60q: %s %q, %v; want %d %q", target, header, reply.Status, text, err, status, reason)
	}
}

func (e endpoint) accepts(target, header, rest string) {
	e.t.Helper()
	e.send(target, header, rest, false, http.StatusOK, "")
}

func sized(body string) string { return fmt.Sprintf("Content-Length: %d\r\n\r\n%s", len(body), body) }

func chunked(body string) string {
	return fmt.Sprintf("Transfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n0\r\n\r\n", len(body), body)
}

func TestAnyMethodAndPathStoresTheBody(t *testing.T) {
	e := listen(t)
	for _, target := range []string{"POST /", "PUT /a/b?c", "PATCH //x/../y", "GET /probe/", "HEAD /", "DELETE /", "m-search /", "POST /"} {
		e.accepts(target, plainHeader, sized(target))
		method, _, _ := strings.Cut(strings.ToUpper(target), " ")
		expect(t, e.dir, map[string]string{"f/x": target, metadataName("f/x", method): plainHeader})
	}
	e.accepts("DELETE /", plainHeader, "\r\n")
	expect(t, e.dir, map[string]string{"f/x": "", "f/x.DELETE.metadata.json": plainHeader})
}

func TestBodiesOfUnknownSizeArriveWhole(t *testing.T) {
	e := listen(t)
	e.sink.SetDropMetadata(true)
	for _, size := range []int{1, firstRead, firstRead + 1, inlineLimit, inlineLimit + 1, inlineLimit + 2, 2<<20 + 3} {
		body := strings.Repeat("0123456", size/7+1)[:size]
		e.accepts("POST /", plainHeader, chunked(body))
		expect(t, e.dir, map[string]string{"f/x": body})
	}
}

func TestHeadersArriveAsText(t *testing.T) {
	e := listen(t)
	want := map[string]string{}
	for name, header := range map[string]string{
		"eu/orders/a b": `{ "Filename": "no", "filename": "a b", "flow": "eu/orders", "n": [1, {"flow": 2}] }`,
		"f/é":           `{"flow":"f","filename":"é"}`,
		"f/😀\uFFFD":     `{"flow":"f","filename":"\ud83d\ude00\uFFFD"}`,
		"f/wordy":       `{"flow":"f","filename":"wordy","k":"` + strings.Repeat(`\u00e9`, 1<<19) + `"}`,
	} {
		e.accepts("POST /", header, sized("x"))
		want[name], want[metadataName(name, "POST")] = "x", header
	}
	e.accepts("POST /", "{\"flow\":\"f\",\"filename\":\"caf\xe9\"}", sized("x"))
	want["f/café"], want["f/café.POST.metadata.json"] = "x", `{"flow":"f","filename":"café"}`
	expect(t, e.dir, want)
}

func TestABadRequestNamesItsCauseAndStoresNothing(t *testing.T) {
	e := listen(t)
	for header, reason := range map[string]string{
		``:                                     "header is missing",
		`flow=f`:                               "not a JSON object",
		`["f"]`:                                "not a JSON object",
		plainHeader + `x`:                      "not a JSON object",
		`null`:                                 `needs "filename"`,
		`{"flow":"f","Filename":"x"}`:          `needs "filename"`,
		`{"flow":"f","filename":7}`:            `needs "filename"`,
		`{"flow":"","filename":"x"}`:           `needs "flow"`,
		`{"flow":"f","filename":"caf\udce9"}`:  "surrogate",
		`{"flow":"../f","filename":"x"}`:       "inside the sink's",
		`{"flow":"eu/../../f","filename":"x"}`: "inside the sink's",
		`{"flow":"` + e.dir + `","filename":"x"}`:                               "inside the sink's",
		`{"flow":".deltagate/x","filename":"x"}`:                                "reserved",
		`{"flow":"f","filename":"` + strings.Repeat("n", maxNameBytes+1) + `"}`: "4 KiB",
	} {
		e.send("POST /", header, sized("x"), false, http.StatusBadRequest, reason)
	}
	e.send("A.B /", plainHeader, sized("x"), false, http.StatusBadRequest, "use POST")
	for _, latency := range []string{"soon", "-1", "1h"} {
		e.send("POST /blackhole?latency="+latency, "", sized("x"), false, http.StatusBadRequest, "latency")
	}
	expect(t, e.dir, nil)
}

func TestACutOffBodyStoresNothing(t *testing.T) {
	e := listen(t)
	e.accepts("POST /", plainHeader, sized("old"))
	for _, target := range []string{"POST /", "POST /capture", "POST /blackhole"} {
		for _, rest := range []string{sized("a small body"), chunked("a small body"), sized(large("")), chunked(large(""))} {
			e.send(target, plainHeader, rest[:len(rest)-9], true, http.StatusBadRequest, "unexpected EOF")
		}
	}
	must(t, e.sink.Close())
	expect(t, e.dir, map[string]string{"f/x": "old", "f/x.POST.metadata.json": plainHeader})
	expectNoPrivateFiles(t, e.dir)
}

func TestOnlyCaptureStoresWithoutAHeader(t *testing.T) {
	e := listen(t)
	for _, target := range []string{"GET /probe", "POST /probe", "POST /blackhole", "POST /capture", "PUT /capture"} {
		e.accepts(target, "", sized("body"))
	}
	found := contents(t, e.dir)
	for path, content := range found {
		if !regexp.MustCompile(`^capture/\d{19}\.bin$`).MatchString(path) || content != "body" {
			t.Errorf("%s holds %q", path, content)
		}
	}
	if len(found) != 2 {
		t.Errorf("captured %q", found)
	}
}

func TestTheBlackholeWaitsForItsLatency(t *testing.T) {
	handler := open(t, Options{Dir: t.TempDir()}).Handler()
	synctest.Test(t, func(t *testing.T) {
		for text, want := range map[string]time.Duration{"": 0, "0.5": time.Second / 2, "0.5s": time.Second / 2, "20ms": time.Second / 50, "1m": time.Minute} {
			start, reply, body := time.Now(), httptest.NewRecorder(), strings.NewReader("x")
			handler.ServeHTTP(reply, httptest.NewRequest(http.MethodPost, "/blackhole?latency="+text, body))
			if took := time.Since(start); reply.Code != http.StatusOK || took != want || body.Len() > 0 {
				t.Errorf("%q: %d after %v, with %d bytes unread", text, reply.Code, took, body.Len())
			}
		}
	})
}

func FuzzHeader(f *testing.F) {
	for _, header := range []string{plainHeader, `{"fl\u006fw":"a","flow":"b","filename":"\\ud800\ufffd"}`, `{"flow":"f","filename":"x","":1}`, `[`} {
		f.Add(header)
	}
	f.Fuzz(func(t *testing.T, header string) {
		file, err := parseHeader(httpserve.Text(header))
		if err != nil {
			return
		}
		var values map[string]json.RawMessage
		must(t, json.Unmarshal(file.Metadata, &values))
		for key, got := range map[string]string{"flow": file.Flow, "filename": file.Name} {
			var want string
			if json.Unmarshal(values[key], &want) != nil || got != want || got == "" {
				t.Errorf("%s is %q, want %q", key, got, want)
			}
		}
	})
}
