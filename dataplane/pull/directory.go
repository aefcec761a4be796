package pull

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/sys/unix"

	"github.com/deltagate/deltagate/bundle"
	"github.com/deltagate/deltagate/dataplane/backend"
	"github.com/deltagate/deltagate/dataplane/egresssink"
)

const (
	// clockTick is more than a step of the coarse clock that stamps files. A
	// write within the same step as the last one would leave no trace.
	clockTick = 20 * time.Millisecond
	// fileReaders hides some of a file server's latency.
	fileReaders = 4
)

// tree is the collection of the regular files under a directory. It follows no link.
type tree struct {
	spec *bundle.DirectoryPull
	root *os.Root
	// prefix is what an address has before a file's name.
	prefix string
}

func (r *run) fetchDirectory(ctx context.Context) error {
	spec := r.spec.Directory
	t, err := openTree(spec)
	if err != nil {
		return err
	}
	defer t.root.Close()
	return (&harvester{run: r, from: t, deleteAfter: spec.DeleteAfter, readers: fileReaders, stableFor: max(spec.StableFor, clockTick)}).harvest(ctx)
}

func openTree(spec *bundle.DirectoryPull) (*tree, error) {
	// With the dot, a FIFO in the directory's place is an error and not an endless wait.
	volume, err := os.OpenRoot(spec.Root + "/.")
	if err != nil {
		return nil, fmt.Errorf("open the directory %s: %w", spec.Root, cmp.Or(errors.Unwrap(err), err))
	}
	defer volume.Close()
	where := filepath.Join(spec.Root, spec.SubPath)
	if err := refuseOwn(where); err != nil {
		return nil, err
	}
	root, err := volume.OpenRoot(cmp.Or(spec.SubPath, ".") + "/.")
	if err != nil {
		return nil, fmt.Errorf("open the directory %s: %w", where, cmp.Or(errors.Unwrap(err), err))
	}
	return &tree{spec: spec, root: root, prefix: "file://" + pathText(strings.TrimSuffix(where, "/")) + "/"}, nil
}

// refuseOwn fails for a directory in a store, which must not leak, or in a
// sink, from which files would go round for ever.
func refuseOwn(where string) error {
	dir, err := filepath.EvalSymlinks(where)
	if err != nil {
		return fmt.Errorf("open the directory %s: %w", where, cmp.Or(errors.Unwrap(err), err))
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if filepath.Base(dir) == backend.StateDir || isSink(unix.AT_FDCWD, dir) {
			return fmt.Errorf("%s belongs to a store or an EgressSink, and cannot be pulled from", dir)
		}
	}
	return nil
}

func isSink(parent int, name string) bool {
	stat, err := lstatAt(parent, name+"/"+egresssink.PrivateDir)
	return err == nil && stat.Mode&unix.S_IFMT == unix.S_IFDIR
}

func (t *tree) address(name string) string { return t.prefix + name }

func matches(globs []string, name string) bool {
	for _, glob := range globs {
		subject := name
		if !strings.Contains(glob, "/") {
			subject = path.Base(name)
		}
		if doublestar.MatchUnvalidated(glob, subject) {
			return true
		}
	}
	return false
}

func (t *tree) wantsFile(name string) bool {
	return (len(t.spec.Include) == 0 || matches(t.spec.Include, name)) && !matches(t.spec.Exclude, name)
}

// wantsDirectory lets a glob that ends in "/**" keep the listing out of a directory, which may be unreadable.
func (t *tree) wantsDirectory(name string) bool {
	for _, glob := range t.spec.Exclude {
		if above, whole := strings.CutSuffix(glob, "/**"); whole && doublestar.MatchUnvalidated(above, name) {
			return false
		}
	}
	base := path.Base(name)
	return base != backend.StateDir && base != "lost+found"
}
