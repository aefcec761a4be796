package faults_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	toxiproxy "github.com/Shopify/toxiproxy/v2"
	"github.com/google/uuid"

	"github.com/deltagate/deltagate/dataplane/backend"
	"github.com/deltagate/deltagate/dataplane/content"
	"github.com/deltagate/deltagate/dataplane/content/contenttest"
	"github.com/deltagate/deltagate/dataplane/disk"
	"github.com/deltagate/deltagate/dataplane/disk/disktest"
)

// fault breaks a rig under load and mends it. It reports whether it met anything to break.
type fault struct {
	name   string
	strike func(*rig) bool
}

var (
	kill      = fault{"kill of the binary", (*rig).kill}
	crash     = fault{"crash at a chosen disk operation", func(r *rig) bool { return r.crash(pick(r.random, r.drive, r.drive, r.sink.drive)) }}
	storeCut  = fault{"power cut: store", func(r *rig) bool { return r.cutPower(r.drive) }}
	sinkCut   = fault{"power cut: sink", func(r *rig) bool { return r.cutPower(r.sink.drive) }}
	bothCut   = fault{"power cut: both", func(r *rig) bool { return r.cutPower(r.drive, r.sink.drive) }}
	storeSync = fault{"failed sync: store", func(r *rig) bool { return r.failSync(r.drive) }}
	sinkSync  = fault{"failed sync: sink", func(r *rig) bool { return r.failSync(r.sink.drive) }}
	storeFull = fault{"full disk: store", func(r *rig) bool { return r.fill(r.drive) }}
	sinkFull  = fault{"full disk: sink", func(r *rig) bool { return r.fill(r.sink.drive) }}
	flip      = fault{"flipped byte", (*rig).flip}
	sinkLink  = fault{"cut link: sink", func(r *rig) bool { return r.cutLink(r.sink.link) }}
	database  = fault{"cut link: database", func(r *rig) bool { return r.cutLink(r.database) }}
	bucket    = fault{"cut link: bucket", func(r *rig) bool { return r.cutLink(r.bucket) }}
	commit    = fault{"lost reply to a commit", (*rig).loseCommit}
	stall     = fault{"stalled senders", (*rig).stall}
)

// maxLoads is how many loads a fault waits for its moment.
const maxLoads = 5

// trap loads the rig until spring has run in place of one of the next few matching operations.
func (r *rig) trap(d *drive, match func(disk.Op) bool, few int, spring func(disk.Op, string) error) bool {
	t := &trap{left: 1 + r.random.IntN(few), match: match, spring: spring, sprung: make(chan struct{})}
	d.trap.Store(t)
	for range maxLoads {
		<-r.load().done
		select {
		case <-t.sprung:
			return t.disarm()
		case <-time.After(20 * time.Millisecond): // deliveries lag behind
		}
	}
	return t.disarm()
}

// reboot restarts whatever runs on the drives.
func (r *rig) reboot(drives ...*drive) {
	if slices.Contains(drives, r.sink.drive) {
		r.sink.restart()
	}
	if slices.Contains(drives, r.drive) {
		r.restart(0)
	}
}

func (r *rig) kill() bool {
	victim, load := r.random.IntN(len(r.nodes)), r.load()
	<-load.midway
	r.nodes[victim].process.Kill()
	<-load.done
	r.restart(victim)
	return true
}

// crash stops a program between two operations, and leaves what it has not synced in the cache.
func (r *rig) crash(d *drive) bool {
	defer r.reboot(d)
	match, few := anyOp, 60
	if r.random.IntN(2) == 0 {
		match, few = isSync, 12
	}
	return r.trap(d, match, few, func(disk.Op, string) error {
		d.dead.Store(true)
		return nil
	})
}

func (r *rig) loss() disktest.Loss {
	return pick(r.random, disktest.LoseAll, disktest.LoseBytes, disktest.LosePages)
}

func (r *rig) cutPower(drives ...*drive) bool {
	defer r.reboot(drives...)
	loss := r.loss()
	return r.trap(pick(r.random, drives...), anyOp, 100, func(disk.Op, string) error {
		for _, d := range drives {
			d.dead.Store(true)
		}
		for _, d := range drives {
			d.after = d.power.Cut(loss)
		}
		return nil
	})
}

