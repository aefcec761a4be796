package server_test

import (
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
