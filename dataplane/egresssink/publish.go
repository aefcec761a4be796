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
	return t.attempt(func() (err error) {
		s := swap{entry: e, volume: t.volume}
		if s.folder, s.leaf, err = t.parent(e.path); err != nil {
			return err
		}
		if s.spare, err = t.spare(); err != nil {
			return err
		}
		return s.run()
	})
}

// swap puts one entry in the place of whatever file is there.
type swap struct {
	*entry
	volume        *volume
	folder, spare *disk.Folder
	leaf          string
}

// run orders the steps so that a file never stands beside another's metadata.
// A new file comes after its metadata, ready for whoever watches for it. A
// replaced one never goes missing, so its metadata does for a moment.
func (s *swap) run() (err error) {
	var content, metadata disk.Draft
	var stale []disk.Draft
	defer func() {
		err = errors.Join(err, content.Close(), metadata.Close())
		for i := range stale {
			err = errors.Join(err, stale[i].Close())
		}
	}()
	if content, err = s.draft(s.leaf, s.content, s.accepted); err != nil {
		return err
	}
	if s.method != "" {
		if metadata, err = s.draft(metadataName(s.leaf, s.method), s.metadata, time.Time{}); err != nil {
			return err
		}
	}
	metadataFirst := s.method != "" && !s.replaces
	if stale, err = s.withdrawMetadata(); err == nil && metadataFirst {
		err = metadata.Publish()
	}
	if err == nil {
		err = content.Publish()
	}
	switch {
	case err != nil && metadataFirst:
		err = errors.Join(err, s.folder.Unlink(metadataName(s.leaf, s.method)))
	case err != nil:
		// The old file stays, and so must its metadata.
		for i := range stale {
			err = errors.Join(err, stale[i].Publish())
		}
	case s.method != "" && !metadataFirst:
		err = metadata.Publish()
	}
	return err
}

func (s *swap) draft(name string, b blob, modified time.Time) (disk.Draft, error) {
	if b.staged != "" {
		return s.volume.drafter.Link(s.folder, s.spare, name, b.staged, modified)
	}
	return s.volume.drafter.Write(s.folder, s.spare, name, b.data, modified)
}

// withdrawMetadata takes away the metadata files of earlier files of this name.
func (s *swap) withdrawMetadata() (stale []disk.Draft, err error) {
	for _, method := range s.volume.methods {
		if s.replaces || method != s.method {
			draft, found, err := s.volume.drafter.Withdraw(s.folder, s.spare, metadataName(s.leaf, method))
			if err != nil {
				return stale, err
			}
			if found {
				stale = append(stale, draft)
			}
		}
	}
	return stale, nil
}
