package retention_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/deltagate/deltagate/dataplane/backend"
	"github.com/deltagate/deltagate/dataplane/content"
	"github.com/deltagate/deltagate/dataplane/content/contenttest"
	"github.com/deltagate/deltagate/dataplane/deltafile"
	"github.com/deltagate/deltagate/dataplane/disk"
	"github.com/deltagate/deltagate/dataplane/disk/disktest"
	"github.com/deltagate/deltagate/dataplane/upkeep"
)

// mixed stores count files in one pack, of which every third is named to be dropped.
func (f *fixture) mixed(count int) (kept []*deltafile.DeltaFile) {
	var all []*deltafile.DeltaFile
	for i := range count {
		if i%3 == 1 {
			all = append(all, file("s", "drop"))
		} else {
			kept = append(kept, file("s", fmt.Sprint("keep", i)))
			all = append(all, kept[len(kept)-1])
		}
	}
	f.put(all...)
	return kept
}

func TestDeletedBytesLeaveTheirPackAndEarlierReadersFindTheRest(t *testing.T) {
	onBothStores(t, func(f *fixture) {
		kept, dropped := f.mixed(900), file("s", "drop")
		f.put(dropped)
		before, droppedBefore := f.get(kept[599]).Content, f.get(dropped).Content
		f.act(deltafile.Delete, "drop")
		f.compact(0)
		if f.location.Shared() {
			f.compact(day - time.Minute)
			report, err := upkeep.Verify(f.Context(), f.halves, time.Now().Add(day), func(string, int64, upkeep.Unit) func(int64) { return func(int64) {} })
			if f.copies("drop") != 301 || err != nil || len(report.Strays) > 0 {
				f.Errorf("a database restored within the day would miss its content; verify gives %+v, %v", report, err)
			}
			f.compact(day + time.Minute)
		}
		if f.want(whole, kept...); f.copies("drop") > 0 || f.copies("keep0") != 1 {
			f.Errorf("there are %d copies of what was deleted, and %d of what was kept", f.copies("drop"), f.copies("keep0"))
		}
		if data, err := f.read(before); err != nil || data != contentOf(kept[599].Name) {
			f.Errorf("a record from before reads as %.40q, %v", data, err)
		}
		if _, err := f.read(droppedBefore); !errors.Is(err, deltafile.NotFound) {
			f.Errorf("a deleted file reads as %v", err)
		}

		later := file("s", "later") // the open pack has gone too
		f.put(later)
		f.want(whole, later)
		f.act(deltafile.Delete, "*")
		f.compact(0)
		f.compact(2 * day)
		f.must(f.halves.Content.List(f.Context(), func(object content.Object) error { return fmt.Errorf("%+v is left", object) }))
	})
}

func TestAnImportUnderWayKeepsItsContent(t *testing.T) {
	onBothStores(t, func(f *fixture) {
		first, second := file("s", "first"), file("s", "second")
		upload := f.store.NewUpload(f.Context())
		record := f.receive(upload, first, second)
		record(0)
		f.act(deltafile.Delete, "first")
		compactor := f
		if f.location.Shared() {
			replica := f.location
			replica.DataDir = f.TempDir()
			compactor = open(f.T, replica)
		}
		compactor.compact(0)
		record(1)
		upload.Close()
		compactor.compact(2 * day)
		compactor.compact(4 * day)
		if f.want(whole, second); f.copies("first") > 0 {
			f.Error("deleted bytes are still there")
		}
	})
}

func TestADamagedPackStaysUntilTheDamagedFileIsDeleted(t *testing.T) {
	f := open(t, backend.Location{DataDir: t.TempDir()})
	kept := f.mixed(3)
	f.must(f.halves.Content.List(t.Context(), func(object content.Object) error {
		return contenttest.Flip(t.Context(), f.halves.Content, object, 5)
	}))
	f.act(deltafile.Delete, "drop")
	if err := f.store.Compact(t.Context(), time.Now()); !errors.Is(err, content.ErrDamaged) {
		t.Errorf("compaction gives %v", err)
	}
	f.compact(time.Minute)
	f.want(whole, kept[1])
	f.act(deltafile.Delete, "keep0")
	f.compact(0)
	if f.want(whole, kept[1]); f.copies("drop") > 0 {
		t.Error("deleted bytes are still there")
	}
}

