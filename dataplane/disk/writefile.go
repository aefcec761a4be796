package disk

import (
	"bytes"
	"errors"
	"io"
	"path/filepath"
)

// WriteFile durably replaces name with data, all or nothing, for the owner
// alone to read. Only one writer may use a name at a time.
func (d *Dir) WriteFile(name string, data []byte) error {
	return d.WriteFrom(name, bytes.NewReader(data))
}

// WriteFrom is WriteFile for a stream.
func (d *Dir) WriteFrom(name string, source io.Reader) error {
	temporary := name + ".new"
	if err := d.Remove(temporary); err != nil {
		return err
	}
	file, err := d.Create(temporary)
	if err != nil {
		return err
	}
	if err = file.file.Chmod(0o600); err == nil {
		_, err = io.Copy(file, source)
	}
	if err != nil {
		return errors.Join(err, file.Close(), d.Remove(temporary))
	}
	return d.Install(file, temporary, name)
}

// Install syncs and closes file, which was created as temporary, and durably
// gives it its final name. If that fails, the temporary name is gone.
func (d *Dir) Install(file *File, temporary, name string) error {
	err := errors.Join(file.SyncData(), file.Close())
	if err == nil {
		err = d.Rename(temporary, name)
	}
	if err != nil {
		return errors.Join(err, d.Remove(temporary))
	}
	return d.SyncDir(filepath.Dir(name))
}
