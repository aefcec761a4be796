package server_test

import (
	"io"
	"runtime"
	"strings"
	"testing"

	"github.com/deltagate/deltagate/bundle"
)

// startUnrouted skips the second pass: what a request holds does not depend on the store.
func startUnrouted(t *testing.T) plane {
	if shared {
		t.SkipNow()
	}
	return start(t, sources(bundle.DataSource{Name: "default"}))
}

var compressed = header{"Content-Encoding": "gzip"}

func TestARequestThatCanNeverFitIsNotToldToRetry(t *testing.T) {
	p := startUnrouted(t)
	// A control character is stored as six bytes.
	thousand := gzipped(t, strings.Repeat(flowFile(pairs{"filename": "f", "k": strings.Repeat("\x01", 600)}, ""), 1000))
	p.send(strings.Repeat(thousand, 50), packaged, compressed).Want(413, "128 MiB")
}

func liveHeap() int {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestAFileKeepsNoAttributesThatWereOverridden(t *testing.T) {
	p := startUnrouted(t)
	file := flowFile(pairs{"filename": "f", "k": strings.Repeat("v", 1_000_000)}, "")
	body, sender := io.Pipe()
	before, grown := liveHeap(), 0
	go func() {
		for range 100 {
			_, _ = io.WriteString(sender, file) // a failure shows in the reply
		}
		grown = liveHeap() - before
		sender.Close()
	}()
	p.Stream(t, post, ingress, with(plainFile, packaged, header{"Metadata": `{"k":"v"}`}), body).Want(200)
	if grown > 40<<20 {
		t.Errorf("100 small records hold %d MiB", grown>>20)
	}
}