func TestAVisitorHoldsCompactionOff(t *testing.T) {
	f := open(t, backend.Location{DataDir: t.TempDir()})
	f.mixed(3)
	visitor, err := f.location.Open(t.Context(), backend.Visit)
	f.must(err)
	f.act(deltafile.Delete, "drop")
	if f.compact(0); f.copies("drop") != 1 || f.copies("keep0") != 1 {
		t.Error("the objects changed beneath a backup")
	}
	f.must(visitor.Close())
	if f.compact(0); f.copies("drop") > 0 {
		t.Error("deleted bytes are still there")
	}
}

func TestSpaceComesBackOnAFullDisk(t *testing.T) {
	var full atomic.Bool
	f := open(t, backend.Location{DataDir: t.TempDir(), Tap: &disk.Tap{Space: func() disk.Space {
		if full.Load() {
			return disk.Space{Total: 1 << 30, Free: 60 << 20}
		}
		return disk.Space{Total: 1 << 30, Free: 1 << 30}
	}}})
	kept := f.mixed(30)
	for range 40 {
		bulky := file("s", "drop")
		bulky.Metadata = deltafile.NewPairs(map[string]string{"k": strings.Repeat("v", 500_000)})
		f.put(bulky)
	}
	full.Store(true)
	f.act(deltafile.Delete, "drop")
	f.compact(0)
	size := int64(0)
	for _, name := range []string{backend.CatalogFile, backend.CatalogFile + "-wal"} {
		info, err := os.Stat(filepath.Join(f.location.DataDir, backend.StateDir, name))
		f.must(err)
		size += info.Size()
	}
	if f.want(whole, kept...); f.copies("drop") > 0 || size > 2<<20 {
		t.Errorf("%d copies are left, and the catalog has %d bytes", f.copies("drop"), size)
	}
}

func TestALargeFileIsNotCopiedForASmallNeighbour(t *testing.T) {
	f := open(t, backend.Location{DataDir: t.TempDir()})
	files := []*deltafile.DeltaFile{file("s", "drop"), file("s", "large"), file("s", "drop")}
	upload := f.store.NewUpload(t.Context())
	for i, size := range []int{10, 9 << 20, 10} {
		f.must(upload.Add(&files[i].Content, strings.NewReader(strings.Repeat("x", size)), int64(size)))
	}
	_, err := upload.Commit(files, nil)
	f.must(err)
	upload.Close()
	f.act(deltafile.Delete, "drop")
	if f.compact(0); f.store.Compacted() > 0 {
		t.Error("an object was rewritten")
	}
}

func TestAPowerCutAtAnyStepOfCompactionLosesNothing(t *testing.T) {
	for _, loss := range disktest.Losses {
		for step, finished := int32(1), false; !finished; step++ {
			t.Run(fmt.Sprint(loss, "/", step), func(t *testing.T) {
				power := disktest.NewPower(t)
				var left atomic.Int32
				var after string
				f := open(t, backend.Location{DataDir: power.Dir, Tap: &disk.Tap{Before: func(op disk.Op, path string) error {
					if op != disk.OpWrite && left.Add(-1) == 0 {
						after = power.Cut(loss)
					}
					return power.Before(op, path)
				}}})
				kept := f.mixed(6)
				f.act(deltafile.Delete, "drop")
				left.Store(step)
				_ = f.store.Compact(t.Context(), time.Now()) // it fails once the power is cut
				if finished = left.Swap(0) > 0; finished {
					after = power.Cut(loss)
				}
				f.stop()

				f = open(t, backend.Location{DataDir: after})
				f.want(whole, kept...)
				f.compact(time.Minute)
				if f.want(whole, kept...); f.copies("drop") > 0 || f.copies("keep0") != 1 {
					t.Errorf("there are %d copies of what was deleted, and %d of what was kept", f.copies("drop"), f.copies("keep0"))
				}
			})
			finished = finished || t.Failed()
		}
	}
}
