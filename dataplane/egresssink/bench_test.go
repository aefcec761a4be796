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
	"time"

	"github.com/deltagate/deltagate/dataplane/disk"
)

type workload struct {
	name     string
	size     int
	names    int // how many different ones; 0 for no overwrites
	syncTime time.Duration
	chunked  bool
}

var workloads = []workload{
	{name: "1KiB", size: 1 << 10},
	{name: "1KiB-chunked", size: 1 << 10, chunked: true},
	{name: "1KiB-overwrite", size: 1 << 10, names: 1000},
	{name: "1KiB-5ms", size: 1 << 10, syncTime: 5 * time.Millisecond},
	{name: "60kB", size: 60_000},
	{name: "70kB", size: 70_000},
	{name: "70kB-5ms", size: 70_000, syncTime: 5 * time.Millisecond},
	{name: "250kB", size: 250_000},
	{name: "1MB", size: 1_000_000},
	{name: "16MB", size: 16_000_000},
}

func (w workload) filename(i int) string {
	if w.names > 0 {
		i %= w.names
	}
	return strconv.Itoa(i)
}

func (w workload) open(b *testing.B) *Sink {
	options := Options{Dir: b.TempDir()}
	if w.syncTime > 0 {
		options.Tap = &disk.Tap{Before: func(op disk.Op, _ string) error {
			if isSync(op) {
				time.Sleep(w.syncTime)
			}
			return nil
		}}
	}
	b.SetBytes(int64(w.size))
	return open(b, options)
}

func isSync(op disk.Op) bool {
	return op == disk.OpSync || op == disk.OpSyncData || op == disk.OpSyncAll
}

// BenchmarkDeliver times one file of a call of 500, with the last sync.
func BenchmarkDeliver(b *testing.B) {
	for _, w := range workloads {
		if w.chunked {
			continue
		}
		b.Run(w.name, func(b *testing.B) {
			sink, content := w.open(b), strings.Repeat("x", w.size)
			b.ResetTimer()
			var files []File
			for i := range b.N {
				if files = append(files, file(w.filename(i), content, i)); len(files) == 500 || i == b.N-1 {
					deliver(b, sink, files...)
					files = files[:0]
				}
			}
			must(b, sink.Close())
		})
	}
}

// BenchmarkPublic compares the public endpoint with a server that only writes both files.
func BenchmarkPublic(b *testing.B) {
	for _, w := range workloads {
		b.Run(w.name+"/sink", func(b *testing.B) { w.send(b, w.open(b).Handler()) })
		b.Run(w.name+"/plain", func(b *testing.B) {
			dir := b.TempDir()
			w.send(b, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				body, err := io.ReadAll(r.Body)
				name := dir + r.URL.Path
				if errors.Join(err, os.WriteFile(name, body, 0o600), os.WriteFile(name+".json", []byte(r.Header.Get(metadataHeader)), 0o600)) != nil {
					w.WriteHeader(http.StatusInternalServerError)
				}
			}))
		})
	}
}

// send posts b.N files over 64 connections.
func (w workload) send(b *testing.B, handler http.Handler) {
	server := httptest.NewServer(handler)
	defer server.Close()
	transport, content := &http.Transport{MaxIdleConnsPerHost: 64}, strings.Repeat("x", w.size)
	var serial atomic.Int64
	b.SetParallelism(max(1, 64/runtime.GOMAXPROCS(0)))
	b.ResetTimer()
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			name := w.filename(int(serial.Add(1)))
			request, _ := http.NewRequest(http.MethodPost, server.URL+"/"+name, strings.NewReader(content))
			request.Header.Set(metadataHeader, `{"flow":"f","filename":"`+name+`"}`)
			if w.chunked {
				request.ContentLength = -1
			}
			response, err := transport.RoundTrip(request)
			if err != nil || response.Body.Close() != nil || response.StatusCode != http.StatusOK {
				b.Error(response, err)
				return
			}
		}
	})
	b.StopTimer()
}

// BenchmarkList times pages of a directory of 100,000 files and their metadata files.
func BenchmarkList(b *testing.B) {
	sink := open(b, Options{Dir: b.TempDir()})
	files := make([]File, 100_000)
	for i := range files {
		files[i] = file("order-"+strconv.Itoa(i)+".csv", "", 0)
	}
	deliver(b, sink, files...)
	for name, pages := range map[string]int{"first": 1, "two": 2, "all": len(files) / pageSize} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				sink.volume.window.Store(nil)
				cursor := ""
				for range pages {
					page, err := sink.List(b.Context(), "f", cursor)
					must(b, err)
					cursor = page.Cursor
				}
			}
		})
	}
}
