package egresssink

import (
	"errors"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/deltagate/deltagate/dataplane/disk"
)

const (
	// maxPublishers is about where the lock on a directory ends the gain.
	maxPublishers = 4
	// filesPerPublisher is the least work that is worth another goroutine.
	filesPerPublisher = 8
)

// publishAll publishes entries with different paths, and sets their results.
func (v *volume) publishAll(entries []*entry) {
	var next atomic.Int64
	work := func() {
		t := newTree(v)
		defer t.close()
		for i := next.Add(1); i <= int64(len(entries)); i = next.Add(1) {
			entries[i-1].err = t.publish(entries[i-1])
		}
	}
	var others sync.WaitGroup
	for range min(len(entries)/filesPerPublisher, runtime.GOMAXPROCS(0), maxPublishers) - 1 {
		others.Go(work)
	}
	work()
	others.Wait()
}

// publish makes a file and its metadata file visible.
func (t *tree) publish(e *entry) error {
	return t.attempt(func() error {
		folder, name, err := t.parent(e.path)
		if err != nil {
			return err
		}
		var metadata disk.Draft
		content, err := t.draft(folder, name, e.content, e.accepted)
		if err == nil && e.method != "" {
			metadata, err = t.draft(folder, metadataName(name, e.method), e.metadata, time.Time{})
		}
		if err == nil {
			err = t.swap(e, folder, name, &content, &metadata)
		}
		return errors.Join(err, content.Close(), metadata.Close())
	})
}

func (t *tree) draft(folder *disk.Folder, name string, b blob, modified time.Time) (disk.Draft, error) {
	spare, err := t.spare()
	if err != nil {
		return disk.Draft{}, err
	}
	if b.staged != "" {
		return t.volume.drafter.Link(folder, spare, name, b.staged, modified)
	}
	return t.volume.drafter.Write(folder, spare, name, b.data, modified)
}

// swap orders the steps so that a file never stands beside another's metadata.
// A new file comes after its metadata, ready for whoever watches for it. A
// replaced one never goes missing, so its metadata does for a moment.
func (t *tree) swap(e *entry, folder *disk.Folder, name string, content, metadata *disk.Draft) error {
	for _, method := range t.volume.methods {
		if e.replaces || method != e.method {
			if err := folder.Unlink(metadataName(name, method)); err != nil {
				return err
			}
		}
	}
	if e.method == "" {
		return content.Publish()
	}
	if e.replaces {
		if err := content.Publish(); err != nil {
			return err
		}
		return metadata.Publish()
	}
	if err := metadata.Publish(); err != nil {
		return err
	}
	if err := content.Publish(); err != nil {
		return errors.Join(err, folder.Unlink(metadataName(name, e.method)))
	}
	return nil
}
