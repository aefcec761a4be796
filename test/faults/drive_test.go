package faults_test

import (
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/deltagate/deltagate/dataplane/disk"
	"github.com/deltagate/deltagate/dataplane/disk/disktest"
)

// drive is a simulated disk, which outlives the programs that use it.
type drive struct {
	t     *testing.T
	power *disktest.Power
	// drop, if set, picks the syncs that only pretend.
	drop func(op disk.Op, path string) bool
	// dead belongs to the latest tap. Once it is set, that program can change nothing more.
	dead *atomic.Bool
	trap atomic.Pointer[trap]
	// full fails writes; low leaves less than the reserve.
	full, low atomic.Bool
	// after is what a power cut has left.
	after string
}

// trap runs in place of one operation.
type trap struct {
	mu sync.Mutex
	// left counts the operations to go, of those that match.
	left   int
	match  func(disk.Op) bool
	spring func(op disk.Op, path string) error
	sprung chan struct{}
}

func (t *trap) meet(op disk.Op, path string) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.left == 0 || !t.match(op) {
		return nil
	}
	if t.left--; t.left > 0 {
		return nil
	}
	defer close(t.sprung)
	return t.spring(op, path)
}

// disarm reports whether the trap has sprung.
func (t *trap) disarm() (sprung bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	sprung, t.left = t.left == 0, 0
	return sprung
}

func newDrive(t *testing.T) *drive { return &drive{t: t, power: disktest.NewPower(t)} }

// mount returns the directory and the tap for a program that is about to start.
func (d *drive) mount() (string, *disk.Tap) {
	if d.after != "" {
		d.power, d.after = disktest.PowerOver(d.t, d.after), ""
	}
	d.dead = &atomic.Bool{}
	power, dead := d.power, d.dead
	return power.Dir, &disk.Tap{
		Before: func(op disk.Op, path string) error {
			if trap := d.trap.Load(); trap != nil {
				if err := trap.meet(op, path); err != nil {
					return err
				}
			}
			switch {
			case dead.Load():
				return syscall.EIO
			case d.full.Load() && (op == disk.OpWrite || op == disk.OpCreate):
				return syscall.ENOSPC
			case d.drop != nil && d.drop(op, path):
				return nil
			}
			return power.Before(op, path)
		},
		Space: func() disk.Space {
			if d.low.Load() {
				return disk.Space{Total: 1 << 30, Free: 60 << 20}
			}
			return disk.Space{Total: 1 << 30, Free: 1 << 30}
		},
	}
}

func anyOp(disk.Op) bool { return true }

func isSync(op disk.Op) bool {
	return op == disk.OpSync || op == disk.OpSyncData || op == disk.OpSyncAll
}
