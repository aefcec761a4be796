package egresssink

import (
	"cmp"
	"context"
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

// source tells the errors of a file's content from the sink's own, and ends with ctx.
type source struct {
	ctx     context.Context
	name    string
	content io.Reader
}

func (s *source) Read(p []byte) (int, error) {
	n, err := s.content.Read(p)
	if err == io.EOF {
		return n, err
	}
	if err = cmp.Or(err, s.ctx.Err()); err != nil {
		err = &contentError{s.name, err}
	}
	return n, err
}
