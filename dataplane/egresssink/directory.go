package egresssink

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// directory is an open directory of a sink, for reading and removing. It sees
// only what the sink could have written: no link, no special file, nothing on
// another file system, and not the private directory.
type directory struct {
	file   *os.File
	fd     int
	path   string // "." at the top
	device uint64
}

// node describes a file or a directory.
type node struct {
	isDir    bool
	size     int64
	inode    uint64
	modified time.Time
	// changed is when a file arrived. Nobody can set it back, as the sink does with modified.
	changed time.Time
}

// openDirectory opens a clean path.
func (v *volume) openDirectory(path string) (*directory, error) {
	top, err := v.dir.Root().Open(".")
	if err != nil {
		return nil, err
	}
	d := &directory{file: top, fd: int(top.Fd()), path: "."}
	var stat unix.Stat_t
	if err := unix.Fstat(d.fd, &stat); err != nil {
		return nil, errors.Join(err, d.Close())
	}
	d.device = uint64(stat.Dev)
	for name := range strings.SplitSeq(path, "/") {
		child, err := d.enter(name)
		_ = d.Close() // it has only been read
		if d = child; err != nil {
			return nil, err
		}
	}
	return d, nil
}

func (d *directory) Close() error { return d.file.Close() }

func (d *directory) enter(name string) (*directory, error) {
	file, _, err := d.open(name, unix.O_DIRECTORY)
	if err != nil {
		return nil, err
	}
	return &directory{file: file, fd: int(file.Fd()), path: path.Join(d.path, name), device: d.device}, nil
}

func (d *directory) open(name string, flags int) (*os.File, node, error) {
	// Opening a pipe would block, and opening a device may do anything.
	if _, err := d.stat(name); err != nil {
		return nil, node{}, err
	}
	fd, err := unix.Openat(d.fd, name, flags|unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, node{}, d.failed("open", name, err)
	}
	var stat unix.Stat_t
	found, err := d.describe(name, &stat, unix.Fstat(fd, &stat))
	if err != nil {
		return nil, node{}, errors.Join(err, unix.Close(fd))
	}
	return os.NewFile(uintptr(fd), name), found, nil
}

func (d *directory) stat(name string) (node, error) {
	var stat unix.Stat_t
	return d.describe(name, &stat, unix.Fstatat(d.fd, name, &stat, unix.AT_SYMLINK_NOFOLLOW))
}

func (d *directory) describe(name string, stat *unix.Stat_t, err error) (node, error) {
	kind := stat.Mode & unix.S_IFMT
	// On an overlay, only directories show the device of their mount.
	visible := kind == unix.S_IFREG || kind == unix.S_IFDIR && uint64(stat.Dev) == d.device
	reserved := d.path == "." && (strings.EqualFold(name, PrivateDir) || name == "lost+found")
	if err == nil && (!visible || reserved) || errors.Is(err, unix.ENAMETOOLONG) {
		err = fs.ErrNotExist
	}
	return node{
		isDir: kind == unix.S_IFDIR, size: stat.Size, inode: stat.Ino,
		modified: time.Unix(stat.Mtim.Unix()), changed: time.Unix(stat.Ctim.Unix()),
	}, d.failed("stat", name, err)
}

// each visits the names, in no order. It can be called once.
func (d *directory) each(ctx context.Context, visit func(name string)) error {
	for ctx.Err() == nil {
		names, err := d.file.Readdirnames(1024)
		for _, name := range names {
			visit(name)
		}
		if err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
	}
	return ctx.Err()
}

// unlink removes a file, or with unix.AT_REMOVEDIR an empty directory.
func (d *directory) unlink(name string, flags int) error {
	return d.failed("remove", name, unix.Unlinkat(d.fd, name, flags))
}

func (d *directory) failed(op, name string, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: op, Path: path.Join(d.path, name), Err: err}
}
