package egresssink

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/deltagate/deltagate/dataplane/disk"
)

const (
	// maxOpenFolders bounds the descriptors of one tree.
	maxOpenFolders = 64
	// consumerRaces is how often a step is tried whose directory is removed under it.
	consumerRaces = 8
)

var (
	errTaken    = errors.New("something else has that name")
	errSpelling = fmt.Errorf("%w, in another spelling", errTaken)
)

// tree opens the sink's directories by path, making those that are missing. It
// lives for one step of one commit, because a descriptor follows its directory
// when a consumer moves that away. It belongs to one goroutine.
type tree struct {
	volume  *volume
	folders map[string]*disk.Folder
	// reserved, if set, reports paths that must not become directories.
	reserved func(path string) bool
}

func newTree(v *volume) *tree { return &tree{volume: v, folders: map[string]*disk.Folder{}} }

func (t *tree) close() {
	for _, folder := range t.folders {
		_ = folder.Close() // a directory has nothing to flush
	}
	clear(t.folders)
}

// attempt runs one file's step, again if a consumer removed a directory
// meanwhile. The folders that the step opens stay open until it returns.
func (t *tree) attempt(step func() error) error {
	if len(t.folders) > maxOpenFolders {
		t.close()
	}
	for attempt := 1; ; attempt++ {
		err := step()
		// ext4 refuses an unnamed file in a removed directory with EPERM.
		if attempt == consumerRaces || !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) {
			return err
		}
		t.close()
	}
}

// parent returns the directory that holds path, and the last element of path.
func (t *tree) parent(path string) (*disk.Folder, string, error) {
	slash := strings.LastIndexByte(path, '/')
	if slash < 0 {
		return t.volume.top, path, nil
	}
	folder, err := t.folder(path[:slash])
	return folder, path[slash+1:], err
}

func (t *tree) folder(path string) (*disk.Folder, error) {
	if folder := t.folders[path]; folder != nil {
		return folder, nil
	}
	parent, name, err := t.parent(path)
	if err != nil {
		return nil, err
	}
	found, exists, err := t.lookup(parent, name)
	switch {
	case err != nil:
	case exists && !found.IsDir, !exists && t.reserved != nil && t.reserved(path):
		err = fmt.Errorf("make the directory %q: %w", path, errTaken)
	case !exists:
		err = parent.Mkdir(name)
	}
	if err != nil {
		return nil, err
	}
	folder, err := parent.Open(name)
	if err == nil {
		t.folders[path] = folder
	}
	return folder, err
}

// spare returns the private directory, for temporary names.
func (t *tree) spare() (*disk.Folder, error) {
	if folder := t.folders[PrivateDir]; folder != nil {
		return folder, nil
	}
	folder, err := t.volume.private.open(t.volume.top)
	if err == nil {
		t.folders[PrivateDir] = folder
	}
	return folder, err
}

// lookup fails with errSpelling where the file system would take name for another.
func (t *tree) lookup(folder *disk.Folder, name string) (disk.Entry, bool, error) {
	found, exists, err := t.volume.lookup(folder, name)
	if exists && t.volume.naming.ignoresCase {
		var exact bool
		if exact, err = folder.Lists(name); err == nil && !exact {
			err = errSpelling
		}
	}
	return found, exists, err
}

// file describes the regular file at path, and fails with errTaken if something else is there.
func (t *tree) file(path string) (disk.Entry, bool, error) {
	folder, name, err := t.parent(path)
	if err != nil {
		return disk.Entry{}, false, err
	}
	found, exists, err := t.lookup(folder, name)
	if err == nil && exists && !found.IsRegular {
		err = fmt.Errorf("write %q: %w", path, errTaken)
	}
	return found, exists, err
}