// failSync lets the program go on after the failure. Then the power goes, or the program is restarted.
func (r *rig) failSync(d *drive) bool {
	defer r.reboot(d)
	struck := r.trap(d, isSync, 10, d.power.FailSync)
	if <-r.load().done; r.random.IntN(3) > 0 {
		d.after = d.power.Cut(r.loss())
	}
	return struck
}

// fill uses up a drive's space, or all but the reserve, and frees it again. Nothing is restarted.
func (r *rig) fill(d *drive) bool {
	state := pick(r.random, &d.full, &d.low)
	defer state.Store(false)
	return r.trap(d, anyOp, 30, func(disk.Op, string) error {
		state.Store(true)
		return nil
	})
}

// cutLink slows a link down, so that the cut finds something on its way.
func (r *rig) cutLink(link *toxiproxy.Proxy) bool {
	_, err := link.Toxics.AddToxicJson(strings.NewReader(`{"name":"slow","type":"latency","attributes":{"latency":2,"jitter":2}}`))
	must(r.t, err)
	load := r.load()
	<-load.midway
	link.Stop()
	select {
	case <-load.done:
	case <-time.After(100 * time.Millisecond): // a request may be waiting for the link
	}
	must(r.t, link.Toxics.RemoveToxic(r.t.Context(), "slow"))
	must(r.t, link.Start())
	<-load.done
	return true
}

func (r *rig) loseCommit() bool {
	r.commits.lose.Store(1)
	<-r.load().done
	return r.commits.lose.Swap(0) < 1
}

func (r *rig) stall() bool {
	var hangUps []func()
	for _, s := range r.ledger.senders {
		hangUps = append(hangUps, s.stall(r.any()), s.stall(r.any()))
	}
	<-r.load().done
	for _, hangUp := range hangUps {
		hangUp()
	}
	return true
}

// flip damages a stored byte of one file, or of its checksums. The damage stays for the faults that follow.
func (r *rig) flip() bool {
	<-r.load().done
	candidates := slices.DeleteFunc(slices.Collect(r.ledger.entries), func(e *entry) bool {
		return e.deleted != unasked || e.imported || e.damaged || e.expires() || e.size == 0
	})
	if len(candidates) == 0 {
		return false
	}
	victim, ctx := pick(r.random, candidates...), r.t.Context()
	victim.damaged = true
	halves, err := r.location().Open(ctx, backend.Visit)
	must(r.t, err)
	defer halves.Close()
	record, err := halves.Catalog.Get(ctx, uuid.MustParse(victim.did), nil)
	must(r.t, err)
	object, at := content.Object{ID: record.Content.Object}, record.Content.Offset+r.random.Int64N(content.StoredSize(record.Content.Size))
	if object.Size, err = halves.Content.Size(ctx, object.ID); err == nil && r.kind == shared {
		err = contenttest.Flip(ctx, halves.Content, object, at)
	} else if err == nil {
		err = flipInPlace(filepath.Join(r.dataDir, backend.StateDir, backend.ContentDir, content.Name(object.ID)), at)
	}
	if os.IsNotExist(err) || errors.Is(err, content.ErrDamaged) {
		return false // compaction was just moving it
	}
	must(r.t, err)

	// A replica may still have the good bytes in memory, and compaction may have copied them.
	noticed := false
	for _, n := range r.nodes {
		err := victim.readFrom(r.t, n.Client)
		r.ledger.senders[0].wantTemporary(err)
		noticed = noticed || err != nil
	}
	for _, s := range r.ledger.senders {
		if slices.Contains(s.entries, victim) {
			s.replay(r.any(), victim) // towards a sink, which it must not reach damaged
		}
	}
	return noticed
}

// flipInPlace keeps the file's inode, since a pack may still be open.
func flipInPlace(path string, at int64) error {
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	data := make([]byte, 1)
	if _, err = file.ReadAt(data, at); err == nil {
		_, err = file.WriteAt([]byte{^data[0]}, at)
	}
	return errors.Join(err, file.Close())
}
