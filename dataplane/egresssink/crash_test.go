package egresssink

import (
	"log/slog"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/deltagate/deltagate/dataplane/disk"
	"github.com/deltagate/deltagate/dataplane/disk/disktest"
)

func TestAcknowledgedFilesSurviveAPowerCut(t *testing.T) {
	for _, loss := range disktest.Losses {
		for _, dropSyncs := range []bool{false, true} {
			power := disktest.NewPower(t)
			sink := open(t, Options{Dir: power.Dir, Tap: &disk.Tap{Before: func(op disk.Op, path string) error {
				if dropSyncs && (op == disk.OpSyncData || op == disk.OpSyncAll) {
					return nil
				}
				return power.Before(op, path)
			}}})
			deliver(t, sink, file("a", "old", 1), file("d/b", large("big"), 1))
			deliver(t, sink, file("a", "new", 3))
			dir := power.Cut(loss)
			after := open(t, Options{Dir: dir})
			if dropSyncs {
				if contents(t, dir)["f/a"] == "new" {
					t.Errorf("losing %s: the dropped syncs went unnoticed", loss)
				}
				continue
			}
			expectNoPrivateFiles(t, dir)
			deliver(t, after, file("a", "late", 2))
			expect(t, dir, pairs("a", "new", "d/b", large("big")))
		}
	}
}

func TestFilesAreWrittenAgainAfterAFailedSync(t *testing.T) {
	var syncs, writes atomic.Int32
	dir := t.TempDir()
	sink := open(t, Options{Dir: dir, Tap: &disk.Tap{Before: func(op disk.Op, _ string) error {
		if op == disk.OpSyncAll && syncs.Add(1) == 1 {
			return syscall.EIO
		}
		if op == disk.OpRename && syncs.Load() == 1 {
			writes.Add(1)
		}
		return nil
	}}})
	failed := make(chan struct{})
	sink.volume.log = slog.New(slog.NewTextHandler(writerFunc(sync.OnceFunc(func() { close(failed) })), nil))
	deliver(t, sink, file("a", "a", 0))
	<-failed
	must(t, sink.Close())
	if writes.Load() != 2 || syncs.Load() != 2 {
		t.Errorf("%d files were written between %d syncs", writes.Load(), syncs.Load())
	}
	expect(t, dir, pairs("a", "a"))
	expectNoPrivateFiles(t, dir)
}

type writerFunc func()

func (f writerFunc) Write(p []byte) (int, error) { f(); return len(p), nil }
