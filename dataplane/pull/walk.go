package pull

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/deltagate/deltagate/dataplane/deltafile"
)

const (
	// namesAtOnce is how many names of one directory are held and sorted.
	namesAtOnce = 1 << 17
	// maxOpenFolders bounds the descriptors that one page keeps open.
	maxOpenFolders = 64
)

// folder is an open directory. Files are reached through it, never by a path
// in which a link could have appeared.
type folder struct {
	*os.File
	fd int
}

func newFolder(file *os.File) *folder { return &folder{File: file, fd: int(file.Fd())} }

func (f *folder) open(name string) (*folder, error) {
	fd, err := openAt(f.fd, name, unix.O_DIRECTORY)
	if err != nil {
		return nil, err
	}
	return &folder{File: os.NewFile(uintptr(fd), name), fd: fd}, nil
}

func (t *tree) openFolder(name string) (*folder, error) {
	file, err := t.root.OpenFile(name, os.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return nil, err
	}
	return newFolder(file), nil
}

// walk is one listing of a tree.
type walk struct {
	*tree
	ctx     context.Context
	take    func([]*original) error
	skipped func(string, error)
	page    []*original
	// finished are the folders that only the page still needs.
	finished []*folder
}

func (t *tree) list(ctx context.Context, take func([]*original) error, skipped func(string, error)) error {
	top, err := t.openFolder(".")
	if err != nil {
		return err
	}
	w := &walk{tree: t, ctx: ctx, take: take, skipped: skipped}
	defer w.release()
	if err := w.enter(top, ""); err != nil {
		return err
	}
	return w.flush()
}

func (w *walk) flush() error {
	defer w.release()
	page := w.page
	w.page = nil
	return cmp.Or(w.take(page), w.ctx.Err())
}

func (w *walk) release() {
	for _, f := range w.finished {
		_ = f.Close() // it was only read
	}
	w.finished = w.finished[:0]
}

// enter lists a folder and takes it over. prefix is its path, ready for a name.
func (w *walk) enter(dir *folder, prefix string) error {
	defer func() { w.finished = append(w.finished, dir) }()
	local := isLocal(dir.fd)
	for {
		names, err := dir.Readdirnames(namesAtOnce)
		if err == io.EOF {
			return nil
		} else if err != nil {
			w.skipped(path.Clean(prefix), cmp.Or(errors.Unwrap(err), err))
			return nil
		}
		slices.Sort(names)
		for _, name := range slices.Compact(names) {
			if len(w.page) >= pageSize || len(w.finished) >= maxOpenFolders {
				err = w.flush()
			}
			if err == nil {
				err = w.visit(dir, name, prefix+name, local)
			}
			if err != nil {
				return err
			}
		}
	}
}

func (w *walk) visit(dir *folder, name, path string, local bool) error {
	text := pathText(path)
	stat, err := lstatAt(dir.fd, name)
	switch kind := stat.Mode & unix.S_IFMT; {
	case err != nil:
	case kind == unix.S_IFREG && w.wantsFile(text):
		o := &original{path: path, size: stat.Size, modified: stat.Mtim.Nano(), stamp: fileStamp(&stat), inode: stat.Ino, folder: dir}
		if local {
			// Unlike the time of modification, this one cannot be set back.
			o.touched = time.Unix(stat.Ctim.Unix())
		}
		w.page = append(w.page, o)
	case kind != unix.S_IFDIR:
	case strings.HasPrefix(name, asidePrefix):
		if w.spec.DeleteAfter {
			// What comes back is not among the names in hand.
			err = cmp.Or(putBack(dir, name), errChanged)
		}
	case !w.wantsDirectory(text) || isSink(dir.fd, name):
	case len(path) > deltafile.MaxNameBytes:
		err = errors.New("its path is longer than the limit of 4 KiB")
	default:
		var below *folder
		if below, err = dir.open(name); err == nil {
			return w.enter(below, path+"/")
		}
	}
	if err != nil && !errors.Is(err, unix.ENOENT) {
		w.skipped(path, fmt.Errorf("list it: %w", err))
	}
	return nil
}
