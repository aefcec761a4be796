// Package disktest simulates power cuts and failed syncs. Killing a process
// cannot show a missing sync, because the page cache survives it; this can.
package disktest

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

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
	// LosePages is LoseBytes after about half of the unsynced pages were written back.
	LosePages Loss = "some unsynced pages"
)

// Losses lists the losses with a certain outcome, for table tests.
var Losses = []Loss{LoseAll, LoseBytes}

// Power follows the syncs below Dir, and can rebuild the tree that they guarantee.
type Power struct {
	// Dir is the directory for the code under test.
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
	return PowerOver(t, t.TempDir())
}

// PowerOver returns a Power over dir, and takes all that it holds as synced.
func PowerOver(t testing.TB, dir string) *Power {
	t.Helper()
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		t.Fatal(err)
	}
	p := &Power{Dir: dir, t: t, nodes: map[uint64]*node{}}
	t.Cleanup(func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.switchOff()
	})
	if p.root, err = p.node(dir); err == nil {
		err = p.Before(disk.OpSyncAll, dir)
	}
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func (p *Power) switchOff() {
	p.off = true
	for _, n := range p.nodes {
		_ = n.file.Close() // it was only read
	}
	p.nodes = nil
}

// Tap returns the tap to give to the code under test.
func (p *Power) Tap() *disk.Tap { return &disk.Tap{Before: p.Before} }

// Before is the tap's hook. To drop a sync, wrap it and skip the call.
func (p *Power) Before(op disk.Op, path string) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.off {
		return ioError(op, path)
	}
	switch op {
	case disk.OpSyncData, disk.OpSync:
		if strings.HasPrefix(p.Dir, path+string(filepath.Separator)) {
			return nil
		}
		n, err := p.node(path)
		if err != nil {
			return err
		}
		if n.failed {
			n.failed = false
			return ioError(op, path)
		}
		return p.record(n, path, op == disk.OpSync)
	case disk.OpSyncAll:
		return p.walk(p.Dir, func(n *node, path string) error { return p.record(n, path, true) })
	default:
		return nil
	}
}

func ioError(op disk.Op, path string) error {
	return &fs.PathError{Op: string(op), Path: path, Err: syscall.EIO}
}

// FailSync takes the place of Before for a sync that fails. The unsynced bytes
// at or below path are lost there and then, so that trying again cannot save them.
func (p *Power) FailSync(op disk.Op, path string) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.off {
		return ioError(op, path)
	}
	err := p.walk(path, func(n *node, path string) error {
		if n.isDir && op != disk.OpSyncAll {
			return fs.SkipAll
		}
		if n.isDir {
			return nil
		}
		lost, err := n.revert(path)
		n.failed = lost && op == disk.OpSyncAll
		return err
	})
	if err != nil {
		p.t.Error(err)
	}
	return ioError(op, path)
}

// Cut fails every further operation, and returns a new directory that holds
// what would be found after a restart.
func (p *Power) Cut(loss Loss) string {
	p.t.Helper()
	p.mu.Lock()
	defer p.mu.Unlock()
	defer p.switchOff()
	var err error
	if loss != LoseAll {
		err = p.walk(p.Dir, func(n *node, path string) error {
			switch {
			case n.isDir:
				return p.record(n, path, true)
			case loss == LosePages:
				return n.writeBackSome()
			}
			return nil
		})
	}
	after := p.t.TempDir()
	if err = errors.Join(err, p.root.restore(after)); err != nil {
		p.t.Fatal(err)
	}
	return after
}

// walk visits a tree, passing over whatever is removed meanwhile.
func (p *Power) walk(root string, visit func(n *node, path string) error) error {
	return filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		var n *node
		if err == nil {
			n, err = p.node(path)
		}
		if err == nil {
			err = visit(n, path)
		}
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	})
}

func (p *Power) node(path string) (*node, error) {
	var stat syscall.Stat_t
	if syscall.Stat(path, &stat) == nil && p.nodes[stat.Ino] != nil {
		return p.nodes[stat.Ino], nil
	}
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

// record notes the present state of n as durable.
func (p *Power) record(n *node, path string, withTimes bool) error {
	if !n.isDir {
		return n.sync(withTimes)
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return err
	}
	n.entries = map[string]*node{}
	for _, entry := range entries {
		child, err := p.node(filepath.Join(path, entry.Name()))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return err
		}
		n.entries[entry.Name()] = child
	}
	return nil
}
