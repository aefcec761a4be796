package egresssink

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/deltagate/deltagate/api"
	"github.com/deltagate/deltagate/dataplane/deltafile"
	"github.com/deltagate/deltagate/dataplane/disk"
)

// Browser reads a sink, and is safe for concurrent use. Paths are relative to
// the sink's directory, which is "". A bad path or cursor is deltafile.Invalid.
// What is missing or hidden (metadata files, links, the sink's own state) is
// deltafile.NotFound, and a sink that is away is deltafile.Unavailable.
type Browser interface {
	// Entry describes a file, with its metadata, or a directory.
	Entry(ctx context.Context, path string) (*api.SinkEntry, error)
	// List returns a page of a directory. cursor is empty, or that of the page before.
	List(ctx context.Context, path, cursor string) (*api.SinkListing, error)
	// Content opens a file, until ctx ends.
	Content(ctx context.Context, path string) (*Content, error)
	// Space measures the sink's volume.
	Space(ctx context.Context) (disk.Space, error)
}

// Content is an open file, fit for http.ServeContent. Close it after use. If the
// file is replaced meanwhile, a read may fail, but never gives the other's bytes.
type Content struct {
	io.ReadSeekCloser
	Size     int64
	Modified time.Time
	// ETag tells this file from others of its name. It has its quotes.
	ETag string
}

// browse calls read with the directory that holds where, and the name in it.
func browse[T any](s *Sink, where string, read func(v *volume, parent *directory, name string) (*T, error)) (*T, error) {
	clean := strings.Trim(where, "/")
	if clean == "" {
		clean = "."
	}
	if !fs.ValidPath(clean) || len(clean) > maxNameBytes || strings.ContainsRune(clean, 0) {
		return nil, deltafile.Invalid.Errorf("%.200q is not a path within the sink", where)
	}
	v, err := s.acquire()
	if err != nil {
		return nil, Away(err)
	}
	defer v.users.Done()
	var result *T
	parent, err := v.openDirectory(path.Dir(clean))
	if err == nil {
		defer parent.Close()
		if err = fs.ErrNotExist; !v.naming.looksLikeMetadata(path.Base(clean)) {
			result, err = read(v, parent, path.Base(clean))
		}
	}
	if isMissing(err) {
		return nil, deltafile.NotFound.Errorf("the sink has no %.200q", where)
	}
	return result, err
}

// Away is a Browser's error for a sink that cannot be reached or opened.
func Away(cause error) error { return &deltafile.Outage{What: "the sink", Cause: cause} }

func (n node) entry(name string) api.SinkEntry {
	if n.isDir {
		n.size = 0
	}
	if name == "." {
		name = ""
	}
	return api.SinkEntry{Name: name, Directory: n.isDir, Size: n.size, Modified: api.Time{Time: n.modified}}
}

// Entry implements Browser.
func (s *Sink) Entry(_ context.Context, path string) (*api.SinkEntry, error) {
	return browse(s, path, func(v *volume, parent *directory, name string) (*api.SinkEntry, error) {
		found, err := parent.stat(name)
		if err != nil {
			return nil, err
		}
		entry := found.entry(name)
		if !found.isDir {
			entry.Metadata, err = v.readMetadata(parent, name)
		}
		return &entry, err
	})
}

func (v *volume) readMetadata(parent *directory, name string) (map[string]string, error) {
	_, notes, _, err := v.private.list()
	if err != nil {
		return nil, err
	}
	for _, method := range slices.Concat([]string{defaultMethod, "PUT"}, notes) {
		file, found, err := parent.open(metadataName(name, method), 0)
		if isMissing(err) {
			continue
		} else if err != nil {
			return nil, err
		}
		var values map[string]json.RawMessage
		// A file that a consumer has garbled holds no metadata.
		_ = json.NewDecoder(io.LimitReader(file, min(found.size, maxMetadataBytes))).Decode(&values)
		metadata := make(map[string]string, len(values))
		for key, raw := range values {
			text := string(raw)
			_ = json.Unmarshal(raw, &text) // what is not a string stays JSON
			metadata[key] = text
		}
		return metadata, file.Close()
	}
	return nil, nil
}

// Content implements Browser.
func (s *Sink) Content(_ context.Context, path string) (*Content, error) {
	return browse(s, path, func(_ *volume, parent *directory, name string) (*Content, error) {
		file, found, err := parent.open(name, 0)
		if err != nil {
			return nil, err
		}
		if found.isDir {
			defer file.Close()
			return nil, deltafile.Invalid.Errorf("%.200q is a directory", path)
		}
		tag := fmt.Sprintf(`"%x-%x-%x"`, found.inode, found.size, found.modified.UnixNano())
		return &Content{ReadSeekCloser: file, Size: found.size, Modified: found.modified, ETag: tag}, nil
	})
}

// Space implements Browser.
func (s *Sink) Space(context.Context) (disk.Space, error) {
	v, err := s.acquire()
	if err != nil {
		return disk.Space{}, Away(err)
	}
	defer v.users.Done()
	return v.dir.Space()
}
