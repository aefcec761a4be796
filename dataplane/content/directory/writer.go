package directory

import (
	"context"
	"errors"
	"path"

	"github.com/deltagate/deltagate/dataplane/content"
	"github.com/deltagate/deltagate/dataplane/deltafile"
	"github.com/deltagate/deltagate/dataplane/disk"
)

type writer struct {
	store           *Store
	file            *disk.File
	temporary, name string
	buffer          []byte
	stream          *disk.Stream
}

// Create implements content.Store.
func (s *Store) Create(_ context.Context, id deltafile.ObjectID) (content.Writer, error) {
	return s.create(id, false)
}

// CreateCopy implements content.Store.
func (s *Store) CreateCopy(_ context.Context, id deltafile.ObjectID) (content.Writer, error) {
	return s.create(id, true)
}

func (s *Store) create(id deltafile.ObjectID, useReserve bool) (content.Writer, error) {
	name := content.Name(id)
	w := &writer{store: s, name: name, temporary: path.Join(incoming, path.Base(name))}
	err := s.ensureShard(name)
	if err == nil {
		w.file, err = s.dir.Create(w.temporary)
	}
	if err != nil {
		return nil, classify(err)
	}
	w.buffer = s.buffers.Get()
	w.stream = s.dir.Stream(w.file, w.buffer)
	w.stream.UseReserve = useReserve
	return w, nil
}

func (w *writer) Write(p []byte) (int, error) {
	n, err := w.stream.Write(p)
	return n, classify(err)
}

func (w *writer) Commit() error {
	if err := w.stream.Flush(); err != nil {
		return classify(errors.Join(err, w.Abort()))
	}
	w.store.buffers.Put(w.buffer)
	if err := w.store.dir.Install(w.file, w.temporary, w.name); err != nil {
		return classify(errors.Join(err, w.store.dir.Remove(w.name)))
	}
	return nil
}

func (w *writer) Abort() error {
	w.store.buffers.Put(w.buffer)
	return errors.Join(w.file.Close(), w.store.dir.Remove(w.temporary))
}
