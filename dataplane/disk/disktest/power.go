// Package disktest simulates power cuts. Killing a process cannot show a
// missing sync, because the page cache survives it; this can.
package disktest

import (
	"errors"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/deltagate/deltagate/dataplane/disk"
)

// Loss says what a power cut takes.
type Loss string

const (
	// LoseAll drops every name and byte that was not synced.
	LoseAll Loss = "all that was not synced"
	// LoseBytes keeps the names as they are and drops unsynced bytes, as a
	// journalling file system with delayed allocation may.
	LoseBytes Loss = "unsynced bytes but no names"
)

// Losses lists every Loss, for table tests.
var Losses = []Loss{LoseAll, LoseBytes}

// node is what has been synced of one inode.
type node struct {
	file     *os.File // held open, so that the inode's number is not reused
	isDir    bool
	data     []byte
	modified time.Time
	entries  map[string]*node
}

// Power follows the syncs below Dir, and can rebuild the tree that they guarantee.
type Power struct {
	// Dir is an empty directory for the code under test.
	Dir string

	t     testing.TB
	mu    sync.Mutex
	root  *node
	nodes map[uint64]*node
	off   bool
}

// NewPower returns a Power over a new temporary directory.
func NewPower(t testing.TB) *Power {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	p := &Power{Dir: dir, t: t, nodes: map[uint64]*node{}}
	if p.root, err = p.node(dir); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.off = true
		for _, n := range p.nodes {
			_ = n.file.Close()
		}
	})
	return p
}

// Tap returns the tap to give to the code under test.
func (p *Power) Tap() *disk.Tap { return &disk.Tap{Before: p.Before} }

// Before is the tap's hook. To drop a sync, wrap it and skip the call.
func (p *Power) Before(op disk.Op, path string) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.off {
		return &fs.PathError{Op: string(op), Path: path, Err: syscall.EIO}
	}
	switch op {
	case disk.OpSyncData, disk.OpSync:
		return p.record(path, op == disk.OpSync)
	case disk.OpSyncAll:
		return p.walk(func(path string, _ bool) error { return p.record(path, true) })
	default:
		return nil
	}
}

// Cut fails every further operation, and returns a new directory that holds
// what would be found after a restart.
func (p *Power) Cut(loss Loss) string {
	p.t.Helper()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.off = true
	var err error
	if loss == LoseBytes {
		err = p.walk(func(path string, isDir bool) error {
			if !isDir {
				return nil
			}
			return p.record(path, true)
		})
	}
	after := p.t.TempDir()
	if err = errors.Join(err, p.root.restore(after)); err != nil {
		p.t.Fatal(err)
	}
	return after
}

// walk visits the tree, passing over whatever is removed meanwhile.
func (p *Power) walk(visit func(path string, isDir bool) error) error {
	return filepath.WalkDir(p.Dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil {
			err = visit(path, entry.IsDir())
		}
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	})
}

func (p *Power) node(path string) (*node, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	inode := info.Sys().(*syscall.Stat_t).Ino
	if known := p.nodes[inode]; known != nil {
		return known, file.Close()
	}
	p.nodes[inode] = &node{file: file, isDir: info.IsDir()}
	return p.nodes[inode], nil
}

// record notes the present state of path as durable.
func (p *Power) record(path string, withTimes bool) error {
	if strings.HasPrefix(p.Dir, path+string(filepath.Separator)) {
		return nil
	}
	n, err := p.node(path)
	if err != nil {
		return err
	}
	if n.isDir {
		return p.recordEntries(n, path)
	}
	if n.data, err = io.ReadAll(io.NewSectionReader(n.file, 0, math.MaxInt64)); err != nil || !withTimes {
		return err
	}
	info, err := n.file.Stat()
	if err == nil {
		n.modified = info.ModTime()
	}
	return err
}

func (p *Power) recordEntries(dir *node, path string) error {
	entries, err := os.ReadDir(path)
	if err != nil {
		return err
	}
	dir.entries = map[string]*node{}
	for _, entry := range entries {
		child, err := p.node(filepath.Join(path, entry.Name()))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return err
		}
		dir.entries[entry.Name()] = child
	}
	return nil
}

func (n *node) restore(path string) error {
	if !n.isDir {
		// A zero time leaves the present one, which is as wrong as a lost one.
		return errors.Join(os.WriteFile(path, n.data, 0o600), os.Chtimes(path, time.Time{}, n.modified))
	}
	err := os.MkdirAll(path, 0o700)
	for name, child := range n.entries {
		err = errors.Join(err, child.restore(filepath.Join(path, name)))
	}
	return err
}
