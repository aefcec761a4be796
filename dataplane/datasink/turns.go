package datasink

import (
	"hash/crc32"
	"sync"
	"time"
)

// turns lets one upload at a time have a key, and knows when a later file may
// have had it first. Only then is it worth a request to find out.
type turns struct {
	mu   sync.Mutex
	held map[string]chan struct{}
	// newest is the latest accept time among the keys of each hash, in Unix microseconds.
	newest [4096]int64
}

// take waits for the upload that has key, which ends when it is cancelled or stalls.
func (t *turns) take(key string, accepted time.Time) (overtaken bool, done func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for other := t.held[key]; other != nil; other = t.held[key] {
		t.mu.Unlock()
		<-other
		t.mu.Lock()
	}
	if t.held == nil {
		t.held = map[string]chan struct{}{}
	}
	own, newest := make(chan struct{}), &t.newest[crc32.Checksum([]byte(key), castagnoli)%uint32(len(t.newest))]
	t.held[key], *newest = own, max(*newest, accepted.UnixMicro())
	return *newest > accepted.UnixMicro(), func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		delete(t.held, key)
		close(own)
	}
}
