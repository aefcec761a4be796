package directory

import (
	"context"
	"errors"
	"path"

	"github.com/deltagate/deltagate/dataplane/content"
	"github.com/deltagate/deltagate/dataplane/deltafile"
	"github.com/deltagate/deltagate/dataplane/disk"
)

const (
	// packSize keeps the number of files low, and a pack quick to rewrite.
	packSize = 32 << 20
	// Smaller batches stay in the page cache, from where they are delivered.
	minDirectBatch = 128 << 10
)

type pack struct {
	store  *Store
	name   string
	file   *disk.File
	size   int64
	broken bool
}

// CreatePack implements content.Store.
func (s *Store) CreatePack(_ context.Context, id deltafile.ObjectID) (content.Pack, error) {
	p := &pack{store: s, name: content.Name(id)}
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
	err := p.write(data)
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

// write sends the aligned middle of a large batch past the page cache, where
// finding pages for it can cost more than the disk does.
func (p *pack) write(data []byte) error {
	if len(data) >= minDirectBatch {
		buffer := p.store.buffers.Get()
		defer p.store.buffers.Put(buffer)
		head := int(-uint64(p.size) % disk.DirectAlignment)
		if _, err := p.file.Write(data[:head]); err != nil {
			return err
		}
		data = data[head:]
		for direct := p.file.SetDirect(cap(buffer) == disk.LargeBuffer); direct && len(data) >= disk.DirectAlignment; {
			part := data[:min(cap(buffer), len(data)-len(data)%disk.DirectAlignment)]
			if _, err := p.file.Write(append(buffer, part...)); err != nil {
				return err
			}
			data = data[len(part):]
		}
		p.file.SetDirect(false)
	}
	_, err := p.file.Write(data)
	return err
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
