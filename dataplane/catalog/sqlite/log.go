package sqlite

import (
	"errors"

	"github.com/ncruces/go-sqlite3/vfs"
)

const logBuffer = 256 << 10

// logFile joins the writes to the write-ahead log, of which SQLite makes two for each
// page. Other connections read only committed frames, and a commit syncs, so flushes.
// This relies on synchronous=FULL, and on one connection doing all the writing.
type logFile struct {
	vfs.File
	pending []byte
	offset  int64
}

func (f *logFile) WriteAt(p []byte, offset int64) (int, error) {
	if offset != f.offset+int64(len(f.pending)) || len(f.pending) >= logBuffer {
		if err := f.flush(); err != nil {
			return 0, err
		}
		f.offset = offset
	}
	f.pending = append(f.pending, p...)
	return len(p), nil
}

// flush drops what it cannot write: the error ends the transaction that wanted it.
func (f *logFile) flush() (err error) {
	if len(f.pending) > 0 {
		_, err = f.File.WriteAt(f.pending, f.offset)
	}
	f.pending = f.pending[:0]
	return err
}

func (f *logFile) ReadAt(p []byte, offset int64) (int, error) {
	if err := f.flush(); err != nil {
		return 0, err
	}
	return f.File.ReadAt(p, offset)
}

func (f *logFile) Size() (int64, error) {
	if err := f.flush(); err != nil {
		return 0, err
	}
	return f.File.Size()
}

func (f *logFile) Truncate(size int64) error {
	if err := f.flush(); err != nil {
		return err
	}
	return f.File.Truncate(size)
}

func (f *logFile) Sync(flags vfs.SyncFlag) error {
	if err := f.flush(); err != nil {
		return err
	}
	return f.File.Sync(flags)
}

func (f *logFile) Close() error { return errors.Join(f.flush(), f.File.Close()) }
