package egresssink

import (
	"errors"
	"io/fs"
	"slices"
	"time"
)

// A journal is closed at the first of these. They bound the time of a replay,
// and how many consumed files it can bring back.
const (
	journalEntries = 16_000
	journalBytes   = 64 << 20
	journalAge     = 2 * time.Second
)

// journals is the state of a volume's journal files.
type journals struct {
	current *journal
	sealed  []*journal // oldest first
	// checkpointing is not nil while a checkpoint runs.
	checkpointing chan checkpoint
	// suspect is set by a failed sync of the published files. The kernel may now
	// call their pages clean, so another sync would prove nothing.
	suspect bool
	// mark is the syncer's, from before the journalled files were last written.
	mark uint64
}

// checkpoint is the outcome of syncing the files of the sealed journals.
type checkpoint struct {
	removed int
	synced  bool
	err     error
}

func (v *volume) startJournal() error {
	if v.current != nil {
		return nil
	}
	if len(v.sealed) == 0 {
		v.mark = v.syncer.mark()
	}
	name, file, err := v.private.create(journalPrefix)
	if err != nil {
		return err
	}
	if err := v.private.sync(); err != nil {
		defer v.private.discard([]string{name})
		return errors.Join(err, file.Close())
	}
	v.current = &journal{name: name, file: file, started: time.Now()}
	return nil
}

func (v *volume) seal() {
	if j := v.current; j != nil {
		_ = j.file.Close() // all that was acknowledged has been synced
		j.file, j.buffer = nil, nil
		v.current, v.sealed = nil, append(v.sealed, j)
	}
}

func (v *volume) checkpointIfDue() {
	j := v.current
	if j == nil {
		v.startCheckpoint()
		return
	}
	if j.entries >= 2*journalEntries || j.bytes >= 2*journalBytes {
		// The disk is behind, so senders have to wait for it.
		v.awaitCheckpoint()
	}
	if j.entries >= journalEntries || j.bytes >= journalBytes || time.Since(j.started) >= journalAge {
		v.startCheckpoint()
	}
}

func (v *volume) startCheckpoint() {
	if v.checkpointing != nil || v.suspect {
		return
	}
	if v.seal(); len(v.sealed) > 0 {
		outcome, sealed := make(chan checkpoint, 1), slices.Clone(v.sealed)
		v.checkpointing = outcome
		go func() { outcome <- v.checkpoint(sealed) }()
	}
}

func (v *volume) checkpoint(sealed []*journal) checkpoint {
	if err := v.syncer.sync(v.mark); err != nil {
		return checkpoint{err: err}
	}
	for i, j := range sealed {
		// One by one: a journal that outlived a later one would undo it.
		err := v.dir.Remove(privatePath(j.name))
		if err == nil {
			err = v.private.sync()
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return checkpoint{removed: i, synced: true, err: err}
		}
		v.private.discard(j.staged)
	}
	return checkpoint{removed: len(sealed), synced: true}
}

func (v *volume) endCheckpoint(outcome checkpoint) {
	v.checkpointing, v.sealed, v.suspect = nil, v.sealed[outcome.removed:], !outcome.synced
	if outcome.err != nil {
		v.log.Error("cannot sync delivered files; the journal still holds them", "error", outcome.err)
	}
}

func (v *volume) awaitCheckpoint() {
	if v.checkpointing != nil {
		v.endCheckpoint(<-v.checkpointing)
	}
}

// repair writes all journalled files anew if a sync of them has failed.
func (v *volume) repair() error {
	if !v.suspect {
		return nil
	}
	v.seal()
	v.mark = v.syncer.mark()
	if err := v.replay(""); err != nil {
		return err
	}
	return v.checkpointNow()
}

func (v *volume) checkpointNow() error {
	if v.seal(); len(v.sealed) == 0 {
		return nil
	}
	outcome := v.checkpoint(v.sealed)
	v.endCheckpoint(outcome)
	return outcome.err
}

// settle leaves every file synced and no journal behind.
func (v *volume) settle() error {
	v.awaitCheckpoint()
	if err := v.repair(); err != nil {
		return err
	}
	return v.checkpointNow()
}
