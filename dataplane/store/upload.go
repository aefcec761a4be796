package store

import (
	"cmp"
	"context"
	"errors"
	"io"
	"time"

	"github.com/deltagate/deltagate/dataplane/catalog"
	"github.com/deltagate/deltagate/dataplane/content"
	"github.com/deltagate/deltagate/dataplane/deltafile"
)

// PruneAge is the age at which an object that no record names never will be named.
const PruneAge = 24 * time.Hour

const (
	// objectSize is where a stream of many files moves on to a new object, while the last is made
	// durable. So large a content shares no object: rewriting one must fit in the reserve of a full disk.
	objectSize = 8 << 20
	// The first objects are smaller, so that a short stream gains from that overlap too.
	firstObjects, firstObjectSize = 4, 3 << 20
)

// Upload gathers the contents of one request, to be committed all or nothing.
// While they are small they wait in memory for a shared pack; otherwise they
// stream to objects of the upload's own. One goroutine uses it.
type Upload struct {
	store *Store
	ctx   context.Context

	// held lists the contents that lie end to end in the first heldBytes of chunks.
	held      []*deltafile.Extent
	heldBytes int
	chunks    []*chunk

	writer  content.Writer
	encoder *content.Encoder
	// finishing yields the outcome of the object before this one.
	finishing chan error
	// created lists all of the upload's own objects.
	created []deltafile.ObjectID
	// objects are removed on Close, unless a record may name them.
	objects map[deltafile.ObjectID]bool
	// exposed is when the first of them appeared in the content store.
	exposed time.Time
	along   func(*catalog.Tx) error
}

// NewUpload starts an upload. Close it in any case.
func (s *Store) NewUpload(ctx context.Context) *Upload {
	// A sender that hangs up must not cancel the cleaning up after it.
	return &Upload{store: s, ctx: context.WithoutCancel(ctx)}
}

// Add reads one content to its end; size is its length if known, else negative.
// It sets extent's Size now, and the rest by the end of Seal or Commit.
// After an error the upload can only be closed.
func (u *Upload) Add(extent *deltafile.Extent, body io.Reader, size int64) error {
	*extent = deltafile.Extent{}
	full := int64(objectSize)
	if len(u.created) <= firstObjects {
		full = firstObjectSize
	}
	if size >= objectSize || u.writer != nil && u.encoder.Offset() >= full {
		if err := u.endObject(); err != nil {
			return err
		}
	}
	if u.writer == nil && size <= int64(maxUploadChunks*chunkSize-u.heldBytes) {
		if whole, err := u.hold(extent, body); whole || err != nil {
			return err
		}
	}
	return u.stream(extent, body, size)
}

// hold reads body into chunks, and reports whether all of it fitted.
func (u *Upload) hold(extent *deltafile.Extent, body io.Reader) (whole bool, err error) {
	for {
		if u.heldBytes == len(u.chunks)*chunkSize && !u.addChunk() {
			return false, nil
		}
		n, err := body.Read(u.chunks[u.heldBytes/chunkSize][u.heldBytes%chunkSize:])
		u.heldBytes += n
		extent.Size += int64(n)
		if err == io.EOF {
			u.held = append(u.held, extent)
			return true, nil
		}
		if err != nil {
			return false, err
		}
	}
}

// encodeHeld writes out the held contents and sets their extents. What was
// held of an unfinished content is left as the encoder's current extent.
func (u *Upload) encodeHeld(encoder *content.Encoder) error {
	at := 0
	write := func(end int) error {
		for at < end {
			part := u.chunks[at/chunkSize][at%chunkSize:]
			n, err := encoder.Write(part[:min(len(part), end-at)])
			if err != nil {
				return err
			}
			at += n
		}
		return nil
	}
	for _, extent := range u.held {
		err := write(at + int(extent.Size))
		if err == nil {
			*extent, err = encoder.End()
		}
		if err != nil {
			return err
		}
	}
	return write(u.heldBytes)
}

func (u *Upload) stream(extent *deltafile.Extent, body io.Reader, size int64) (err error) {
	if u.writer == nil {
		if err := u.startObject(max(size, 0)); err != nil {
			return err
		}
	}
	buffer := u.chunks[0][:]
	if size < 0 || size > chunkSize {
		if w := u.store.windows.Get(maxWindows); w != nil {
			defer u.store.windows.Put(w)
			buffer = w[:]
		}
	}
	if _, err := io.CopyBuffer(u.encoder, body, buffer); err != nil {
		return err
	}
	*extent, err = u.encoder.End()
	return err
}

