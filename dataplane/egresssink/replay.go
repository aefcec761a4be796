package egresssink

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"syscall"
)

// recover takes up what an earlier run left in the private directory.
func (v *volume) recover() error {
	journals, notes, rest, err := v.private.list()
	if err != nil {
		return err
	}
	for _, note := range notes {
		if note == divertedNote {
			v.diverted = true
		} else if isMethod(note) {
			v.methods = append(v.methods, note)
		}
	}
	var staged []string
	for _, name := range rest {
		if strings.HasPrefix(name, stagedPrefix) {
			staged = append(staged, name)
		} else {
			v.private.discard([]string{name})
		}
	}
	for _, name := range journals {
		v.sealed = append(v.sealed, &journal{name: name})
	}
	if err := v.replay(v.cacheID); err != nil {
		return err
	}
	if err := v.checkpointNow(); err != nil {
		return err
	}
	v.private.discard(staged)
	return nil
}

// replay publishes the last entry for each path in the sealed journals. If an
// entry was published into the page cache cacheID, nothing can have lost it, so
// a missing file was consumed and stays away.
func (v *volume) replay(cacheID string) error {
	last := map[string]int{}
	var published []bool
	marked := 0
	for _, j := range v.sealed {
		err := v.readJournal(j, func(e *entry) error {
			last[e.path], published = len(published), append(published, false)
			return nil
		}, func(id string) {
			for ; marked < len(published); marked++ {
				published[marked] = id == cacheID && id != ""
			}
		})
		if err != nil {
			return err
		}
		marked = len(published)
	}

	t := newTree(v)
	defer t.close()
	index := -1
	for _, j := range v.sealed {
		err := v.readJournal(j, func(e *entry) error {
			if index++; last[e.path] != index || published[index] && v.consumed(e) {
				return nil
			}
			return t.restore(e)
		}, func(string) {})
		if err != nil {
			return err
		}
	}
	if len(last) > 0 {
		v.log.Info("replayed the sink's journal", "files", len(last))
	}
	return nil
}

func (v *volume) readJournal(j *journal, onEntry func(*entry) error, onPublished func(string)) error {
	file, err := v.dir.Root().Open(privatePath(j.name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err == nil {
		defer file.Close()
		err = readJournal(file, onEntry, onPublished)
	}
	if err != nil {
		return fmt.Errorf("replay %s: %w", v.dir.Path(privatePath(j.name)), err)
	}
	return nil
}

func (v *volume) consumed(e *entry) bool {
	info, err := v.dir.Root().Lstat(e.path)
	return err == nil && !info.Mode().IsRegular() || isMissing(err)
}

// restore publishes an entry over whatever file is there. If its place has
// become unusable, it goes to a safe name rather than be lost or stop the sink.
func (t *tree) restore(e *entry) (err error) {
	v := t.volume
	for _, staged := range []string{e.content.staged, e.metadata.staged} {
		if _, err := v.dir.Root().Lstat(privatePath(staged)); staged != "" && isMissing(err) {
			v.log.Warn("cannot restore a file whose staged copy was removed", "path", e.path)
			return nil
		}
	}
	at := func(path string) error {
		e.path, e.replaces = path, true
		if err := t.attempt(func() error { _, _, err := t.file(path); return err }); err != nil {
			return err
		}
		return t.publish(e)
	}
	if err = at(e.path); err == nil || isVolumeTrouble(err) {
		return err
	}
	v.log.Warn("restoring a file in another place", "error", err)
	if err := v.noteDiverted(); err != nil {
		return err
	}
	for path := range v.naming.places(e) {
		if err = at(path); err == nil || isVolumeTrouble(err) {
			break
		}
	}
	return err
}

func isMissing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}
