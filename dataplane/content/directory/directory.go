// Package directory is the embedded content store: a file per object.
package directory

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"path"
	"strings"
	"sync"

	"github.com/deltagate/deltagate/dataplane/content"
	"github.com/deltagate/deltagate/dataplane/deltafile"
	"github.com/deltagate/deltagate/dataplane/disk"
)

const (
	identityFile = "identity"
	// incoming holds objects until they are whole, so all that a crash leaves
	// there is known to be rubbish.
	incoming = "incoming"
)

// Store implements content.Store.
type Store struct {
	dir     *disk.Dir
	buffers disk.Buffers

	mu     sync.Mutex
	shards map[string]bool // those known to exist durably
}

// View opens the store in dir beside the process that holds it, for all but
// creating objects. That process compacts nothing until dir is closed.
func View(dir *disk.Dir) (*Store, error) { return newStore(dir), dir.Visit() }

func newStore(dir *disk.Dir) *Store { return &Store{dir: dir, shards: map[string]bool{}} }

// Open opens the store in dir. The caller must hold the only access to it.
func Open(dir *disk.Dir) (*Store, error) {
	if err := dir.Remove(incoming); err != nil {
		return nil, err
	}
	if err := dir.Mkdir(incoming); err != nil {
		return nil, err
	}
	return newStore(dir), nil
}

func (s *Store) ensureShard(name string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	shard := path.Dir(name)
	if s.shards[shard] {
		return nil
	}
	err := s.dir.Mkdir(shard)
	s.shards[shard] = err == nil
	return err
}

// Identity implements content.Store.
func (s *Store) Identity(context.Context) (string, error) {
	identity, err := s.dir.Root().ReadFile(identityFile)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return strings.TrimSpace(string(identity)), err
}

// SetIdentity implements content.Store.
func (s *Store) SetIdentity(_ context.Context, identity string) error {
	return s.dir.WriteFile(identityFile, []byte(identity+"\n"))
}

// Need implements content.Store.
func (s *Store) Need(_ context.Context, size int64) error { return classify(s.dir.Need(size)) }

// Open implements content.Store.
func (s *Store) Open(_ context.Context, id deltafile.ObjectID, offset, size int64) (io.ReadCloser, error) {
	file, err := s.dir.Root().Open(content.Name(id))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, content.Missing(id)
	}
	if err != nil {
		return nil, err
	}
	return struct {
		io.Reader
		io.Closer
	}{io.NewSectionReader(file, offset, size), file}, nil
}

// Size implements content.Store.
func (s *Store) Size(_ context.Context, id deltafile.ObjectID) (int64, error) {
	info, err := s.dir.Root().Stat(content.Name(id))
	if errors.Is(err, fs.ErrNotExist) {
		return 0, content.Missing(id)
	}
	if err != nil {
		return 0, err
	}
	return info.Size(), nil
}

// Visited implements content.Store.
func (s *Store) Visited() bool { return s.dir.Visited() }

// Remove implements content.Store.
func (s *Store) Remove(_ context.Context, id deltafile.ObjectID) error {
	name := content.Name(id)
	err := s.dir.Remove(name)
	if err == nil {
		err = s.dir.SyncDir(path.Dir(name))
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil // a restored store lacks even the folder
	}
	return err
}

// List implements content.Store.
func (s *Store) List(_ context.Context, visit func(content.Object) error) error {
	return fs.WalkDir(s.dir.Root().FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		id, isObject := content.ParseName(name)
		if err != nil || !isObject {
			return err
		}
		info, err := entry.Info()
		if errors.Is(err, fs.ErrNotExist) {
			return nil // its writer has just given up
		}
		if err != nil {
			return err
		}
		return visit(content.Object{ID: id, Size: info.Size(), Modified: info.ModTime()})
	})
}

// Tidy has nothing to do, since Open has done it.
func (s *Store) Tidy(context.Context) error { return nil }

// classify marks a lack of space as such. The reserve's message is fit for a
// sender; the kernel's names our paths.
func classify(err error) error {
	switch {
	case errors.Is(err, disk.ErrFull):
		return deltafile.Full.Errorf("%w", err)
	case disk.IsFull(err):
		return deltafile.Full.Errorf("%w", disk.ErrFull)
	}
	return err
}
