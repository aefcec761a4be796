package send

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"
	"time"
)

// ErrChanged is the failure of a file that was written to while it was being sent.
var ErrChanged = errors.New("it changed while it was being read; send it again once it is complete")

// clockTick is more than a step of the coarse clock that stamps files.
const clockTick = 20 * time.Millisecond

// source is content that can be read again for each attempt.
type source struct {
	size int64
	// It is either in data, or in file from start on, as described by stamp.
	data  []byte
	file  *os.File
	start int64
	stamp fs.FileInfo
}

func open(ctx context.Context, e entry) (*source, error) {
	if e.stream {
		return openStream(ctx, e.path)
	}
	// It will not wait if a pipe has taken the file's place, and saves Go four system calls.
	file, err := os.OpenFile(e.path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	return fromFile(file, 0)
}

// fromFile takes over file.
func fromFile(file *os.File, start int64) (*source, error) {
	stamp, err := file.Stat()
	if err == nil && !stamp.Mode().IsRegular() {
		err = ErrChanged
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	// A write in the same tick as the last one would leave the stamp as it is.
	if age := time.Since(stamp.ModTime()); age >= 0 && age < clockTick {
		time.Sleep(clockTick - age)
	}
	return &source{size: max(0, stamp.Size()-start), file: file, start: start, stamp: stamp}, nil
}

// openStream gives up when ctx ends, though a read from a pipe cannot be interrupted.
func openStream(ctx context.Context, path string) (*source, error) {
	var s *source
	done := make(chan error, 1)
	go func() {
		var err error
		s, err = capture(path)
		done <- err
	}()
	select {
	case err := <-done:
		return s, err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// capture reads a stream to its end, since a retry needs all of it again.
func capture(path string) (s *source, err error) {
	stream := os.Stdin
	if path != Stdin {
		if stream, err = os.Open(path); err != nil {
			return nil, err
		}
	}
	if info, err := stream.Stat(); err == nil && info.Mode().IsRegular() && info.Size() > smallFile {
		if start, err := stream.Seek(0, io.SeekCurrent); err == nil {
			return fromFile(stream, start)
		}
	}
	defer stream.Close()
	head, err := io.ReadAll(io.LimitReader(stream, packBytes))
	if err != nil || len(head) < packBytes {
		return &source{size: int64(len(head)), data: head}, err
	}
	spool, err := os.CreateTemp("", "deltagate-")
	if err == nil {
		if err = os.Remove(spool.Name()); err == nil {
			_, err = io.Copy(spool, io.MultiReader(bytes.NewReader(head), stream))
		}
		if err == nil {
			return fromFile(spool, 0)
		}
		err = errors.Join(err, spool.Close())
	}
	return nil, fmt.Errorf("keep a copy for retries (set TMPDIR to a directory with room): %w", err)
}

func (s *source) close() {
	if s.file != nil {
		_ = s.file.Close() // it was only read, or is deleted already
	}
}

func (s *source) reader() io.Reader {
	if s.file == nil {
		return bytes.NewReader(s.data)
	}
	return &steadyReader{source: s}
}

// steadyReader holds a file's last bytes back unless the file is unchanged.
// Without them the request is incomplete, and the server stores nothing.
type steadyReader struct {
	*source
	offset int64
	done   bool
}

func (r *steadyReader) Read(p []byte) (int, error) {
	if r.done {
		return 0, io.EOF
	}
	p = p[:min(int64(len(p)), r.size-r.offset)]
	n, err := r.file.ReadAt(p, r.start+r.offset)
	if r.offset += int64(n); errors.Is(err, io.EOF) {
		err = ErrChanged
	} else if err == nil && r.offset == r.size {
		err = r.verify()
		r.done = err == nil
	}
	if err != nil {
		return 0, err
	}
	return n, nil
}

func (s *source) verify() error {
	now, err := s.file.Stat()
	if err != nil {
		return err
	}
	if now.Size() != s.stamp.Size() || !now.ModTime().Equal(s.stamp.ModTime()) {
		return ErrChanged
	}
	if s.size == 0 {
		// As in /proc, where every file claims to be empty.
		if n, _ := s.file.ReadAt(make([]byte, 1), s.start); n > 0 {
			return errors.New("it holds more than its size says; pipe it to standard input instead")
		}
	}
	return nil
}
