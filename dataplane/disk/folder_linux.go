package disk

import (
	"fmt"
	"os"
	"strconv"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

func syncAll(dir *os.File) error {
	if err := unix.Syncfs(int(dir.Fd())); err != nil {
		return &os.PathError{Op: "syncfs", Path: dir.Name(), Err: err}
	}
	return nil
}

// CacheID names the page cache behind the directory: while it stays the same,
// what an earlier process wrote is still there, synced or not. It is empty if
// the system cannot tell.
func (d *Dir) CacheID() string {
	boot, err := os.ReadFile("/proc/sys/kernel/random/boot_id")
	var stat unix.Statx_t
	if err != nil || unix.Statx(int(d.self.Fd()), "", unix.AT_EMPTY_PATH, unix.STATX_INO|unix.STATX_MNT_ID_UNIQUE, &stat) != nil ||
		stat.Mask&unix.STATX_MNT_ID_UNIQUE == 0 {
		return ""
	}
	return fmt.Sprintf("%d %d %s", stat.Mnt_id, stat.Ino, boot)
}

// findLink returns a way to name an O_TMPFILE file that works in spare, or nil.
func findLink(spare *Folder, probe string) func(int, *Folder, string) error {
	fd, err := writeUnnamed(spare, nil, time.Time{})
	if fd >= 0 {
		defer unix.Close(fd) //nolint:errcheck // nothing was written
	}
	for _, link := range []func(int, *Folder, string) error{linkDescriptor, linkThroughProc} {
		if err == nil && link(fd, spare, probe) == nil {
			return link
		}
	}
	return nil
}

// linkDescriptor needs a capability before Linux 6.10.
func linkDescriptor(fd int, into *Folder, name string) error {
	return unix.Linkat(fd, "", into.fd, name, unix.AT_EMPTY_PATH)
}

func linkThroughProc(fd int, into *Folder, name string) error {
	return unix.Linkat(unix.AT_FDCWD, "/proc/self/fd/"+strconv.Itoa(fd), into.fd, name, unix.AT_SYMLINK_FOLLOW)
}

// writeUnnamed returns a descriptor for the caller to close, or -1, even with an error.
func writeUnnamed(in *Folder, data []byte, modified time.Time) (int, error) {
	fd, err := unix.Openat(in.fd, ".", unix.O_TMPFILE|unix.O_WRONLY|unix.O_CLOEXEC, fileMode)
	if err != nil {
		return -1, err
	}
	for len(data) > 0 {
		n, err := unix.Write(fd, data)
		if err != nil {
			return fd, err
		}
		data = data[n:]
	}
	if !modified.IsZero() {
		// This is futimens, which package unix offers only by way of /proc.
		times := fileTimes(modified)
		if _, _, errno := unix.Syscall6(unix.SYS_UTIMENSAT, uintptr(fd), 0, uintptr(unsafe.Pointer(&times)), 0, 0, 0); errno != 0 {
			return fd, errno
		}
	}
	return fd, nil
}

// replace moves a file over another, and may leave the old one at from. A plain
// rename makes ext4 write the new file out at once, which triples the cost.
func replace(spare *Folder, from string, target *Folder, to string) error {
	exchange := func() error { return unix.Renameat2(spare.fd, from, target.fd, to, unix.RENAME_EXCHANGE) }
	if target.announce(OpExchange, to) != nil || exchange() != nil {
		return unix.Renameat(spare.fd, from, target.fd, to)
	}
	if old, _, _ := spare.Lookup(from); old.IsDir {
		// Unlike a rename, an exchange also takes a directory's place.
		if err := exchange(); err != nil {
			return err
		}
		return unix.EISDIR
	}
	return nil
}
