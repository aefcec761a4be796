package egresssink

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"strings"
	"sync"

	"github.com/deltagate/deltagate/dataplane/disk"
)

// What the private directory holds, by the start of its name.
const (
	journalPrefix = "journal-"
	stagedPrefix  = "staged-"
	// A note is an empty directory, so that an idle sink has no files of its own.
	notePrefix = "seen-"
)

// private is the sink's own directory. A consumer that prunes empty directories
// may remove it whenever the sink is idle.
type private struct {
	dir *disk.Dir
	log *slog.Logger

	mu      sync.Mutex
	durable bool // the directory's own name is synced
	serial  uint64
}

func privatePath(name string) string { return PrivateDir + "/" + name }

// create makes a new file, whose name sorts after the earlier ones of its kind.
func (p *private) create(prefix string) (name string, file *disk.File, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.serial++
	name = fmt.Sprintf("%s%016x", prefix, p.serial)
	err = p.inside(func() (err error) {
		file, err = p.dir.Create(privatePath(name))
		return err
	})
	return name, file, err
}

func (p *private) addNote(note string) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.inside(func() error { return p.dir.Mkdir(privatePath(notePrefix + note)) })
}

func (p *private) open(top *disk.Folder) (folder *disk.Folder, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	err = p.inside(func() (err error) {
		folder, err = top.Open(PrivateDir)
		return err
	})
	return folder, err
}

// inside runs an operation that needs the directory to exist.
func (p *private) inside(operation func() error) error {
	for attempt := 1; ; attempt++ {
		var err error
		if !p.durable {
			err = p.dir.Mkdir(PrivateDir)
			p.durable = err == nil
		}
		if err == nil {
			err = operation()
		}
		if !errors.Is(err, fs.ErrNotExist) || attempt == consumerRaces {
			return err
		}
		p.durable = false
	}
}

func (p *private) sync() error { return p.dir.SyncDir(PrivateDir) }

// discard removes files that no journal names. The next start gets any that stay.
func (p *private) discard(names []string) {
	for _, name := range names {
		if err := p.dir.Remove(privatePath(name)); err != nil {
			p.log.Warn("cannot remove a temporary file", "error", err)
		}
	}
}

// list sorts what an earlier run left into journals (oldest first), notes and the rest.
func (p *private) list() (journals, notes, rest []string, err error) {
	entries, err := fs.ReadDir(p.dir.Root().FS(), PrivateDir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil, nil, nil
	}
	for _, entry := range entries {
		name := entry.Name()
		switch note, isNote := strings.CutPrefix(name, notePrefix); {
		case isNote:
			notes = append(notes, note)
		case strings.HasPrefix(name, journalPrefix):
			journals = append(journals, name)
		case !entry.IsDir():
			rest = append(rest, name)
		}
	}
	return journals, notes, rest, err
}
