package store

import (
	"sync"
	"sync/atomic"
)

// Bodies wait for their batch in chunks, taken as bytes arrive, so that a slow
// sender holds no more memory than it has filled.
const (
	chunkSize = 32 << 10
	// maxChunks bounds all waiting bodies together. Past it they go to disk.
	maxChunks = 1024
	// maxUploadChunks bounds one upload. A larger one gets its own object.
	maxUploadChunks = 16
)

type chunk [chunkSize]byte

type chunkPool struct {
	lent atomic.Int32
	idle sync.Pool
}

func (p *chunkPool) exhausted() bool { return p.lent.Load() >= maxChunks }

func (p *chunkPool) get() *chunk {
	p.lent.Add(1)
	if c, ok := p.idle.Get().(*chunk); ok {
		return c
	}
	return new(chunk)
}

func (p *chunkPool) put(chunks ...*chunk) {
	for _, c := range chunks {
		p.idle.Put(c)
	}
	p.lent.Add(-int32(len(chunks)))
}
