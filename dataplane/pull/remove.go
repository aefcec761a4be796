package pull

import (
	"context"
	"crypto/rand"
	"errors"
	"path"

	"golang.org/x/sys/unix"
)

// asidePrefix starts the name of a directory into which files are moved to be
// deleted. To check a name and then unlink it would destroy a file that took
// the name in between; one that is moved aside by mistake can be moved back.
const asidePrefix = ".deltagate-deleting-"

func (t *tree) remove(ctx context.Context, originals []*original, done func(*original, error)) {
	byDir := map[string][]*original{}
	for _, o := range originals {
		byDir[path.Dir(o.path)] = append(byDir[path.Dir(o.path)], o)
	}
	for dir, originals := range byDir {
		if ctx.Err() == nil {
			t.removeFrom(dir, originals, done)
		}
	}
}

func (t *tree) removeFrom(name string, originals []*original, done func(*original, error)) {
	dir, err := t.openFolder(name)
	if err != nil {
		for _, o := range originals {
			done(o, changedIfGone(err))
		}
		return
	}
	defer dir.Close()
	// On a full volume there is no aside, and deleting matters most.
	var aside *folder
	if asideName := asidePrefix + rand.Text(); unix.Mkdirat(dir.fd, asideName, 0o770) == nil {
		// The next listing tries again, and reports a failure.
		defer func() { _ = putBack(dir, asideName) }()
		if aside, err = dir.open(asideName); err == nil {
			defer aside.Close()
		}
	}
	for _, o := range originals {
		done(o, changedIfGone(unlinkUnchanged(dir, aside, o)))
	}
	// If a power cut brought the files back once they are forgotten, they would be taken again.
	_ = dir.Sync() // some file systems cannot sync a directory
}

func unlinkUnchanged(dir, aside *folder, o *original) error {
	name := path.Base(o.path)
	stat, err := lstatAt(dir.fd, name)
	if err != nil {
		return err
	} else if fileStamp(&stat) != o.stamp {
		return errChanged
	}
	if aside == nil || unix.Renameat(dir.fd, name, aside.fd, name) != nil {
		return unix.Unlinkat(dir.fd, name, 0)
	}
	if stat, err = lstatAt(aside.fd, name); err != nil {
		return err
	} else if stat.Ino != o.inode || stat.Size != o.size || stat.Mtim.Nano() != o.modified {
		return errChanged
	}
	return unix.Unlinkat(aside.fd, name, 0)
}

func changedIfGone(err error) error {
	if errors.Is(err, unix.ENOENT) {
		return errChanged
	}
	return err
}

// putBack empties an aside into dir, and removes it. A file whose name has been
// taken again stays until that one has been pulled and deleted.
func putBack(dir *folder, asideName string) error {
	aside, err := dir.open(asideName)
	if err != nil {
		return err
	}
	defer aside.Close()
	names, err := aside.Readdirnames(0)
	for _, name := range names {
		if _, taken := lstatAt(dir.fd, name); errors.Is(taken, unix.ENOENT) {
			err = errors.Join(err, unix.Renameat(aside.fd, name, dir.fd, name))
		}
	}
	if removal := unix.Unlinkat(dir.fd, asideName, unix.AT_REMOVEDIR); !errors.Is(removal, unix.ENOTEMPTY) {
		err = errors.Join(err, removal)
	}
	return err
}
