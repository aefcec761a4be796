package egresssink

import (
	"errors"
	"fmt"
	"log/slog"
	"slices"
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

// history is what a sink was sent, by name: all of it, and what it acknowledged last.
type history struct {
	sent  map[string][]string
	acked map[string]int // how many of sent
	// retry sends again a file that was refused but appeared, perhaps without its metadata.
	retry bool
}

// play sends new, replaced, small and large files, across a checkpoint, until one fails.
func play(t *testing.T, options Options) history {
	h := history{sent: map[string][]string{}, acked: map[string]int{}}
	clock := 0
	for _, calls := range [][][]string{
		{{"a", "a1", "d/b", large("b1")}},
		{{"a", large("a2"), "e/c", "c1"}, {"a", "a3", "d/b", "b2"}},
	} {
		sink, err := Open(options)
		if err != nil {
			return h
		}
		for _, call := range calls {
			var files []File
			for pair := range slices.Chunk(call, 2) {
				clock++
				files, h.sent[pair[0]] = append(files, file(pair[0], pair[1], clock)), append(h.sent[pair[0]], pair[1])
			}
			results, _ := sink.Deliver(t.Context(), files)
			for i, err := range results {
				if err == nil {
					h.acked[files[i].Name] = len(h.sent[files[i].Name])
				}
			}
		}
		_ = sink.Close() // the disk may be broken
	}
	return h
}

// check restarts the sink in dir. Each name must hold, whole and with its
// metadata, what was acknowledged last or something sent later.
func (h history) check(t *testing.T, dir string) {
	t.Helper()
	sink := open(t, Options{Dir: dir})
	expectNoPrivateFiles(t, dir)
	var want []string
	found := contents(t, dir)
	for name, sent := range h.sent {
		content, exists := found["f/"+name]
		if !exists && h.acked[name] == 0 {
			continue
		}
		if !slices.Contains(sent[max(h.acked[name], 1)-1:], content) {
			t.Fatalf("%s holds %.9q after %d of %.9q", name, content, h.acked[name], sent)
		}
		if h.retry && slices.Index(sent, content) >= h.acked[name] {
			deliver(t, sink, file(name, content, 100))
		}
		want = append(want, name, content)
		deliver(t, sink, file(name, "late retry", 0))
	}
	expect(t, dir, pairs(want...))
	must(t, sink.Close())
}

// fileSystems gives, by name, the operations that a kind of file system lacks.
var fileSystems = map[string][]disk.Op{"native": nil, "portable": {disk.OpLink, disk.OpExchange}}

// atEveryStep runs on each file system with a fault at the first operation,
// then at the second, and so on until a run ends before its fault.
func atEveryStep(t *testing.T, run func(t *testing.T, at func(disk.Op) (lacking, now bool))) {
	for name, lacks := range fileSystems {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for step := int32(1); !t.Failed(); step++ {
				var count atomic.Int32
				t.Run(fmt.Sprint(step), func(t *testing.T) {
					run(t, func(op disk.Op) (bool, bool) { return slices.Contains(lacks, op), count.Add(1) == step })
				})
				if count.Load() < step {
					return
				}
			}
		})
	}
}

func TestAPowerCutAtAnyStepLosesNothingAcknowledged(t *testing.T) {
	for _, loss := range disktest.Losses {
		t.Run(string(loss), func(t *testing.T) {
			atEveryStep(t, func(t *testing.T, at func(disk.Op) (bool, bool)) {
				power := disktest.NewPower(t)
				cut := sync.OnceValue(func() string { return power.Cut(loss) })
				play(t, Options{Dir: power.Dir, Tap: &disk.Tap{Before: func(op disk.Op, path string) error {
					lacking, now := at(op)
					if now {
						cut()
					}
					if lacking {
						return errors.ErrUnsupported
					}
					return power.Before(op, path)
				}}}).check(t, cut())
			})
		})
	}
}

func TestACrashAtAnyStepLosesNothingAcknowledged(t *testing.T) {
	atEveryStep(t, func(t *testing.T, at func(disk.Op) (bool, bool)) {
		var dead atomic.Bool
		dir := t.TempDir()
		play(t, Options{Dir: dir, Tap: &disk.Tap{Before: func(op disk.Op, _ string) error {
			lacking, now := at(op)
			if now {
				dead.Store(true)
			}
			if lacking || dead.Load() {
				return syscall.EIO
			}
			return nil
		}}}).check(t, dir)
	})
}

func TestOneFailureAtAnyStepLosesNothingAcknowledged(t *testing.T) {
	atEveryStep(t, func(t *testing.T, at func(disk.Op) (bool, bool)) {
		power := disktest.NewPower(t)
		h := play(t, Options{Dir: power.Dir, Tap: &disk.Tap{Before: func(op disk.Op, path string) error {
			if lacking, now := at(op); lacking || now {
				return syscall.EIO
			}
			return power.Before(op, path)
		}}})
		h.retry = true
		h.check(t, power.Cut(disktest.LoseAll))
	})
}

func TestAJournalIsAbandonedAfterAFailedSync(t *testing.T) {
	var mu sync.Mutex
	var failed string
	power := disktest.NewPower(t)
	sink := open(t, Options{Dir: power.Dir, Tap: &disk.Tap{Before: func(op disk.Op, path string) error {
		mu.Lock()
		defer mu.Unlock()
		if op == disk.OpSyncData && failed == "" {
			failed = path
			return syscall.EIO
		}
		if path == failed && op != disk.OpRemove {
			t.Errorf("%s after the failed sync", op)
		}
		return power.Before(op, path)
	}}})
	if _, err := sink.Deliver(t.Context(), []File{file("a", "refused", 1)}); !errors.Is(err, syscall.EIO) {
		t.Fatal(err)
	}
	expect(t, power.Dir, nil)
	deliver(t, sink, file("a", "kept", 2))
	dir := power.Cut(disktest.LoseAll)
	open(t, Options{Dir: dir})
	expect(t, dir, pairs("a", "kept"))
}

func TestAFailedSyncFailsEveryoneWhoWroteBeforeIt(t *testing.T) {
	failure := error(syscall.EIO)
	dir, err := disk.Open(t.TempDir(), &disk.Tap{Before: func(disk.Op, string) (err error) {
		err, failure = failure, nil
		return err
	}})
	must(t, err)
	defer dir.Close()
	s := syncer{dir: dir}
	early := s.mark()
	for range 2 {
		if err := s.sync(early); !errors.Is(err, syscall.EIO) {
			t.Error(err)
		}
	}
	must(t, s.sync(s.mark()))
}

type writerFunc func()

func (f writerFunc) Write(p []byte) (int, error) { f(); return len(p), nil }
