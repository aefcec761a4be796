package faults_test

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/deltagate/deltagate/api/client"
)

const (
	senderCount = 4
	// burst is how many requests each sender makes in one load.
	burst = 4
)

// file is a content under a name of its own. Its replays share it.
type file struct {
	name, source string
	size         int
	sum          [sha256.Size]byte
	// damaged is set once one of its stored bytes has been flipped.
	damaged bool
	// littered is set once a request that carried its bytes has failed, and may have left a copy that no record names.
	littered bool
}

func newFile(name, source string, size int) *file {
	f := &file{name: name, source: source, size: size}
	f.sum = sha256.Sum256(f.bytes(size))
	return f
}

// bytes returns the start of the content.
func (f *file) bytes(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8(sha256.Sum256([]byte(f.name))).Read(data) // it never fails
	return data
}

// outcome is what a sender knows of something that it may have asked for.
type outcome int

const (
	unasked outcome = iota
	inDoubt
	acknowledged
)

// entry is a record that the server has acknowledged.
type entry struct {
	*file
	did               string
	imported          bool
	deleted, replayed outcome
	// replay is the entry that replaying this one made, once a search has shown it.
	replay *entry
	// read and delivered spare later rounds the work. The last check repeats both.
	read, delivered bool
}

// ledger holds all that senders asked for, and what they were told.
type ledger struct {
	t       *testing.T
	senders []*sender
}

func newLedger(t *testing.T, seed uint64) *ledger {
	l := &ledger{t: t}
	for i := range uint64(senderCount) {
		l.senders = append(l.senders, &sender{t: t, prefix: fmt.Sprint(i), random: rand.New(rand.NewPCG(seed, i+1))})
	}
	return l
}

// entries yields the entries of all senders, which must be at rest.
func (l *ledger) entries(yield func(*entry) bool) {
	for _, s := range l.senders {
		for _, e := range s.entries {
			if !yield(e) {
				return
			}
		}
	}
}

func (l *ledger) doubts() (count int) {
	for _, s := range l.senders {
		count += len(s.doubts)
	}
	return count
}

// load is a burst of requests from every sender.
type load struct {
	// midway closes when the chosen number of requests have ended, and done when all have.
	midway, done chan struct{}
}

// load starts one. Each request goes to any of the servers.
func (l *ledger) load(midway int, servers ...*client.Client) load {
	started := load{midway: make(chan struct{}), done: make(chan struct{})}
	var ended atomic.Int32
	var running sync.WaitGroup
	for _, s := range l.senders {
		running.Go(func() {
			for range burst {
				s.step(servers[s.random.IntN(len(servers))])
				if int(ended.Add(1)) == midway {
					close(started.midway)
				}
			}
		})
	}
	go func() {
		running.Wait()
		close(started.done)
	}()
	return started
}
