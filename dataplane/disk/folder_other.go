//go:build !linux

package disk

import (
	"errors"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// syncAll hands every dirty page to the drives, then has this one empty its cache.
func syncAll(dir *os.File) error {
	if err := unix.Sync(); err != nil {
		return os.NewSyscallError("sync", err)
	}
	return dir.Sync()
}

// CacheID is empty: this system cannot tell whether unsynced writes have survived.
func (d *Dir) CacheID() string { return "" }

func findLink(*Folder, string) func(int, *Folder, string) error { return nil }

func writeUnnamed(*Folder, []byte, time.Time) (int, error) { return -1, errors.ErrUnsupported }

func replace(spare *Folder, from string, target *Folder, to string) error {
	return unix.Renameat(spare.fd, from, target.fd, to)
}
