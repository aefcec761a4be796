package store

import (
	"bytes"
	"context"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/deltagate/deltagate/dataplane/content"
	"github.com/deltagate/deltagate/dataplane/deltafile"
)

const (
	// packLifetime ensures that a pack of PruneAge is never appended to.
	packLifetime = time.Hour
	// packContents bounds the memory of rewriting a pack of tiny files.
	packContents = 1 << 16
)

// openPack is the pack that a committer appends its batches to.
type openPack struct {
	// mu is held while a batch may still come to name the pack.
	mu       sync.Mutex
	pack     content.Pack
	id       deltafile.ObjectID
	size     int64
	contents int
	opened   time.Time
	buffer   bytes.Buffer

	encoded  chan struct{}
	appended chan error
}

func (p *openPack) close() error {
	if p.pack == nil {
		return nil
	}
	pack := p.pack
	p.pack = nil
	return pack.Close()
}

func (s *Store) closePack(p *openPack) {
	if err := p.close(); err != nil {
		s.log.Warn("could not close a pack", "error", err) // all that it acknowledged is synced
	}
}

// startPacking gives the batch's held contents their extents and begins to
// write them. The returned function waits until they are durable.
func (s *Store) startPacking(ctx context.Context, p *openPack, batch []*job) (wait func() error) {
	if !slices.ContainsFunc(batch, func(j *job) bool { return j.heldBytes() > 0 }) {
		return func() error { return nil }
	}
	if err := s.encodeBatch(ctx, p, batch); err != nil {
		return func() error { return err }
	}
	p.encoded <- struct{}{}
	if len(batch) == 1 && s.Catalog.Shared() {
		runtime.Gosched() // the PUT takes longest, so it goes first
	}
	return sync.OnceValue(func() error { return <-p.appended })
}

// appendLoop spares each batch a new goroutine, whose stack would have to grow to the depth of an S3 request.
func (p *openPack) appendLoop(ctx context.Context) {
	for range p.encoded {
		p.appended <- p.pack.Append(ctx, p.buffer.Bytes())
	}
}

func (s *Store) encodeBatch(ctx context.Context, p *openPack, batch []*job) error {
	if p.pack == nil || p.pack.Full() || time.Since(p.opened) > packLifetime || p.contents >= packContents {
		s.closePack(p)
		id, err := s.objects.take(ctx, s.Catalog)
		if err != nil {
			return err
		}
		pack, err := s.content.CreatePack(ctx, id)
		if err != nil {
			return err
		}
		p.pack, p.id, p.size, p.contents, p.opened = pack, id, 0, 0, time.Now()
	}
	p.buffer.Reset()
	encoder := content.NewEncoder(&p.buffer, p.id, p.size)
	for _, j := range batch {
		if j.heldBytes() == 0 {
			continue
		}
		if err := j.upload.encodeHeld(encoder); err != nil {
			return err
		}
		p.contents += len(j.upload.held)
	}
	p.size = encoder.Offset()
	return nil
}
