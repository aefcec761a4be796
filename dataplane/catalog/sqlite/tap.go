package sqlite

import (
	"fmt"
	"path/filepath"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/util/vfsutil"
	"github.com/ncruces/go-sqlite3/vfs"

	"github.com/deltagate/deltagate/dataplane/disk"
)

// vfsFor names a virtual file system that shows SQLite's writes and syncs to tap.
func vfsFor(tap *disk.Tap) string {
	const system = "os"
	if tap == nil {
		return system
	}
	name := fmt.Sprintf("tap-%p", tap)
	vfs.Register(name, tappedVFS{VFS: vfs.Find(system), tap: tap})
	return name
}

type tappedVFS struct {
	vfs.VFS
	tap *disk.Tap
}

func (v tappedVFS) OpenFilename(name *vfs.Filename, flags vfs.OpenFlag) (vfs.File, vfs.OpenFlag, error) {
	file, granted, err := vfsutil.WrapOpenFilename(v.VFS, name, flags)
	if err != nil || name == nil {
		return file, granted, err
	}
	isLog := flags&(vfs.OPEN_MAIN_JOURNAL|vfs.OPEN_WAL) != 0
	return &tappedFile{File: file, tap: v.tap, path: name.String(), syncsDir: isLog}, granted, nil
}

func (v tappedVFS) Delete(path string, syncDir bool) error {
	if err := v.tap.Announce(disk.OpRemove, path); err != nil {
		return err
	}
	return v.VFS.Delete(path, syncDir)
}

type tappedFile struct {
	vfs.File
	tap  *disk.Tap
	path string
	// syncsDir mirrors the wrapped file: a log's first sync covers its directory.
	syncsDir bool
}

func (f *tappedFile) WriteAt(p []byte, offset int64) (int, error) {
	if err := f.tap.Announce(disk.OpWrite, f.path); disk.IsFull(err) {
		return 0, vfs.SystemError(err, sqlite3.FULL) // as the wrapped file would report it
	} else if err != nil {
		return 0, err
	}
	return f.File.WriteAt(p, offset)
}

func (f *tappedFile) Sync(flags vfs.SyncFlag) error {
	if err := f.tap.Announce(disk.OpSyncData, f.path); err != nil {
		return err
	}
	if f.syncsDir {
		f.syncsDir = false
		if err := f.tap.Announce(disk.OpSync, filepath.Dir(f.path)); err != nil {
			return err
		}
	}
	return f.File.Sync(flags)
}

func (f *tappedFile) SharedMemory() vfs.SharedMemory { return vfsutil.WrapSharedMemory(f.File) }
