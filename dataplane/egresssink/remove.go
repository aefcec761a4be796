package egresssink

import (
	"cmp"
	"path"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// clockSlack is how far a file's times may lag behind the clock.
const clockSlack = time.Second

// removeExpired removes those of the sorted paths that arrived before cutoff. It
// runs between two commits, so no file is replaced between its check and its
// removal. It writes nothing, and so works on a full disk.
func (v *volume) removeExpired(paths []string, cutoff time.Time) error {
	var first error
	// A replay would bring back a file that a journal still holds.
	if oldest := v.oldestJournal(); oldest != nil && oldest.started.Add(-clockSlack).Before(cutoff) {
		if first = v.settle(); first != nil {
			cutoff = oldest.started.Add(-clockSlack)
		}
	}
	for len(paths) > 0 {
		parent := path.Dir(paths[0])
		var names []string
		for ; len(paths) > 0 && path.Dir(paths[0]) == parent; paths = paths[1:] {
			names = append(names, path.Base(paths[0]))
		}
		first = cmp.Or(first, v.removeFrom(parent, names, cutoff))
	}
	return first
}

func (v *volume) oldestJournal() *journal {
	if len(v.sealed) > 0 {
		return v.sealed[0]
	}
	return v.current
}

func (v *volume) removeFrom(parent string, names []string, cutoff time.Time) (first error) {
	d, err := v.openDirectory(parent)
	if err != nil {
		return unlessMissing(err)
	}
	defer d.Close()
	for _, name := range names {
		// A metadata file lasts as long as its file, and then by its own age.
		if v.naming.looksLikeMetadata(name) {
			owner := name[:strings.LastIndexByte(name[:len(name)-len(metadataSuffix)], '.')]
			if gone, err := v.removeIfOld(d, owner, cutoff); !gone {
				first = cmp.Or(first, err)
				continue
			}
		}
		_, err := v.removeIfOld(d, name, cutoff)
		first = cmp.Or(first, err)
	}
	v.prune(parent)
	return first
}

func (v *volume) removeIfOld(d *directory, name string, cutoff time.Time) (gone bool, err error) {
	found, err := d.stat(name)
	switch {
	case err != nil || !found.changed.Before(cutoff):
		return isMissing(err), unlessMissing(err)
	case found.isDir:
		return d.unlink(name, unix.AT_REMOVEDIR) == nil, nil
	}
	if err := unlessMissing(d.unlink(name, 0)); err != nil {
		return false, err
	}
	for _, method := range v.methods {
		_ = d.unlink(metadataName(name, method), 0) // one that stays is found by the next walk
	}
	return true, nil
}

// prune removes dir and the directories above it, for as long as they are empty.
func (v *volume) prune(dir string) {
	for ; dir != "."; dir = path.Dir(dir) {
		parent, err := v.openDirectory(path.Dir(dir))
		if err != nil {
			return
		}
		err = parent.unlink(path.Base(dir), unix.AT_REMOVEDIR)
		if _ = parent.Close(); err != nil {
			return
		}
	}
}

func unlessMissing(err error) error {
	if isMissing(err) {
		return nil
	}
	return err
}
