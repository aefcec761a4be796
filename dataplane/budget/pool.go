package budget

import (
	"sync"
	"sync/atomic"
)

// Pool lends buffers, and counts those that are out. Its zero value is ready, and safe for concurrent use.
type Pool[Buffer any] struct {
	lent atomic.Int32
	idle sync.Pool
}

// Get returns a buffer with any contents, or nil if limit are out already.
func (p *Pool[Buffer]) Get(limit int32) *Buffer {
	if p.lent.Add(1) > limit {
		p.lent.Add(-1)
		return nil
	}
	if buffer, ok := p.idle.Get().(*Buffer); ok {
		return buffer
	}
	return new(Buffer)
}

// Put takes buffers back.
func (p *Pool[Buffer]) Put(buffers ...*Buffer) {
	for _, buffer := range buffers {
		p.idle.Put(buffer)
	}
	p.Forget(len(buffers))
}

// Forget writes off buffers that something may still be using.
func (p *Pool[Buffer]) Forget(count int) { p.lent.Add(-int32(count)) }
