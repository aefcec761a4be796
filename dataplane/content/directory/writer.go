package directory

import (
	"context"
	"errors"
	"path"
	"sync"
	"sync/atomic"

	"github.com/deltagate/deltagate/dataplane/content"
	"github.com/deltagate/deltagate/dataplane/deltafile"
	"github.com/deltagate/deltagate/dataplane/disk"
)

// A few uploads at a time get a large buffer and write past the page cache,
// which doubles their speed and keeps the catalog cached. The rest make do
// with a small one, so that memory does not grow with the number of senders.
const (
	largeBuffers    = 24
	largeBufferSize = 1 << 20
	smallBufferSize = 16 << 10
)

type bufferPool struct {
	lent atomic.Int32
	idle sync.Pool
}

func (p *bufferPool) get() []byte {
	if p.lent.Add(1) > largeBuffers {
		p.lent.Add(-1)
		return make([]byte, 0, smallBufferSize)
	}
	if buffer, ok := p.idle.Get().(*[]byte); ok {
		return (*buffer)[:0]
	}
	return disk.AlignedBuffer(largeBufferSize)
}

func (p *bufferPool) put(buffer []byte) {
	if cap(buffer) == largeBufferSize {
		p.idle.Put(&buffer)
		p.lent.Add(-1)
	}
}

type writer struct {
	store           *Store
	file            *disk.File
	temporary, name string
	buffer          []byte
	direct          bool
}

// Create implements content.Store.
func (s *Store) Create(_ context.Context, id deltafile.ObjectID) (content.Writer, error) {
	name := content.Name(id)
	w := &writer{store: s, name: name, temporary: path.Join(incoming, path.Base(name))}
	err := s.ensureShard(name)
	if err == nil {
		w.file, err = s.dir.Create(w.temporary)
	}
	if err != nil {
		return nil, classify(err)
	}
	w.buffer = s.buffers.get()
	w.direct = cap(w.buffer) == largeBufferSize && w.file.SetDirect(true)
	return w, nil
}

func (w *writer) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		n := min(len(rest), cap(w.buffer)-len(w.buffer))
		w.buffer, rest = append(w.buffer, rest[:n]...), rest[n:]
		if len(w.buffer) == cap(w.buffer) {
			if err := w.flush(); err != nil {
				return 0, classify(err)
			}
		}
	}
	return len(p), nil
}

func (w *writer) flush() error {
	if err := w.store.dir.Need(int64(len(w.buffer))); err != nil {
		return err
	}
	if w.direct && len(w.buffer)%disk.DirectAlignment != 0 {
		w.direct = w.file.SetDirect(false)
	}
	_, err := w.file.Write(w.buffer)
	w.buffer = w.buffer[:0]
	return err
}

func (w *writer) Commit() error {
	if err := w.flush(); err != nil {
		return classify(errors.Join(err, w.Abort()))
	}
	w.store.buffers.put(w.buffer)
	if err := w.store.dir.Install(w.file, w.temporary, w.name); err != nil {
		return classify(errors.Join(err, w.store.dir.Remove(w.name)))
	}
	return nil
}

func (w *writer) Abort() error {
	w.store.buffers.put(w.buffer)
	return errors.Join(w.file.Close(), w.store.dir.Remove(w.temporary))
}
