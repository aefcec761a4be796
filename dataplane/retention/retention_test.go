package retention_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/deltagate/deltagate/bundle"
	"github.com/deltagate/deltagate/dataplane/catalog"
	"github.com/deltagate/deltagate/dataplane/deltafile"
)

func (f *fixture) configure(standard bundle.Retention, own map[string]bundle.Retention) {
	config := &bundle.Bundle{DataPlane: &bundle.DataPlane{Retention: standard}}
	for name, retention := range own {
		config.DataSources = append(config.DataSources, bundle.DataSource{Name: name, Retention: retention})
	}
	f.must(f.service.Configure(f.Context(), config))
}

func (f *fixture) expire(after time.Duration) {
	f.Helper()
	f.must(f.service.Expire(f.Context(), time.Now().Add(after)))
}

func TestRetentionSparesWhatSomeoneWaitsForUntilNobodyDoes(t *testing.T) {
	onBothStores(t, func(f *fixture) {
		settled := []*deltafile.DeltaFile{file("s", "unrouted"), file("s", "cancelled", deltafile.Cancelled)}
		for i := range 1100 { // several steps
			settled = append(settled, file("s", fmt.Sprint(i), deltafile.Complete))
		}
		waiting, failed := file("s", "waiting", deltafile.InFlight), file("s", "failed", deltafile.Error)
		both := file("s", "both", deltafile.Error, deltafile.InFlight)
		f.put(append(settled, waiting, failed, both)...)
		settled = append(settled[:3], settled[len(settled)-1])
		f.act(deltafile.Acknowledge, "both")

		f.configure(bundle.Retention{}, map[string]bundle.Retention{"s": {}})
		f.expire(10_000 * day)
		f.configure(bundle.Retention{}, map[string]bundle.Retention{"s": {Content: new(3 * day), Records: new(13 * day)}})
		f.expire(3*day - time.Minute)
		f.want(whole, settled...)
		f.expire(4 * day)
		f.want(recordOnly, settled...)
		f.want(whole, waiting, failed, both)

		f.act(deltafile.Acknowledge, "failed")
		f.expire(4 * day)
		f.want(recordOnly, failed)
		if f.act(deltafile.Resume, "failed") != 0 {
			f.Error("a file without content was resumed")
		}
		f.expire(14 * day)
		f.want(gone, append(settled, failed)...)
		f.compact(time.Hour + time.Minute)
		f.compact(2 * day)
		if f.want(whole, waiting, both); f.copies("7")+f.copies("failed") > 0 || f.copies("both") != 1 {
			f.Error("the store holds other bytes than those of its files")
		}

		f.act(deltafile.Cancel, "*", string(deltafile.InFlight))
		f.expire(14 * day)
		f.want(gone, waiting, both)
	})
}

func TestTheDefaultNeverCutsShortWhatASourceAskedFor(t *testing.T) {
	onBothStores(t, func(f *fixture) {
		plain, unknown, longer, forever := file("plain", "a"), file("unknown", "b"), file("longer", "c"), file("forever", "d")
		f.put(plain, unknown, longer, forever)
		standard := bundle.Retention{Content: new(day), Records: new(2 * day)}
		f.configure(standard, map[string]bundle.Retention{
			"plain": {}, "longer": {Content: new(30 * day)}, "forever": {Content: new(bundle.Forever), Records: new(bundle.Forever)},
		})
		// The sources go missing, as when their manifests cannot be read at a start.
		f.stop()
		f = open(f.T, f.location)
		f.configure(standard, nil)
		f.expire(3 * day)
		f.want(gone, plain, unknown)
		f.want(whole, longer, forever)
		f.expire(10_000 * day)
		f.want(gone, longer)
		f.want(whole, forever)

		f.configure(standard, map[string]bundle.Retention{"forever": {}})
		f.expire(3 * day)
		f.want(gone, forever)
	})
}

func TestAnImportedFileAgesFromItsImport(t *testing.T) {
	onBothStores(t, func(f *fixture) {
		done, unfinished, failed := file("s", "done"), file("s", "unfinished"), file("s", "failed")
		unfinished.Stage, failed.Stage = deltafile.InFlight, deltafile.Error
		upload := f.store.NewUpload(f.Context())
		record := f.receive(upload, done, unfinished, failed)
		for i := range 3 {
			record(i)
		}
		upload.Close()
		f.configure(bundle.Retention{Content: new(day), Records: new(3 * day)}, nil)
		f.expire(day / 2)
		f.want(whole, done, unfinished)
		f.expire(2 * day)
		f.want(recordOnly, done, unfinished)
		f.expire(4 * day)
		f.want(gone, done, unfinished)
		f.compact(time.Hour + time.Minute)
		f.compact(2 * day)
		if f.want(whole, failed); f.copies("done") > 0 {
			f.Error("expired bytes are still there")
		}
	})
}

// Between finding a file and removing it, someone else may remove it, and an import take its place.
func TestAnImportThatTookThePlaceOfADeletedOneIsSpared(t *testing.T) {
	onBothStores(t, func(f *fixture) {
		importAt := func(seq deltafile.Seq, file *deltafile.DeltaFile) deltafile.Seq {
			upload := f.store.NewUpload(f.Context())
			defer upload.Close()
			record := f.receive(upload, file)
			file.Seq = seq
			record(0)
			return f.get(file).Seq
		}
		for source, before := range map[string]time.Duration{"s": -time.Minute, "other": time.Minute} {
			place := importAt(deltafile.SeqAt(time.Now().Add(-day)), file("s", "old"))
			doomed, err := f.store.Catalog.Doom(f.Context(), catalog.Query{Filter: deltafile.Filter{Name: "old"}, Limit: 1})
			f.must(err)
			f.act(deltafile.Delete, "old")
			fresh := file(source, "fresh")
			if importAt(place, fresh) != place {
				f.Fatal("the import took another place")
			}
			f.must(f.store.Update(func(tx *catalog.Tx) error {
				_, err := tx.Expire(catalog.Expiry{Rule: catalog.Records, DataSource: "s", Before: time.Now().Add(before)}, doomed.Files, 0)
				if err == nil {
					_, err = tx.Delete(doomed)
				}
				return err
			}))
			f.want(whole, fresh)
		}
	})
}
