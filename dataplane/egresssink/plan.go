package egresssink

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

const (
	// divertedNote says that some name which could stand was given its safe
	// name. Until then, no file needs to be looked for in more than one place.
	divertedNote = "diverted"
	// maxMethods bounds the metadata files that are looked for beside each file.
	maxMethods = 32
	// maxSkew is how far ahead of the clock a file's time can still be an accept time.
	maxSkew = 24 * time.Hour
)

// plan decides where the files of one commit go, and which are superseded.
// Deciding first is what lets a replay trust the journal over the times of
// files that a power cut has torn.
type plan struct {
	*tree
	now    time.Time
	claims map[string]*entry
	placed []*entry
}

// planEntries returns the entries to publish, all with different paths.
func (v *volume) planEntries(group []*batch, count int) []*entry {
	p := plan{tree: newTree(v), now: time.Now(), claims: make(map[string]*entry, count), placed: make([]*entry, 0, count)}
	defer p.close()
	p.reserved = func(path string) bool { return p.claims[p.key(path)] != nil }
	for _, b := range group {
		for _, e := range b.entries {
			if e.err == nil {
				e.err = v.noteMethod(e.method)
			}
			if e.err == nil {
				e.err = p.attempt(func() error { return p.place(e) })
			}
		}
	}
	return slices.DeleteFunc(p.placed, func(e *entry) bool { return e.winner != nil })
}

// key is the same for two paths that the file system does not tell apart.
func (p *plan) key(path string) string {
	if p.volume.naming.ignoresCase {
		return norm.NFD.String(cases.Fold().String(path))
	}
	return path
}

func (p *plan) place(e *entry) (err error) {
	v := p.volume
	if v.diverted {
		// A name stays where a conflict put it, even when the conflict is gone.
		for path := range v.naming.places(e) {
			if p.reserved(path) || v.top.HoldsFile(path) {
				if err := p.claim(e, path); !errors.Is(err, errTaken) {
					return err
				}
			}
		}
	}
	for path := range v.naming.places(e) {
		if err = p.claim(e, path); !errors.Is(err, errTaken) {
			return err
		}
		if err := v.noteDiverted(); err != nil {
			return err
		}
	}
	return err
}

func (p *plan) claim(e *entry, path string) error {
	key := p.key(path)
	rival := p.claims[key]
	var present time.Time
	switch {
	case rival == nil:
		found, exists, err := p.file(path)
		if err != nil {
			return err
		}
		e.replaces, present = exists, found.Modified
	case rival.path != path:
		return errSpelling
	default:
		e.replaces, present = rival.replaces, rival.accepted
	}
	if e.accepted.IsZero() {
		e.accepted = p.now
	} else if present.After(e.accepted) && present.Before(p.now.Add(maxSkew)) {
		e.winner = rival
		return nil
	}
	if rival != nil {
		rival.winner = e
	}
	e.path, p.claims[key], p.placed = path, e, append(p.placed, e)
	return nil
}

func (v *volume) noteDiverted() (err error) {
	if !v.diverted {
		err = v.private.addNote(divertedNote)
		v.diverted = err == nil
	}
	return err
}

// noteMethod remembers a method for good, so that its metadata file can be
// found and removed when another method replaces the file.
func (v *volume) noteMethod(method string) error {
	if method == "" || slices.Contains(v.methods, method) {
		return nil
	}
	if len(v.methods) >= maxMethods && !slices.Contains([]string{"PUT", "PATCH", "DELETE"}, method) {
		return fmt.Errorf("%w: this sink has seen %d different methods already; use POST", ErrRejected, maxMethods)
	}
	err := v.private.addNote(method)
	if err == nil {
		v.methods = append(v.methods, method)
	}
	return err
}
