package s3

import (
	"bytes"
	"context"
	"sync"

	"github.com/deltagate/deltagate/dataplane/content"
	"github.com/deltagate/deltagate/dataplane/deltafile"
)

// pack takes a single batch, since an object cannot be appended to.
type pack struct {
	store *Store
	id    deltafile.ObjectID
	used  bool
}

// CreatePack implements content.Store.
func (s *Store) CreatePack(_ context.Context, id deltafile.ObjectID) (content.Pack, error) {
	return &pack{store: s, id: id}, nil
}

func (p *pack) Append(ctx context.Context, data []byte) error {
	p.used = true
	// The copy also outlives a transport that still reads it after a failure.
	data = bytes.Clone(data)
	err := p.store.putBytes(ctx, p.store.key(p.id), data)
	if err == nil {
		p.store.recent.add(p.id, data)
	}
	return err
}

func (p *pack) Full() bool   { return p.used }
func (p *pack) Close() error { return nil }

const (
	recentBytes = 16 << 20
	recentCount = 4096
)

// recentPacks keeps the last packs in memory, so that fresh files are delivered without a GET.
type recentPacks struct {
	mu    sync.Mutex
	packs map[deltafile.ObjectID][]byte
	order []deltafile.ObjectID
	bytes int
}

func (r *recentPacks) add(id deltafile.ObjectID, data []byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.packs == nil {
		r.packs = map[deltafile.ObjectID][]byte{}
	}
	r.packs[id], r.order, r.bytes = data, append(r.order, id), r.bytes+len(data)
	for ; r.bytes > recentBytes || len(r.order) > recentCount; r.order = r.order[1:] {
		r.forget(r.order[0])
	}
}

func (r *recentPacks) get(id deltafile.ObjectID) ([]byte, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	data, ok := r.packs[id]
	return data, ok
}

func (r *recentPacks) drop(id deltafile.ObjectID) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.forget(id)
}

func (r *recentPacks) forget(id deltafile.ObjectID) {
	r.bytes -= len(r.packs[id])
	delete(r.packs, id)
}
