// Package disk is how the data plane changes files: confined to a directory,
// explicit about syncs, and open to fault tests through a Tap.
package disk

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// Modes before the umask. The group gets the owner's rights, because a pod's
// user may change between starts while its fsGroup stays.
const (
	dirMode  = 0o777
	fileMode = 0o666
)

// Dir is a directory tree. Names are relative to it and cannot lead out of it,
// not even through a symbolic link. It is safe for concurrent use.
type Dir struct {
	root *os.Root
	self *os.File // for the calls that take a descriptor
	tap  *Tap
}

// Open opens the directory at path, creating it durably if it is missing.
func Open(path string, tap *Tap) (*Dir, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(path)
	if errors.Is(err, fs.ErrNotExist) {
		if err := create(path, tap); err != nil {
			return nil, err
		}
		root, err = os.OpenRoot(path)
	}
	if err != nil {
		return nil, err
	}
	self, err := root.Open(".")
	if err != nil {
		return nil, errors.Join(err, root.Close())
	}
	return &Dir{root: root, self: self, tap: tap}, nil
}

func create(path string, tap *Tap) error {
	parent, err := Open(filepath.Dir(path), tap)
	if err != nil {
		return err
	}
	return errors.Join(parent.Mkdir(filepath.Base(path)), parent.Close())
}

// Close releases the directory and its lock.
func (d *Dir) Close() error { return errors.Join(d.self.Close(), d.root.Close()) }

// Path returns the absolute path of name.
func (d *Dir) Path(name string) string { return filepath.Join(d.root.Name(), name) }

// Root gives access for reading. Changes made through it escape the Tap.
func (d *Dir) Root() *os.Root { return d.root }

// ErrLocked means that another process holds a directory.
var ErrLocked = errors.New("in use by another deltagate process")

// Lock claims the directory for this process until Close or exit.
func (d *Dir) Lock() error {
	err := unix.Flock(int(d.self.Fd()), unix.LOCK_EX|unix.LOCK_NB)
	if errors.Is(err, unix.EWOULDBLOCK) {
		return fmt.Errorf("%s is %w; stop that one or choose another directory", d.root.Name(), ErrLocked)
	}
	return os.NewSyscallError("flock", err)
}

// Visit tells other processes, until Close or exit, that this one is reading the directory.
func (d *Dir) Visit() error {
	return os.NewSyscallError("flock", unix.Flock(int(d.self.Fd()), unix.LOCK_SH))
}

// Visited reports whether anyone has called Visit on the same directory. d must not be locked.
func (d *Dir) Visited() bool {
	if unix.Flock(int(d.self.Fd()), unix.LOCK_EX|unix.LOCK_NB) != nil {
		return true
	}
	return unix.Flock(int(d.self.Fd()), unix.LOCK_UN) != nil
}

// Mkdir makes sure that the directory name exists, durably. Its parent must exist.
func (d *Dir) Mkdir(name string) error {
	if err := d.announce(OpCreate, name); err != nil {
		return err
	}
	if err := d.root.Mkdir(name, dirMode); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	// Also when it exists: whoever made it may not have synced it.
	return d.SyncDir(filepath.Dir(name))
}

// Create makes a new file for writing. Its name is durable only after SyncDir.
func (d *Dir) Create(name string) (*File, error) {
	if err := d.announce(OpCreate, name); err != nil {
		return nil, err
	}
	file, err := d.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, fileMode)
	if err != nil {
		return nil, err
	}
	return &File{file: file, tap: d.tap}, nil
}

// Rename moves a file, replacing any at the new name.
func (d *Dir) Rename(from, to string) error {
	if err := d.announce(OpRename, to); err != nil {
		return err
	}
	return d.root.Rename(from, to)
}

// Remove deletes name with all that it holds. A missing name is no error.
func (d *Dir) Remove(name string) error {
	if err := d.announce(OpRemove, name); err != nil {
		return err
	}
	return d.root.RemoveAll(name)
}

// SyncDir makes the entries of the directory name durable.
func (d *Dir) SyncDir(name string) error {
	if err := d.announce(OpSync, name); err != nil {
		return err
	}
	dir, err := d.root.Open(name)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

func (d *Dir) announce(op Op, name string) error {
	if d.tap == nil {
		return nil // spares the hot path the joining of paths
	}
	return d.tap.Announce(op, d.Path(name))
}
