package sqlite

import (
	"errors"
	"fmt"
	"path/filepath"
	"sync/atomic"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/util/vfsutil"
	"github.com/ncruces/go-sqlite3/vfs"

	"github.com/deltagate/deltagate/dataplane/disk"
)

// errLostPages ends all writing. SQLite ignores a checkpoint that fails, and the next
// one leaves out the pages that earlier ones had copied but not synced, and then
// empties the log. Until then the log has them all, and a restart copies them again.
var errLostPages = errors.New("the disk failed to sync the catalog; nothing is lost, but restart the server once the disk is sound")

var opened atomic.Int64

// newVFS names a virtual file system for one database. It shows SQLite's writes
// and syncs to tap, and allows no more once a sync of the main file has failed.
func newVFS(tap *disk.Tap, lostPages *atomic.Bool, broken chan<- error) string {
	name := fmt.Sprint("catalog-", opened.Add(1))
	vfs.Register(name, tappedVFS{VFS: vfs.Find("os"), tap: tap, lostPages: lostPages, broken: broken})
	return name
}

type tappedVFS struct {
	vfs.VFS
	tap       *disk.Tap
	lostPages *atomic.Bool
	broken    chan<- error
}

func (v tappedVFS) announce(op disk.Op, path string) error {
	if v.lostPages.Load() {
		return errLostPages
	}
	return v.tap.Announce(op, path)
}

func (v tappedVFS) OpenFilename(name *vfs.Filename, flags vfs.OpenFlag) (vfs.File, vfs.OpenFlag, error) {
	file, granted, err := vfsutil.WrapOpenFilename(v.VFS, name, flags)
	if err != nil || name == nil {
		return file, granted, err
	}
	isLog := flags&(vfs.OPEN_MAIN_JOURNAL|vfs.OPEN_WAL) != 0
	file = &tappedFile{File: file, system: v, path: name.String(), isMain: flags&vfs.OPEN_MAIN_DB != 0, syncsDir: isLog}
	if flags&vfs.OPEN_WAL != 0 {
		file = &logFile{File: file}
	}
	return file, granted, nil
}

func (v tappedVFS) Delete(path string, syncDir bool) error {
	if err := v.announce(disk.OpRemove, path); err != nil {
		return err
	}
	return v.VFS.Delete(path, syncDir)
}

type tappedFile struct {
	vfs.File
	system tappedVFS
	path   string
	isMain bool
	// syncsDir mirrors the wrapped file: a log's first sync covers its directory.
	syncsDir bool
}

func (f *tappedFile) WriteAt(p []byte, offset int64) (int, error) {
	if err := f.system.announce(disk.OpWrite, f.path); disk.IsFull(err) {
		return 0, vfs.SystemError(err, sqlite3.FULL) // as the wrapped file would report it
	} else if err != nil {
		return 0, err
	}
	return f.File.WriteAt(p, offset)
}

func (f *tappedFile) Sync(flags vfs.SyncFlag) error {
	err := f.sync(flags)
	if err != nil && f.isMain && !f.system.lostPages.Swap(true) {
		f.system.broken <- fmt.Errorf("%w: %w", errLostPages, err)
	}
	return err
}

func (f *tappedFile) sync(flags vfs.SyncFlag) error {
	if err := f.system.announce(disk.OpSyncData, f.path); err != nil {
		return err
	}
	if f.syncsDir {
		f.syncsDir = false
		if err := f.system.announce(disk.OpSync, filepath.Dir(f.path)); err != nil {
			return err
		}
	}
	return f.File.Sync(flags)
}

func (f *tappedFile) SharedMemory() vfs.SharedMemory { return vfsutil.WrapSharedMemory(f.File) }

func (f *tappedFile) HasMoved() (bool, error) { return vfsutil.WrapHasMoved(f.File) }

func (f *tappedFile) SizeHint(size int64) error { return vfsutil.WrapSizeHint(f.File, size) }