// startObject moves what is held into a new object, and keeps one chunk to copy through.
func (u *Upload) startObject(expected int64) error {
	if err := u.store.content.Need(u.ctx, expected); err != nil {
		return err
	}
	id, err := u.store.objects.take(u.ctx, u.store.Catalog)
	if err != nil {
		return err
	}
	writer, err := u.store.content.Create(u.ctx, id)
	if err != nil {
		return err
	}
	if u.objects == nil {
		u.objects = map[deltafile.ObjectID]bool{}
	}
	u.writer, u.encoder, u.objects[id] = writer, content.NewEncoder(writer, id, 0), true
	u.store.uploading.Store(id, true)
	u.created = append(u.created, id)
	err = u.encodeHeld(u.encoder)
	u.store.chunks.Put(u.chunks...)
	u.held, u.heldBytes, u.chunks = nil, 0, u.chunks[:0]
	u.addChunk()
	return err
}

// endObject starts to make all contents so far durable, in the upload's own objects.
func (u *Upload) endObject() error {
	if u.writer == nil && u.heldBytes > 0 {
		if err := u.startObject(0); err != nil {
			return err
		}
	}
	if u.writer == nil {
		return nil
	}
	if u.exposed.IsZero() {
		u.exposed = time.Now()
	}
	writer, done := u.writer, make(chan error, 1)
	go func() { done <- writer.Commit() }()
	err := u.awaitObject()
	u.writer, u.finishing = nil, done
	return err
}

func (u *Upload) awaitObject() error {
	finishing := u.finishing
	if u.finishing = nil; finishing == nil {
		return nil
	}
	return <-finishing
}

// admit fails unless records of the given size may be committed now.
func (u *Upload) admit(size int) error {
	if !u.exposed.IsZero() && time.Since(u.exposed) > PruneAge-time.Hour {
		return deltafile.TooLarge.Errorf("the request took more than the limit of 23 hours after its first files were written; send fewer at once")
	}
	return u.store.content.Need(u.ctx, int64(size))
}

// Along has Commit run change in the transaction that stores the files, under
// the contract of Store.Update. If it fails, no file is stored.
func (u *Upload) Along(change func(*catalog.Tx) error) { u.along = change }

// Commit makes the contents durable, and then stores files and receipt, which
// may be nil, in one transaction. If the receipt's key has a valid one already,
// it stores nothing and returns that.
func (u *Upload) Commit(files []*deltafile.DeltaFile, receipt *catalog.Receipt) (earlier *catalog.Receipt, err error) {
	// Records count too, or empty files could fill the disk.
	size := u.heldBytes
	for _, file := range files {
		size += file.Weight()
	}
	if err = u.admit(size); err == nil && u.writer != nil {
		err = u.endObject()
	}
	if err = cmp.Or(err, u.awaitObject()); err != nil {
		return nil, err
	}
	j := &job{upload: u, files: files, receipt: receipt, change: u.along}
	if err = u.store.commit(j); j.earlier == nil && mayBeRecorded(err) {
		clear(u.objects)
	}
	return j.earlier, err
}

func mayBeRecorded(err error) bool { return err == nil || errors.Is(err, catalog.ErrUnknownOutcome) }

// Seal makes all contents so far durable and readable, in the upload's own
// objects. It is for uploads that are recorded in steps, or never.
func (u *Upload) Seal() error { return cmp.Or(u.endObject(), u.awaitObject()) }

// Close frees the upload's memory and removes whatever it wrote in vain.
func (u *Upload) Close() {
	u.store.chunks.Put(u.chunks...)
	_ = u.awaitObject() // no record names that object, so it is removed below
	var err error
	if u.writer != nil {
		err = u.writer.Abort()
	}
	for id := range u.objects {
		err = errors.Join(err, u.store.content.Remove(u.ctx, id))
	}
	for _, id := range u.created {
		u.store.uploading.Delete(id)
	}
	if err != nil {
		u.store.log.Warn("could not remove the content of a failed upload", "error", err)
	}
}
