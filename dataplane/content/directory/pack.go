package directory

import (
	"context"
	"errors"
	"path"

	"github.com/deltagate/deltagate/dataplane/content"
	"github.com/deltagate/deltagate/dataplane/deltafile"
	"github.com/deltagate/deltagate/dataplane/disk"
)

// packSize keeps the number of files low, and a pack quick to rewrite.
const packSize = 32 << 20

type pack struct {
	store  *Store
	name   string
	file   *disk.File
	size   int64
	broken bool
}

// CreatePack implements content.Store.
func (s *Store) CreatePack(_ context.Context, id deltafile.ObjectID) (content.Pack, error) {
	p := &pack{store: s, name: objectName(id)}
	err := s.ensureShard(p.name)
	if err == nil {
		p.file, err = s.dir.Create(p.name)
	}
	if err != nil {
		return nil, classify(err)
	}
	if err := s.dir.SyncDir(path.Dir(p.name)); err != nil {
		return nil, classify(errors.Join(err, p.Close()))
	}
	return p, nil
}

func (p *pack) Append(_ context.Context, data []byte) error {
	_, err := p.file.Write(data)
	if err == nil {
		err = p.file.SyncData()
	}
	if err != nil {
		p.broken = true
		return classify(err)
	}
	p.size += int64(len(data))
	return nil
}

func (p *pack) Full() bool { return p.broken || p.size >= packSize }

// Close removes a pack that never took a batch: no record can name it.
func (p *pack) Close() error {
	err := p.file.Close()
	if p.size == 0 {
		err = errors.Join(err, p.store.dir.Remove(p.name))
	}
	return err
}
