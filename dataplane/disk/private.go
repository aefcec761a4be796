package disk

import (
	"errors"
	"io/fs"
	"path/filepath"
)

// OpenPrivate opens the subdirectory name, creating it durably and for its owner alone.
func (d *Dir) OpenPrivate(name string) (*Dir, error) {
	if err := d.root.Mkdir(name, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	if err := d.SyncDir(filepath.Dir(name)); err != nil {
		return nil, err
	}
	return Open(d.Path(name), d.tap)
}
