package egresssink

import (
	"errors"
	"fmt"
	"io"
)

// contentError is a failure of whoever supplies a file, not of the sink.
type contentError struct {
	name string
	err  error
}

func (e *contentError) Error() string { return fmt.Sprintf("read %.200q: %v", e.name, e.err) }
func (e *contentError) Unwrap() error { return e.err }

var errTooLong = errors.New("the content is longer than its size")

// exactReader returns io.EOF only when its source has, after exactly its size.
type exactReader struct {
	source io.Reader
	left   int64
}

func newExactReader(file File) io.Reader { return &exactReader{source: file.Content, left: file.Size} }

func (r *exactReader) Read(p []byte) (int, error) {
	n, err := 0, io.EOF
	if r.source != nil {
		n, err = r.source.Read(p)
	}
	r.left -= int64(n)
	switch {
	case r.left < 0:
		return 0, errTooLong
	case err == io.EOF && r.left > 0:
		return n, io.ErrUnexpectedEOF
	}
	return n, err
}

// readSome fills buffer, or as much of it as the content has. Unlike
// io.ReadFull it keeps an error that comes with the last bytes.
func readSome(file *File, buffer []byte) (n int, done bool, err error) {
	for n < len(buffer) {
		m, err := file.Content.Read(buffer[n:])
		n += m
		if err == io.EOF {
			return n, true, nil
		}
		if err != nil {
			return n, false, &contentError{file.Name, err}
		}
	}
	return n, false, nil
}
