package egresssink

import (
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/deltagate/deltagate/dataplane/disk"
)

const (
	// groupEntries ends a commit's intake, so that batches are answered as they are done.
	groupEntries = 1000
	// diskBytesPerEntry is what two small files take in blocks.
	diskBytesPerEntry = 8 << 10
	// idleAfter is how long the sink waits for more files before it clears its journal away.
	idleAfter = 250 * time.Millisecond
	// retryAfter spaces the attempts on a disk that is failing.
	retryAfter = 5 * time.Second
)

// volume is a sink's open directory, and the goroutine that commits to it.
type volume struct {
	dir      *disk.Dir
	top      *disk.Folder
	identity fs.FileInfo
	private  *private
	drafter  *disk.Drafter
	buffers  disk.Buffers
	syncer   syncer
	naming   naming
	cacheID  string
	// lookup is replaced by tests, to imitate a file system that ignores case.
	lookup func(*disk.Folder, string) (disk.Entry, bool, error)
	log    *slog.Logger

	users   sync.WaitGroup
	batches chan *batch
	// chores run between commits.
	chores  chan func()
	stopped chan error

	scans  *semaphore.Weighted
	window atomic.Pointer[window]

	// The rest belongs to run.
	methods  []string // all that metadata files have been written for
	diverted bool
	journals
}

func openVolume(options Options) (*volume, error) {
	dir, err := disk.Open(options.Dir, options.Tap)
	if err != nil {
		return nil, err
	}
	v := &volume{
		dir: dir, syncer: syncer{dir: dir}, private: &private{dir: dir, log: options.Log}, cacheID: dir.CacheID(), log: options.Log,
		batches: make(chan *batch, groupEntries), stopped: make(chan error, 1), methods: []string{defaultMethod},
		lookup: (*disk.Folder).Lookup, chores: make(chan func()), scans: semaphore.NewWeighted(maxScans),
	}
	if v.top, err = dir.Folder(); err != nil {
		return nil, errors.Join(err, dir.Close())
	}
	if err := v.prepare(); err != nil {
		return nil, errors.Join(err, v.top.Close(), dir.Close())
	}
	go v.run()
	return v, nil
}

func (v *volume) prepare() (err error) {
	if err := v.dir.Lock(); err != nil {
		return err
	}
	if v.identity, err = v.dir.Root().Stat("."); err != nil {
		return err
	}
	if err := v.private.inside(v.probe); err != nil {
		return err
	}
	return v.recover()
}

// probe finds out what the file system can do, and how it compares names.
func (v *volume) probe() error {
	spare, err := v.top.Open(PrivateDir)
	if err != nil {
		return err
	}
	defer spare.Close()
	if v.drafter, err = disk.NewDrafter(spare); err != nil {
		return err
	}
	if _, v.naming.ignoresCase, err = v.top.Lookup(strings.ToUpper(PrivateDir)); err != nil {
		return err
	}
	// The answers mean nothing if a consumer has pruned the directory meanwhile.
	_, err = v.dir.Root().Lstat(PrivateDir)
	return err
}

// gone reports whether the sink's path no longer leads to this directory.
func (v *volume) gone() bool {
	info, err := os.Stat(v.dir.Root().Name())
	return errors.Is(err, fs.ErrNotExist) || err == nil && !os.SameFile(info, v.identity)
}

func (v *volume) close() error {
	v.users.Wait()
	close(v.batches)
	return errors.Join(<-v.stopped, v.top.Close(), v.dir.Close())
}

// isVolumeTrouble reports whether an error would meet any file, not just one.
func isVolumeTrouble(err error) bool {
	return err != nil && (disk.IsFull(err) || errors.Is(err, syscall.EIO) || errors.Is(err, syscall.EROFS))
}

// commit hands the batch over and waits until its entries have their results.
// It cannot be cancelled, or batches would pile up behind a stalled disk while
// their callers gave up and sent them again.
func (v *volume) commit(b *batch) error {
	v.batches <- b
	return <-b.done
}

func (v *volume) run() {
	idle := time.NewTimer(idleAfter)
	defer idle.Stop()
	for {
		select {
		case b, open := <-v.batches:
			if !open {
				v.stopped <- v.settle()
				return
			}
			group, count := v.gather(b)
			err := v.commitGroup(group, count)
			for _, b := range group {
				b.done <- err
			}
			v.checkpointIfDue()
			idle.Reset(idleAfter)
		case chore := <-v.chores:
			chore()
		case outcome := <-v.checkpointing:
			v.endCheckpoint(outcome)
			if outcome.err != nil {
				idle.Reset(retryAfter)
			} else {
				idle.Reset(idleAfter)
			}
		case <-idle.C:
			if err := v.repair(); err != nil {
				v.log.Error("cannot write the journal's files again", "error", err)
				idle.Reset(retryAfter)
			} else {
				v.startCheckpoint()
			}
		}
	}
}

// gather adds whatever came during the last commit. It waits on no timer.
func (v *volume) gather(first *batch) (group []*batch, count int) {
	// A send wakes this goroutine ahead of the handlers that are ready to run,
	// and would get a sync to itself.
	runtime.Gosched()
	group, count = []*batch{first}, len(first.entries)
	for count < groupEntries && len(v.batches) > 0 {
		b := <-v.batches
		group, count = append(group, b), count+len(b.entries)
	}
	return group, count
}

func (v *volume) commitGroup(group []*batch, count int) error {
	var staged []string
	need := count * diskBytesPerEntry
	for _, b := range group {
		staged = append(staged, b.staged...)
		need += 2 * b.bytes
	}
	err := v.repair()
	if err == nil && v.current != nil && !v.top.HoldsFile(privatePath(v.current.name)) {
		v.log.Warn("something removed the sink's journal; consumers must leave " + PrivateDir + " alone")
		err = v.settle()
	}
	if err == nil {
		err = v.dir.Need(int64(need))
	}
	var entries []*entry
	if err == nil {
		entries = v.planEntries(group, count)
	}
	if len(entries) > 0 {
		err = v.startJournal()
	}
	if err != nil || len(entries) == 0 {
		v.private.discard(staged)
		return err
	}
	v.current.staged = append(v.current.staged, staged...)
	if err := v.current.append(entries); err != nil {
		v.seal()
		return err
	}
	v.publishAll(entries)
	if err := v.current.markPublished(v.cacheID); err != nil {
		// The entries are safe, but nothing could be read that followed a torn mark.
		v.log.Warn("cannot write to the journal", "error", err)
		v.seal()
	}
	return nil
}
