// Package outfile saves a download so that it appears whole and durable, or not at all.
package outfile

import (
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// File is a destination that is known to take writes. Close it in any case.
type File struct {
	io.Writer
	file *os.File
	zip  *gzip.Writer
	// dir and path are set while file is a temporary one.
	dir     *os.File
	path    string
	replace bool
}

// Stream writes straight to a file that is open already.
func Stream(file *os.File) (*File, error) {
	_, err := file.Write(nil)
	return &File{Writer: file, file: file}, err
}

// Gzipped reports whether a file's name calls for gzip.
func Gzipped(path string) bool {
	return strings.EqualFold(filepath.Ext(path), ".gz") || strings.EqualFold(filepath.Ext(path), ".tgz")
}

// Create prepares to write path, for its owner alone and gzipped if it ends in
// .gz or .tgz. Unless replace is set, a file that exists is an fs.ErrExist.
func Create(path string, replace bool) (*File, error) {
	compress := Gzipped(path)
	f, err := create(path, replace)
	if err != nil {
		if cause, ok := errors.AsType[*fs.PathError](err); ok {
			err = cause.Err // its path may be the temporary one
		}
		return nil, fmt.Errorf("cannot write %s: %w", path, err)
	}
	if compress {
		f.zip = gzip.NewWriter(f.file)
		f.Writer = f.zip
	}
	return f, nil
}

func create(path string, replace bool) (*File, error) {
	switch info, err := os.Stat(path); {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		// A rename would replace the device or pipe itself.
		file, err := os.OpenFile(path, os.O_WRONLY, 0)
		return &File{Writer: file, file: file}, err
	case !replace:
		return nil, fs.ErrExist
	default:
		if path, err = filepath.EvalSymlinks(path); err != nil {
			return nil, err
		}
	}
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	file, err := os.CreateTemp(dir.Name(), ".deltagate-*.partial")
	if err != nil {
		return nil, errors.Join(err, dir.Close())
	}
	f := &File{Writer: file, file: file, dir: dir, path: path, replace: replace}
	// A full disk still lets an empty file be made.
	if _, err = file.WriteAt([]byte{0}, 0); err == nil {
		err = cmp.Or(file.Sync(), file.Truncate(0))
	}
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

// Commit makes what was written durable, under its final name.
func (f *File) Commit() error {
	if f.zip != nil {
		if err := f.zip.Close(); err != nil {
			return err
		}
	}
	info, err := f.file.Stat()
	if err == nil && info.Mode().IsRegular() {
		err = f.file.Sync()
	}
	if err != nil || f.dir == nil {
		return err
	}
	// From here on the file is whole, and worth keeping whatever happens.
	dir := f.dir
	f.dir = nil
	defer dir.Close()
	if _, err = os.Stat(f.path); err == nil && !f.replace {
		err = fmt.Errorf("%s has appeared meanwhile", f.path)
	} else {
		err = os.Rename(f.file.Name(), f.path)
	}
	if err != nil {
		return fmt.Errorf("%w; the download is complete in %s", err, f.file.Name())
	}
	return dir.Sync()
}

// Close removes what was not committed.
func (f *File) Close() error {
	err := f.file.Close()
	if f.dir != nil {
		err = errors.Join(err, os.Remove(f.file.Name()), f.dir.Close())
	}
	return err
}
