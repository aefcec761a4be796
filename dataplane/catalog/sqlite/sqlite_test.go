package sqlite_test

import (
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/deltagate/deltagate/dataplane/catalog"
	"github.com/deltagate/deltagate/dataplane/catalog/catalogtest"
	"github.com/deltagate/deltagate/dataplane/catalog/sqlite"
	"github.com/deltagate/deltagate/dataplane/deltafile"
)

func TestConformance(t *testing.T) {
	catalogtest.Run(t, func(t *testing.T) func() catalog.Database {
		// The name holds what means something in the URI that it becomes.
		path := filepath.Join(t.TempDir(), "a b?c#d%20é.db")
		return func() catalog.Database {
			db, err := sqlite.Open(path, nil)
			if err != nil {
				t.Fatal(err)
			}
			return db
		}
	})
}

func BenchmarkInsert(b *testing.B) {
	for _, batch := range []int{1, 30, 10_000} {
		b.Run(strconv.Itoa(batch), func(b *testing.B) {
			db, err := sqlite.Open(filepath.Join(b.TempDir(), "catalog.db"), nil)
			if err != nil {
				b.Fatal(err)
			}
			records, err := catalog.Open(b.Context(), db)
			if err != nil {
				b.Fatal(err)
			}
			defer records.Close()
			files, seq := make([]*deltafile.DeltaFile, batch), deltafile.SeqAt(time.Now())
			for b.Loop() {
				for i := range files {
					seq += deltafile.SeqTick
					files[i] = &deltafile.DeltaFile{
						Seq: seq, DID: uuid.Must(uuid.NewV7()), Name: "file-0123456789.bin", DataSource: "default", MediaType: "text/plain",
						Stage: deltafile.InFlight, Metadata: "{\n\"env\":\"bench\"}", Content: deltafile.Extent{Object: 1 << 60, Offset: 1 << 20, Size: 1024},
						Deliveries: []deltafile.Delivery{{Route: "out", Sink: "EgressSink/out", Flow: "default", Due: seq}},
					}
				}
				if err := records.Update(b.Context(), func(tx *catalog.Tx) error { return tx.Insert(files) }); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*batch), "ns/file")
		})
	}
}
