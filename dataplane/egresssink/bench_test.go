package egresssink

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"runtime"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
)

// BenchmarkDeliver times one file of 1 KiB, in batches of 500, with the last sync.
func BenchmarkDeliver(b *testing.B) {
	content := strings.Repeat("x", 1024)
	for _, c := range []struct {
		name   string
		names  int
		remote bool
	}{{"new", 1 << 30, false}, {"overwrite", 1000, false}, {"client", 1 << 30, true}} {
		b.Run(c.name, func(b *testing.B) {
			sink := open(b, Options{Dir: b.TempDir()})
			var to deliverer = sink
			if c.remote {
				to = connect(b, sink)
			}
			b.ResetTimer()
			var files []File
			for i := range b.N {
				if files = append(files, file(strconv.Itoa(i%c.names), content, i)); len(files) == 500 || i == b.N-1 {
					deliver(b, to, files...)
					files = files[:0]
				}
			}
			must(b, sink.Close())
		})
	}
}

// BenchmarkPublic compares the public endpoint, at 64 connections, with a server that only writes both files.
func BenchmarkPublic(b *testing.B) {
	content := strings.Repeat("x", 1024)
	for _, kind := range []string{"plain", "sink"} {
		b.Run(kind, func(b *testing.B) {
			dir := b.TempDir()
			handler := open(b, Options{Dir: dir}).Handler()
			if kind == "plain" {
				handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
					body, err := io.ReadAll(r.Body)
					name := dir + r.URL.Path
					if errors.Join(err, os.WriteFile(name, body, 0o600), os.WriteFile(name+".json", []byte(r.Header.Get(metadataHeader)), 0o600)) != nil {
						w.WriteHeader(http.StatusInternalServerError)
					}
				})
			}
			server := httptest.NewServer(handler)
			defer server.Close()
			transport := &http.Transport{MaxIdleConnsPerHost: 64}
			var serial atomic.Int64
			b.SetParallelism(max(1, 64/runtime.GOMAXPROCS(0)))
			b.ResetTimer()
			b.RunParallel(func(pb *testing.PB) {
				for pb.Next() {
					name := strconv.FormatInt(serial.Add(1), 10)
					request, _ := http.NewRequest(http.MethodPost, server.URL+"/"+name, strings.NewReader(content))
					request.Header.Set(metadataHeader, `{"flow":"f","filename":"`+name+`"}`)
					response, err := transport.RoundTrip(request)
					if err != nil || response.Body.Close() != nil || response.StatusCode != http.StatusOK {
						b.Error(response, err)
						return
					}
				}
			})
			b.StopTimer()
		})
	}
}
