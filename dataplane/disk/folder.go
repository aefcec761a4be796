package disk

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

var errMounted = errors.New("it is on another file system than the directory above it")

// Folder is one open directory of a Dir, for work on many files at one system
// call each. Names are single path elements other than "..", and symbolic links
// are never followed. No change is durable before a SyncAll.
type Folder struct {
	fd     int
	device uint64
	path   string
	tap    *Tap
}

// Entry describes what a Folder holds under a name.
type Entry struct {
	IsDir, IsRegular bool
	Modified         time.Time
}

// Folder opens the top of the tree.
func (d *Dir) Folder() (*Folder, error) {
	parent := Folder{fd: int(d.self.Fd()), path: d.root.Name(), tap: d.tap}
	return parent.open(".")
}

// Open opens the directory name. It refuses one on another file system, which
// SyncAll would miss.
func (f *Folder) Open(name string) (*Folder, error) {
	child, err := f.open(name)
	if err == nil && child.device != f.device {
		return nil, errors.Join(f.failed("open", name, errMounted), child.Close())
	}
	return child, err
}

func (f *Folder) open(name string) (*Folder, error) {
	fd, err := unix.Openat(f.fd, name, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, f.failed("open", name, err)
	}
	var stat unix.Stat_t
	if err := unix.Fstat(fd, &stat); err != nil {
		return nil, errors.Join(f.failed("stat", name, err), unix.Close(fd))
	}
	return &Folder{fd: fd, device: uint64(stat.Dev), path: filepath.Join(f.path, name), tap: f.tap}, nil
}

// Close releases the descriptor.
func (f *Folder) Close() error { return unix.Close(f.fd) }

// Mkdir makes the directory name, unless something of that name exists.
func (f *Folder) Mkdir(name string) error {
	if err := f.announce(OpCreate, name); err != nil {
		return err
	}
	if err := unix.Mkdirat(f.fd, name, dirMode); !errors.Is(err, unix.EEXIST) {
		return f.failed("mkdir", name, err)
	}
	return nil
}

// Lookup describes name, if it exists.
func (f *Folder) Lookup(name string) (entry Entry, exists bool, err error) {
	var stat unix.Stat_t
	if err := unix.Fstatat(f.fd, name, &stat, unix.AT_SYMLINK_NOFOLLOW); err != nil {
		if errors.Is(err, unix.ENOENT) {
			return Entry{}, false, nil
		}
		return Entry{}, false, f.failed("stat", name, err)
	}
	kind := stat.Mode & unix.S_IFMT
	return Entry{IsDir: kind == unix.S_IFDIR, IsRegular: kind == unix.S_IFREG, Modified: time.Unix(stat.Mtim.Unix())}, true, nil
}

// HoldsFile is a quick hint of whether a path of many elements leads to a
// regular file. Unlike the other calls, it follows links on the way.
func (f *Folder) HoldsFile(path string) bool {
	entry, _, _ := f.Lookup(path) // an error means no
	return entry.IsRegular
}

// Lists reports whether an entry is spelled exactly as name, which Lookup
// cannot tell where the file system ignores case. It reads the whole directory.
func (f *Folder) Lists(name string) (bool, error) {
	own, err := f.open(".")
	if err != nil {
		return false, err
	}
	dir := os.NewFile(uintptr(own.fd), own.path)
	defer dir.Close()
	for {
		names, err := dir.Readdirnames(1024)
		if errors.Is(err, io.EOF) {
			return false, nil
		}
		if err != nil || slices.Contains(names, name) {
			return err == nil, err
		}
	}
}

// Unlink removes the file name. A name that does not or cannot exist is no error.
func (f *Folder) Unlink(name string) error {
	if err := f.announce(OpRemove, name); err != nil {
		return err
	}
	err := unix.Unlinkat(f.fd, name, 0)
	if errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENAMETOOLONG) {
		return nil
	}
	return f.failed("remove", name, err)
}

// SyncAll makes everything on the file system durable. It reports each write
// failure since the Dir was opened once, so a Dir should have only one caller.
func (d *Dir) SyncAll() error {
	if err := d.announce(OpSyncAll, "."); err != nil {
		return err
	}
	return syncAll(d.self)
}

func (f *Folder) announce(op Op, name string) error {
	if f.tap == nil {
		return nil
	}
	return f.tap.Announce(op, filepath.Join(f.path, name))
}

func (f *Folder) failed(op, name string, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: op, Path: filepath.Join(f.path, name), Err: err}
}
