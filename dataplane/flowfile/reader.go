package flowfile

import (
	"bufio"
	"errors"
	"fmt"
	"io"
)

// bufferSize is no more than the buffer of io.Copy, so that bufio lets the
// reads of a large content go straight to the stream.
const bufferSize = 32 << 10

var errTruncated = malformed("the stream ends early")

// format is what differs between the versions.
type format interface {
	// more reports whether anything follows a content that was read to its end.
	more() (bool, error)
	// header reads up to the next content, and returns a reader that starts with it.
	header() (Header, io.Reader, error)
}

// Reader reads a stream of FlowFiles: Next moves to one, and Read returns its
// content. The first error is final. It matches ErrMalformed or ErrTooLarge,
// or else it wraps a failure of the underlying reader.
type Reader struct {
	format  format
	number  int // of the current FlowFile, from 1
	content io.Reader
	size    int64
	left    int64
	err     error
}

// NewReader returns a Reader of r, from which it may read ahead. It refuses a
// FlowFile whose keys and values add up to more than maxAttributeBytes.
func NewReader(r io.Reader, v Version, maxAttributeBytes int) *Reader {
	in := input{bufio.NewReaderSize(&source{r: r}, bufferSize)}
	switch v {
	case V1:
		return &Reader{format: &tarFormat{in: in, limit: maxAttributeBytes}}
	case V2, V3:
		return &Reader{format: &binaryFormat{in: in, limit: maxAttributeBytes, signed: v == V3}}
	}
	return &Reader{err: fmt.Errorf("unknown FlowFile version %d", v)}
}

// Next skips what is left of the current content and returns the header of the
// next FlowFile. It returns io.EOF only at a clean end after at least one.
func (r *Reader) Next() (Header, error) {
	if r.err == nil && r.left > 0 {
		_, r.err = io.Copy(io.Discard, r)
	}
	if r.err != nil {
		return Header{}, r.err
	}
	more, err := r.format.more()
	switch {
	case err != nil:
		return Header{}, r.fail(err)
	case !more && r.number == 0:
		return Header{}, r.fail(malformed("the stream is empty"))
	case !more:
		r.err = io.EOF
		return Header{}, r.err
	}
	r.number++
	h, content, err := r.format.header()
	if err != nil {
		return Header{}, r.fail(err)
	}
	r.content, r.size, r.left = content, h.Size, h.Size
	return h, nil
}

// Read reads the current FlowFile's content. It returns io.EOF only after as
// many bytes as the header announced.
func (r *Reader) Read(p []byte) (int, error) {
	if r.err != nil {
		return 0, r.err
	}
	if r.left == 0 {
		return 0, io.EOF
	}
	n, err := r.content.Read(p[:min(int64(len(p)), r.left)])
	r.left -= int64(n)
	// An error that comes with the last bytes is met again by Next.
	if err != nil && r.left > 0 {
		return n, r.fail(fmt.Errorf("%w, after %d of %d bytes of content", err, r.size-r.left, r.size))
	}
	return n, nil
}

func (r *Reader) fail(err error) error {
	r.err = fmt.Errorf("FlowFile %d: %w", max(r.number, 1), err)
	return r.err
}

func malformed(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrMalformed, fmt.Sprintf(format, args...))
}

func tooLarge(limit int) error {
	return fmt.Errorf("%w: the limit is %d bytes", ErrTooLarge, limit)
}

// errSource marks a failure of the underlying reader, which is no fault of the
// bytes that it delivered.
var errSource = errors.New("read the stream")

// source marks the errors of r and repeats the first, which bufio and
// io.ReadFull would forget.
type source struct {
	r   io.Reader
	err error
}

func (s *source) Read(p []byte) (n int, _ error) {
	if s.err != nil {
		return 0, s.err
	}
	n, s.err = s.r.Read(p)
	switch {
	case s.err == nil || s.err == io.EOF:
	case errors.Is(s.err, io.EOF):
		// Wrapped, this failure would look like a clean end to errors.Is.
		s.err = fmt.Errorf("%w: %s", errSource, s.err.Error())
	default:
		s.err = fmt.Errorf("%w: %w", errSource, s.err)
	}
	if n > 0 {
		return n, nil
	}
	return 0, s.err
}

// input is the buffered stream. Only more takes its end for anything but a
// truncation.
type input struct{ buf *bufio.Reader }

func (in input) more() (bool, error) {
	_, err := in.buf.Peek(1)
	if err == io.EOF {
		return false, nil
	}
	return err == nil, err
}

func (in input) Read(p []byte) (int, error) {
	n, err := in.buf.Read(p)
	return n, truncation(err)
}

// take consumes n bytes, at most bufferSize. They are valid until the next read.
func (in input) take(n int) ([]byte, error) {
	b, err := in.buf.Peek(n)
	if err == nil {
		_, err = in.buf.Discard(n)
	}
	return b, truncation(err)
}

func truncation(err error) error {
	if errors.Is(err, io.EOF) {
		return errTruncated
	}
	return err
}
