package egresssink

import (
	"strconv"
	"strings"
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
