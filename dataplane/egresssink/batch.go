package egresssink

import (
	"bytes"
	"context"
	"errors"
	"io"
	"path"
	"slices"
	"time"
)

const (
	// inlineLimit is the most that goes through memory and the journal. Above
	// it, a second sync costs less than writing the bytes twice.
	inlineLimit = 64 << 10
	// firstRead is the room that content of unknown size starts with.
	firstRead = 4 << 10
	// batchBytes bounds the memory of one call. A longer call commits in parts.
	batchBytes = 4 << 20
	// entryBytes is about what an entry costs besides its names and data.
	entryBytes = 256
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
	done    chan error
}

func newBatch(v *volume) *batch { return &batch{volume: v, done: make(chan error, 1)} }

// fill reads files from first on, until count or until the batch is full. When
// it succeeds, all that it staged is durable.
func (b *batch) fill(ctx context.Context, method string, first, count int, next func(int) (File, error)) (err error) {
	mark := b.volume.syncer.mark()
	for i := first; err == nil && i < count && b.bytes < batchBytes; i++ {
		var file File
		if file, err = next(i); err == nil {
			err = b.add(ctx, &file, method)
		}
	}
	if err == nil && len(b.staged) > 0 {
		err = b.volume.syncer.sync(mark)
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
	e := &entry{flow: path.Clean(file.Flow), name: file.Name, accepted: file.Accepted, err: file.check()}
	b.entries = append(b.entries, e)
	if e.err == nil {
		if method != "" && len(file.Metadata) > 0 {
			e.method = method
			e.metadata, err = b.read(bytes.NewReader(file.Metadata), int64(len(file.Metadata)))
		}
		if err == nil {
			e.content, err = b.read(&source{ctx, file.Name, file.Content}, file.Size)
		}
	}
	b.bytes += entryBytes + len(e.flow) + len(e.name) + cap(e.content.data) + cap(e.metadata.data)
	return err
}

// read takes content into memory, or stages it. A negative size is unknown.
func (b *batch) read(content io.Reader, size int64) (blob, error) {
	if size > inlineLimit {
		if err := b.volume.dir.Need(size); err != nil {
			return blob{}, err
		}
		return b.stage(content)
	}
	if size < 0 {
		size = firstRead
	}
	// The byte to spare shows the end of the content.
	data := make([]byte, 0, size+1)
	for {
		n, err := content.Read(data[len(data):min(cap(data), inlineLimit+1)])
		switch data = data[:len(data)+n]; {
		case err != nil && err != io.EOF:
			return blob{}, err
		case len(data) > inlineLimit:
			return b.stage(io.MultiReader(bytes.NewReader(data), content))
		case err == io.EOF:
			return blob{data: data}, nil
		case len(data) == cap(data):
			data = slices.Grow(data, min(3*len(data), inlineLimit+1-len(data)))
		}
	}
}

func (b *batch) stage(content io.Reader) (blob, error) {
	v := b.volume
	name, file, err := v.private.create(stagedPrefix)
	if err != nil {
		return blob{}, err
	}
	b.staged = append(b.staged, name)
	buffer := v.buffers.Get()
	defer v.buffers.Put(buffer)
	stream := v.dir.Stream(file, buffer)
	if _, err = stream.ReadFrom(content); err == nil {
		err = stream.Flush()
	}
	return blob{staged: name}, errors.Join(err, file.Close())
}
