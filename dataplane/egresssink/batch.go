package egresssink

import (
	"bytes"
	"context"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/deltagate/deltagate/dataplane/disk"
)

const (
	// inlineLimit is the most that goes through memory and the journal. Above
	// it, a sync of its own costs less than writing the bytes twice.
	inlineLimit = 64 << 10
	// batchBytes bounds the memory of one call. A longer call commits in parts.
	batchBytes = 10 << 20
	// entryBytes is about what an entry costs besides its names and data.
	entryBytes = 256
	// stagedSyncs is how many files of one batch sync at a time.
	stagedSyncs = 16
	// spaceStep is how much is written between looks at the free space.
	spaceStep = 4 << 20
	// syncStep keeps a huge file's last sync short enough not to look like a stall.
	syncStep = 256 << 20
)

// blob is a file's bytes: in memory, or staged in the private directory.
type blob struct {
	data   []byte
	staged string
}

// entry is a file on its way. The journal holds the fields up to metadata.
type entry struct {
	flow, name string
	path       string // where it goes, from the top of the sink
	method     string // empty if there is no metadata file
	accepted   time.Time
	content    blob
	metadata   blob

	replaces bool   // a file is at path already
	winner   *entry // a later file of this name, in the same commit
	err      error
}

func (e *entry) result() error {
	for e.winner != nil {
		e = e.winner
	}
	return e.err
}

// batch is the files of one call that are committed together.
type batch struct {
	volume  *volume
	entries []*entry
	bytes   int
	staged  []string
	syncs   errgroup.Group
	done    chan error
}

func newBatch(v *volume) *batch { return &batch{volume: v, done: make(chan error, 1)} }

// fill reads files from first on, until count or until the batch is full. When
// it succeeds, all that it staged is durable.
func (b *batch) fill(ctx context.Context, method string, first, count int, next func(int) (File, error)) (err error) {
	for i := first; err == nil && i < count && b.bytes < batchBytes; i++ {
		var file File
		if file, err = next(i); err == nil {
			err = b.add(ctx, &file, method)
		}
	}
	if len(b.staged) == 0 {
		return err
	}
	if err = errors.Join(err, b.syncs.Wait()); err == nil {
		err = b.volume.private.sync()
	}
	if err != nil {
		b.volume.private.discard(b.staged)
	}
	return err
}

func (b *batch) add(ctx context.Context, file *File, method string) (err error) {
	if err := ctx.Err(); err != nil {
		return err
	}
	e := &entry{flow: file.Flow, name: file.Name, accepted: file.Accepted, err: file.check()}
	b.entries = append(b.entries, e)
	if e.err == nil {
		if method != "" && len(file.Metadata) > 0 {
			e.method = method
			e.metadata, err = b.read(ctx, &File{Size: int64(len(file.Metadata)), Content: bytes.NewReader(file.Metadata)})
		}
		if err == nil {
			e.content, err = b.read(ctx, file)
		}
	}
	b.bytes += entryBytes + len(e.flow) + len(e.name) + cap(e.content.data) + cap(e.metadata.data)
	return err
}

// bufferSize has one byte to spare, with which to see the end of the content.
func bufferSize(size int64) int64 {
	if size < 0 {
		size = inlineLimit
	}
	return min(size, inlineLimit) + 1
}

func (b *batch) read(ctx context.Context, file *File) (blob, error) {
	if file.Size > inlineLimit {
		if err := b.volume.dir.Need(file.Size); err != nil {
			return blob{}, err
		}
	}
	buffer := make([]byte, bufferSize(file.Size))
	n, done, err := readSome(file, buffer)
	if err != nil || done {
		return blob{data: buffer[:n]}, err
	}
	name, staged, err := b.volume.private.create(stagedPrefix)
	if err != nil {
		return blob{}, err
	}
	if len(b.staged) == 0 {
		b.syncs.SetLimit(stagedSyncs)
	}
	b.staged = append(b.staged, name)
	if err := b.stream(ctx, staged, file, buffer); err != nil {
		return blob{}, errors.Join(err, staged.Close())
	}
	b.syncs.Go(func() error { return errors.Join(staged.SyncData(), staged.Close()) })
	return blob{staged: name}, nil
}

// stream writes the full buffer, and then the rest of the content through it.
func (b *batch) stream(ctx context.Context, staged *disk.File, file *File, buffer []byte) error {
	var unchecked, unsynced int
	chunk, done := buffer, false
	for {
		if _, err := staged.Write(chunk); err != nil || done {
			return err
		}
		if unchecked += len(chunk); unchecked >= spaceStep {
			unchecked = 0
			if err := b.volume.dir.Need(0); err != nil {
				return err
			}
		}
		if unsynced += len(chunk); unsynced >= syncStep {
			unsynced = 0
			if err := staged.SyncData(); err != nil {
				return err
			}
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		n, end, err := readSome(file, buffer)
		if err != nil {
			return err
		}
		chunk, done = buffer[:n], end
	}
}
