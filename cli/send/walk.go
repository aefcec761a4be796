package send

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Stdin is the path that stands for standard input.
const Stdin = "-"

// A directory is read in steps, so that its size does not matter.
const entriesPerStep = 1024

// entry is a file to send, or the reason why a path cannot be.
type entry struct {
	path, name string
	// stream is set for what cannot be read twice, or does not know its size.
	stream bool
	// skipped says why an entry with no content of its own is left out.
	skipped string
	err     error
}

type walker struct {
	ctx         context.Context
	followLinks bool
	visit       func(entry)
}

// walk visits the files under paths until ctx ends. They are named so that no
// two share a name, since one would replace the other at a sink.
func (w walker) walk(paths []string) {
	bases := map[string]int{}
	for _, path := range paths {
		bases[baseName(path)]++
	}
	for _, path := range paths {
		if w.ctx.Err() != nil {
			return
		}
		name := baseName(path)
		if bases[name] > 1 {
			name = filepath.Clean(path)
		}
		if path == Stdin {
			w.visit(entry{path: path, name: name, stream: true})
			continue
		}
		switch info, err := os.Stat(path); {
		case err != nil || !info.IsDir():
			w.visit(entry{path: path, name: name, stream: err == nil && !info.Mode().IsRegular(), err: err})
		case len(paths) == 1:
			w.directory(path, "", nil)
		default:
			w.directory(path, name+"/", nil)
		}
	}
}

func baseName(path string) string {
	if base := filepath.Base(path); base != "." && base != ".." {
		return base
	}
	absolute, _ := filepath.Abs(path) // if this fails, so does reading the path
	return filepath.Base(absolute)
}

func (w walker) directory(path, prefix string, ancestors []fs.FileInfo) {
	if err := w.readDirectory(path, prefix, ancestors); err != nil {
		w.visit(entry{path: path, err: err})
	}
}

func (w walker) readDirectory(path, prefix string, ancestors []fs.FileInfo) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	defer dir.Close()
	info, err := dir.Stat()
	if err != nil {
		return err
	}
	if slices.ContainsFunc(ancestors, func(ancestor fs.FileInfo) bool { return os.SameFile(ancestor, info) }) {
		w.visit(entry{path: path, skipped: "it leads back to a directory above it"})
		return nil
	}
	ancestors, path = append(ancestors, info), strings.TrimSuffix(path, "/")+"/"
	for err == nil {
		var children []fs.DirEntry
		children, err = dir.ReadDir(entriesPerStep)
		slices.SortFunc(children, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
		for _, child := range children {
			if w.ctx.Err() != nil {
				return nil
			}
			w.child(entry{path: path + child.Name(), name: prefix + child.Name()}, child.Type(), ancestors)
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

func (w walker) child(e entry, mode fs.FileMode, ancestors []fs.FileInfo) {
	if mode&fs.ModeSymlink != 0 && w.followLinks {
		var info fs.FileInfo
		if info, e.err = os.Stat(e.path); e.err != nil {
			w.visit(e)
			return
		}
		mode = info.Mode()
	}
	switch {
	case mode.IsDir():
		w.directory(e.path, e.name+"/", ancestors)
		return
	case mode&fs.ModeSymlink != 0:
		// Whoever can write to the directory could have it point at the sender's secrets.
		e.skipped = "it is a symbolic link; --follow-links sends what it points to"
	case !mode.IsRegular():
		e.skipped = "it is not a regular file"
	}
	w.visit(e)
}

// Measure calls add with the size of each file under paths, until ctx ends.
func Measure(ctx context.Context, paths []string, followLinks bool, add func(bytes int64)) {
	walker{ctx, followLinks, func(e entry) {
		if e.err != nil || e.skipped != "" || e.stream {
			return
		}
		if info, err := os.Stat(e.path); err == nil {
			add(info.Size())
		}
	}}.walk(paths)
}
