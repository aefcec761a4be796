package disk

import (
	"errors"
	"io"
	"os"
	"strconv"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

// Operations that some file systems lack. A Tap that fails them brings out the portable ways.
const (
	OpLink     Op = "link"     // a hard link, also to an unnamed file
	OpExchange Op = "exchange" // of two names
)

// Drafter makes files that appear whole or not at all. It is safe for concurrent use.
type Drafter struct {
	// link names an unnamed file. It is nil where there are no such files.
	link   func(fd int, into *Folder, name string) error
	serial atomic.Uint64
}

// Draft is a finished file that readers cannot see yet. Always Close it.
type Draft struct {
	drafter       *Drafter
	target, spare *Folder
	name          string // in target, once published
	fd            int    // of an unnamed file, else -1
	temporary     string // in spare, if it has a name there
}

// NewDrafter finds the fastest way to draft on the file system of spare, a
// directory for temporary names.
func NewDrafter(spare *Folder) (*Drafter, error) {
	const probe = "draft-probe"
	if err := spare.Unlink(probe); err != nil {
		return nil, err
	}
	d := &Drafter{}
	if spare.announce(OpLink, probe) == nil {
		d.link = findLink(spare, probe)
	}
	return d, spare.Unlink(probe)
}

func (d *Drafter) temporaryName() string { return "draft-" + strconv.FormatUint(d.serial.Add(1), 10) }

// Write drafts data as the file name of target. A zero time leaves the present one.
func (d *Drafter) Write(target, spare *Folder, name string, data []byte, modified time.Time) (Draft, error) {
	draft := Draft{drafter: d, target: target, spare: spare, name: name, fd: -1}
	err := target.announce(OpWrite, name)
	if err != nil {
		return Draft{}, err
	}
	if d.link != nil {
		draft.fd, err = writeUnnamed(target, data, modified)
		err = target.failed("write", name, err)
	} else {
		draft.temporary = d.temporaryName()
		err = draft.fill(func(file *os.File) error { _, err := file.Write(data); return err })
	}
	return draft.finish(modified, err)
}

// Link drafts the file source of spare as the file name of target, and leaves
// source in place. Where there are no hard links it makes a copy.
func (d *Drafter) Link(target, spare *Folder, name, source string, modified time.Time) (Draft, error) {
	draft := Draft{drafter: d, target: target, spare: spare, name: name, fd: -1, temporary: d.temporaryName()}
	if spare.announce(OpLink, draft.temporary) == nil && unix.Linkat(spare.fd, source, spare.fd, draft.temporary, 0) == nil {
		return draft.finish(modified, nil)
	}
	original, err := spare.openFile(source, unix.O_RDONLY)
	if err != nil {
		return Draft{}, err
	}
	defer original.Close()
	return draft.finish(modified, draft.fill(func(file *os.File) error { _, err := io.Copy(file, original); return err }))
}

// Withdraw turns the file name of target back into a draft, which Publish puts
// back and Close removes.
func (d *Drafter) Withdraw(target, spare *Folder, name string) (draft Draft, found bool, err error) {
	entry, exists, err := target.Lookup(name)
	if errors.Is(err, unix.ENAMETOOLONG) || err == nil && (!exists || entry.IsDir) {
		return Draft{}, false, nil
	}
	if err == nil {
		err = target.announce(OpRemove, name)
	}
	temporary := d.temporaryName()
	if err == nil {
		err = target.failed("remove", name, unix.Renameat(target.fd, name, spare.fd, temporary))
	}
	if err != nil {
		return Draft{}, false, err
	}
	return Draft{drafter: d, target: target, spare: spare, name: name, fd: -1, temporary: temporary}, true, nil
}

func (f *Folder) openFile(name string, flags int) (*os.File, error) {
	fd, err := unix.Openat(f.fd, name, flags|unix.O_NOFOLLOW|unix.O_CLOEXEC, fileMode)
	if err != nil {
		return nil, f.failed("open", name, err)
	}
	return os.NewFile(uintptr(fd), f.path+"/"+name), nil
}

func (d *Draft) fill(write func(*os.File) error) error {
	// A crash may have left the name behind, as a link to a file that matters.
	if err := d.spare.Unlink(d.temporary); err != nil {
		return err
	}
	file, err := d.spare.openFile(d.temporary, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL)
	if err != nil {
		return err
	}
	return errors.Join(write(file), file.Close())
}

func (d Draft) finish(modified time.Time, err error) (Draft, error) {
	if err == nil && d.temporary != "" && !modified.IsZero() {
		times := fileTimes(modified)
		err = d.target.failed("set time of", d.name, unix.UtimesNanoAt(d.spare.fd, d.temporary, times[:], unix.AT_SYMLINK_NOFOLLOW))
	}
	if err != nil {
		return Draft{}, errors.Join(err, d.Close())
	}
	return d, nil
}

func fileTimes(t time.Time) [2]unix.Timespec {
	spec := unix.NsecToTimespec(t.UnixNano())
	return [2]unix.Timespec{spec, spec}
}

// Publish gives the draft its name, replacing any file of that name in one step.
func (d *Draft) Publish() error {
	if err := d.target.announce(OpRename, d.name); err != nil {
		return err
	}
	if d.temporary == "" {
		err := d.drafter.link(d.fd, d.target, d.name)
		if !errors.Is(err, unix.EEXIST) {
			return d.target.failed("link", d.name, err)
		}
		d.temporary = d.drafter.temporaryName()
		if err := d.drafter.link(d.fd, d.spare, d.temporary); err != nil {
			return d.spare.failed("link", d.temporary, err)
		}
	}
	return d.target.failed("replace", d.name, replace(d.spare, d.temporary, d.target, d.name))
}

// Close releases the draft, and discards it unless it was published. It accepts the zero Draft.
func (d *Draft) Close() error {
	var err error
	if d.drafter != nil && d.fd >= 0 {
		err = d.target.failed("close", d.name, unix.Close(d.fd))
	}
	if d.temporary != "" {
		err = errors.Join(err, d.spare.Unlink(d.temporary))
	}
	*d = Draft{}
	return err
}
