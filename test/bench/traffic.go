package main

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"

	"github.com/deltagate/deltagate/dataplane/flowfile"
)

const (
	ingressPath = "/api/v2/deltafile/ingress"
	octetStream = "application/octet-stream"

	// serial stands in a request wherever the load puts a number that it uses
	// only once, so that no two files share a name.
	serial   = "##########"
	filename = "file-" + serial + ".bin"
)

// traffic is a request that is posted again and again. Each serial in it is one file.
type traffic struct {
	connections int
	path        string
	header      http.Header
	body        func() []byte
	// names, if set, is how many serials there are before they repeat.
	names int64
}

// files is ingress of one file per request.
func files(size, connections int) traffic {
	return traffic{connections: connections, path: ingressPath, header: ingressHeader(filename), body: func() []byte { return randomBytes(size) }}
}

// sinkFiles is what DeltaFi's egress sends to a sink.
func sinkFiles() traffic {
	t := files(kiB, 64)
	t.path, t.header = "/", http.Header{
		"Content-Type":    {octetStream},
		"DeltafiMetadata": {fmt.Sprintf(`{"filename":%q,"flow":%q,"env":"bench"}`, filename, dataSource)},
	}
	return t
}

// flowFiles is ingress of count FlowFiles of 1 KiB per request, on one connection.
func flowFiles(count int) traffic {
	const size = kiB
	header := http.Header{"Content-Type": {flowfile.MediaTypeV3}, "DataSource": {dataSource}}
	return traffic{connections: 1, path: ingressPath, header: header, body: func() []byte {
		h := flowfile.Header{Attributes: map[string]string{"filename": filename, "env": "bench", "team": "a"}, Size: int64(size)}
		var body []byte
		for range count {
			body = append(flowfile.AppendHeader(body, h), randomBytes(size)...)
		}
		return body
	}}
}

func ingressHeader(name string) http.Header {
	return http.Header{
		"Content-Type": {octetStream},
		"DataSource":   {dataSource},
		"Filename":     {name},
		"Metadata":     {`{"env":"bench","team":"a"}`},
	}
}

// wire returns one request as it is sent, with content of its own.
func (t traffic) wire(address string) []byte {
	body := t.body()
	var out bytes.Buffer
	fmt.Fprintf(&out, "POST %s HTTP/1.1\r\nHost: %s\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n", t.path, address, token, len(body))
	_ = t.header.Write(&out) // A bytes.Buffer does not fail.
	out.WriteString("\r\n")
	out.Write(body)
	return out.Bytes()
}

// randomContent is endless, and does not compress.
func randomContent() io.Reader {
	var seed [32]byte
	copy(seed[:], fmt.Sprint(rand.Uint64()))
	return rand.NewChaCha8(seed)
}

func randomBytes(n int) []byte {
	b := make([]byte, n)
	_, _ = randomContent().Read(b) // It always fills b.
	return b
}
