package egresssink

import (
	"context"
	"encoding/base64"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/deltagate/deltagate/api"
	"github.com/deltagate/deltagate/dataplane/deltafile"
)

const (
	pageSize = 1000
	// windowBytes holds 100 pages of names of up to 50 bytes.
	windowBytes = 8 << 20
	// windowLife is how long later pages may miss the files that have arrived since.
	windowLife = time.Minute
	// maxScans bounds the directories that are read at once.
	maxScans = 4
)

// window is the sorted names of a directory that follow a given one. Finding
// them takes a read of the whole directory, so it is kept for the next pages.
type window struct {
	directory node
	read      time.Time
	after     string
	// names sorts them when it is first called, which the page that found them need not wait for.
	names func() []string
	more  bool
}

// from returns the names that follow after, if the window can tell a page of them.
func (w *window) from(directory node, after string) (names []string, ok bool) {
	if w == nil || w.directory.inode != directory.inode || after < w.after {
		return nil, false
	}
	unchanged := directory.changed.Equal(w.directory.changed) && directory.changed.Before(w.read.Add(-clockSlack))
	if !unchanged && (after == "" || time.Since(w.read) > windowLife) {
		return nil, false
	}
	start, found := slices.BinarySearch(w.names(), after)
	if found {
		start++
	}
	names = w.names()[start:]
	return names, !w.more || len(names) > pageSize
}

// List implements Browser.
func (s *Sink) List(ctx context.Context, path, cursor string) (*api.SinkListing, error) {
	after, err := base64.RawURLEncoding.DecodeString(cursor)
	if err != nil {
		return nil, deltafile.Invalid.Errorf("the cursor is not one that a listing returned")
	}
	return browse(s, path, func(v *volume, parent *directory, name string) (*api.SinkListing, error) {
		found, err := parent.stat(name)
		if err != nil {
			return nil, err
		}
		if !found.isDir {
			return nil, deltafile.Invalid.Errorf("%.200q is not a directory", path)
		}
		d, err := parent.enter(name)
		if err != nil {
			return nil, err
		}
		defer d.Close()
		w := v.window.Load()
		if names, ok := w.from(found, string(after)); ok {
			return page(d, names, w.more)
		}
		names, more, err := v.scan(ctx, d, &window{directory: found, read: time.Now(), after: string(after)})
		if err != nil {
			return nil, err
		}
		return page(d, names, more)
	})
}

// scan fills w from the whole directory, and returns at least a page of its first names.
func (v *volume) scan(ctx context.Context, d *directory, w *window) (names []string, more bool, err error) {
	if err := v.scans.Acquire(ctx, 1); err != nil {
		return nil, false, err
	}
	defer v.scans.Release(1)
	first := least[string]{compare: strings.Compare, weigh: func(string) int { return 1 }, limit: 2 * pageSize}
	many := least[string]{compare: strings.Compare, weigh: func(name string) int { return len(name) + 24 }, limit: windowBytes}
	err = d.each(ctx, func(name string) {
		if name > w.after && !v.naming.looksLikeMetadata(name) {
			first.add(name)
			many.add(name)
		}
	})
	if w.names, w.more = sync.OnceValue(many.sorted), many.dropped != nil; err == nil && len(many.items) > pageSize {
		v.window.Store(w)
	}
	return first.sorted(), first.dropped != nil, err
}

// page is short of the names that are hidden or have gone.
func page(d *directory, names []string, more bool) (*api.SinkListing, error) {
	listing := &api.SinkListing{Entries: []api.SinkEntry{}}
	for i, name := range names {
		if found, err := d.stat(name); err == nil {
			listing.Entries = append(listing.Entries, found.entry(name))
		} else if !isMissing(err) {
			return nil, err
		}
		if last := i == len(names)-1; last && more || !last && len(listing.Entries) == pageSize {
			listing.Cursor = base64.RawURLEncoding.EncodeToString([]byte(name))
			break
		}
	}
	return listing, nil
}
