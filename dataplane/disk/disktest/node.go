package disktest

import (
	"bytes"
	"errors"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"
)

const pageSize = 4096

// node is what has been synced of one inode.
type node struct {
	file     *os.File // held open, so that the inode's number is not reused
	isDir    bool
	data     []byte
	modified time.Time
	entries  map[string]*node
	// failed is a loss that the file's own next sync has yet to report.
	failed bool
}

// present returns the file as its readers see it, in buffer if it fits.
func (n *node) present(buffer []byte) (data []byte, modified time.Time, err error) {
	info, err := n.file.Stat()
	if err != nil {
		return nil, modified, err
	}
	data = slices.Grow(buffer[:0], int(info.Size()))[:info.Size()]
	size, err := n.file.ReadAt(data, 0)
	if err == io.EOF {
		err = nil // it has just been truncated
	}
	return data[:size], info.ModTime(), err
}

func (n *node) sync(withTimes bool) error {
	data, modified, err := n.present(n.data)
	if n.data = data; withTimes {
		n.modified = modified
	}
	return err
}

// synced returns the durable bytes, cut or padded with zeros to size.
func (n *node) synced(size int) []byte {
	data := make([]byte, size)
	copy(data, n.data)
	return data
}

// revert drops what is not synced, and reports whether there was any. The size and time stay.
func (n *node) revert(path string) (lost bool, err error) {
	data, modified, err := n.present(nil)
	synced := n.synced(len(data))
	if err != nil || bytes.Equal(data, synced) {
		return false, err
	}
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return false, err
	}
	defer file.Close()
	opened, openedErr := file.Stat()
	own, ownErr := n.file.Stat()
	if err := errors.Join(openedErr, ownErr); err != nil || !os.SameFile(opened, own) {
		return false, err // the name has just passed to another file
	}
	if _, err := file.Write(synced); err != nil {
		return false, err
	}
	return true, os.Chtimes(path, time.Time{}, modified)
}

// writeBackSome makes about half of the pages durable. Their bytes decide which.
func (n *node) writeBackSome() error {
	data, _, err := n.present(nil)
	n.data = n.synced(len(data))
	for at := 0; at < len(data); at += pageSize {
		if page := data[at:min(at+pageSize, len(data))]; crc32.ChecksumIEEE(page)%2 == 0 {
			copy(n.data[at:], page)
		}
	}
	return err
}

func (n *node) restore(path string) error {
	if !n.isDir {
		// A zero time leaves the present one, which is as wrong as a lost one.
		return errors.Join(os.WriteFile(path, n.data, 0o600), os.Chtimes(path, time.Time{}, n.modified))
	}
	err := os.MkdirAll(path, 0o700)
	for name, child := range n.entries {
		err = errors.Join(err, child.restore(filepath.Join(path, name)))
	}
	return err
}
