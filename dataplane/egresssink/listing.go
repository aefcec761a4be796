package egresssink

import (
	"context"
	"encoding/base64"
	"slices"
	"strings"
	"time"

	"github.com/deltagate/deltagate/api"
	"github.com/deltagate/deltagate/dataplane/deltafile"
)

const (
	pageSize = 1000
	// windowBytes holds 50 to 100 pages of ordinary names.
	windowBytes = 4 << 20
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
	names     []string
	more      bool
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
	start, found := slices.BinarySearch(w.names, after)
	if found {
		start++
	}
	return w.names[start:], !w.more || len(w.names)-start > pageSize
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
		names, ok := w.from(found, string(after))
		if !ok {
			w = &window{directory: found, read: time.Now(), after: string(after)}
			if err := v.fill(ctx, w, d); err != nil {
				return nil, err
			}
			names = w.names
		}
		return page(d, names, w.more)
	})
}

func (v *volume) fill(ctx context.Context, w *window, d *directory) error {
	if err := v.scans.Acquire(ctx, 1); err != nil {
		return err
	}
	defer v.scans.Release(1)
	first := least[string]{compare: strings.Compare, weigh: func(name string) int { return len(name) + 24 }, limit: windowBytes}
	err := d.each(ctx, func(name string) {
		if name > w.after && !v.naming.looksLikeMetadata(name) {
			first.add(name)
		}
	})
	if w.names, w.more = first.sorted(), first.dropped != nil; err == nil && len(w.names) > pageSize {
		v.window.Store(w)
	}
	return err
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
