package egresssink

import (
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/deltagate/deltagate/dataplane/disk"
	"github.com/deltagate/deltagate/dataplane/disk/disktest"
)

// abandon delivers files and leaves their journal behind, as a killed process does.
func abandon(t *testing.T, dir string, files ...File) {
	sink := open(t, Options{Dir: dir, Tap: &disk.Tap{Before: func(op disk.Op, path string) error {
		if op == disk.OpRemove && strings.HasPrefix(filepath.Base(path), journalPrefix) {
			return syscall.EIO
		}
		return nil
	}}})
	deliver(t, sink, files...)
	if sink.Close() == nil {
		t.Fatal("the journal was removed")
	}
}

func TestConsumedFilesStayAwayAfterACrash(t *testing.T) {
	dir := t.TempDir()
	abandon(t, dir, file("kept", "1", 0), file("d/small", "2", 0), file("d/large", large("3"), 0))
	must(t, os.RemoveAll(dir+"/f/d"))
	if open(t, Options{Dir: dir}).volume.cacheID == "" {
		t.Skip("this system cannot tell a crash from a power cut")
	}
	expect(t, dir, pairs("kept", "1"))
	expectNoPrivateFiles(t, dir)
}

func TestAReplayGoesAroundWhatIsInItsWay(t *testing.T) {
	before, dir, outside := t.TempDir(), t.TempDir(), t.TempDir()
	abandon(t, before, file("d/x", "1", 0), inFlow("g/h", file("y", large("2"), 0)))
	// In another directory, the journal is as if from before a power cut.
	must(t, os.Rename(before+"/"+PrivateDir, dir+"/"+PrivateDir))
	must(t, os.MkdirAll(dir+"/f/d/x", 0o700))
	must(t, os.Symlink(outside, dir+"/g"))
	open(t, Options{Dir: dir})
	want, y := pairs(safeName("d/x"), "1"), safeName("g/h")+"/y"
	want[y], want[metadataName(y, defaultMethod)] = large("2"), metadataOf(large("2"))
	expect(t, dir, want)
	expect(t, outside, nil)
}

// prune removes the empty directories below dir, as find -empty -delete does.
func prune(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if path := filepath.Join(dir, entry.Name()); entry.IsDir() {
			prune(path)
			_ = syscall.Rmdir(path)
		}
	}
}

func TestEmptyDirectoriesMayBePrunedAtAnyStep(t *testing.T) {
	atEveryStep(t, func(t *testing.T, at func(disk.Op) (bool, bool)) {
		power := disktest.NewPower(t)
		sink := open(t, Options{Dir: power.Dir, Tap: &disk.Tap{Before: func(op disk.Op, path string) error {
			lacking, now := at(op)
			if now {
				prune(power.Dir)
			}
			if lacking {
				return syscall.EPERM
			}
			return power.Before(op, path)
		}}})
		deliver(t, sink, file("d/e/x", "1", 0))
		deliver(t, sink, file("g/y", large("2"), 0))
		want := pairs("d/e/x", "1", "g/y", large("2"))
		expect(t, power.Dir, want)
		dir := power.Cut(disktest.LoseAll)
		open(t, Options{Dir: dir})
		expect(t, dir, want)
	})
}

func TestADirectoryRemovedInMidWriteIsMadeAgain(t *testing.T) {
	for _, content := range []string{"small", large("")} {
		for _, before := range []string{"x", "x.POST.metadata.json"} {
			var removed atomic.Bool
			dir := t.TempDir()
			deliver(t, open(t, Options{Dir: dir, Tap: &disk.Tap{Before: func(op disk.Op, path string) error {
				if op == disk.OpRename && filepath.Base(path) == before && !removed.Swap(true) {
					return os.RemoveAll(dir + "/f")
				}
				return nil
			}}}), file("d/x", content, 0))
			if expect(t, dir, pairs("d/x", content)); !removed.Load() {
				t.Error("nothing was removed")
			}
		}
	}
}

func TestFilesNeverFollowADirectoryThatWasMovedAway(t *testing.T) {
	for _, moved := range []string{"/f", ""} {
		dir, away := t.TempDir()+"/sink", t.TempDir()+"/away"
		sink := open(t, Options{Dir: dir})
		deliver(t, sink, file("first", "1", 0))
		must(t, os.Rename(dir+moved, away))
		deliver(t, sink, file("second", "2", 0))
		must(t, sink.Close())
		expect(t, dir, pairs("second", "2"))
		if taken := contents(t, away); len(taken) != 2 {
			t.Errorf("moved away: %q", taken)
		}
	}
}

func TestFilesAreDurableAfterThePrivateDirectoryWasRemoved(t *testing.T) {
	power := disktest.NewPower(t)
	sink := open(t, Options{Dir: power.Dir, Tap: power.Tap()})
	deliver(t, sink, file("first", "1", 0))
	must(t, os.RemoveAll(power.Dir+"/"+PrivateDir))
	deliver(t, sink, file("second", "2", 0))
	dir := power.Cut(disktest.LoseAll)
	open(t, Options{Dir: dir})
	expect(t, dir, pairs("first", "1", "second", "2"))
}
