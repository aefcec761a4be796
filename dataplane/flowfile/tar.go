package flowfile

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"
)

const (
	attributesEntry = "flowfile.attributes"
	contentEntry    = "flowfile.content"

	// The XML is held in memory, so it has a bound of its own. An escape is at
	// most six times as long as its character; the rest is room for markup.
	xmlExpansion = 8
	xmlSlack     = 64 << 10
)

// tarFormat reads V1: TARs end to end, each with the two entries of a FlowFile.
type tarFormat struct {
	in      input
	limit   int
	archive *tar.Reader // nil before the first
}

func (f *tarFormat) more() (bool, error) {
	if f.archive != nil {
		// Since input never returns io.EOF, this one stands for an end-of-archive marker.
		extra, err := f.archive.Next()
		if err == nil {
			return false, malformed("its TAR has an extra entry, %.100q", extra.Name)
		}
		if err != io.EOF {
			return false, tarError(err)
		}
	}
	// Writers pad a TAR with zeros, up to a record size of their choice.
	for {
		if more, err := f.in.more(); !more {
			return false, err
		}
		b, _ := f.in.buf.Peek(f.in.buf.Buffered())
		rest := bytes.TrimLeft(b, "\x00")
		if _, err := f.in.take(len(b) - len(rest)); err != nil || len(rest) > 0 {
			return true, err
		}
	}
}

func (f *tarFormat) header() (Header, io.Reader, error) {
	f.archive = tar.NewReader(f.in)
	size, err := f.entry(attributesEntry)
	if err != nil {
		return Header{}, nil, err
	}
	if (size-xmlSlack)/xmlExpansion > int64(f.limit) {
		return Header{}, nil, fmt.Errorf("%w, and their XML has %d", tooLarge(f.limit), size)
	}
	document, err := io.ReadAll(f)
	if err != nil {
		return Header{}, nil, err
	}
	attributes, err := parseProperties(string(document), f.limit)
	if err != nil {
		return Header{}, nil, err
	}
	size, err = f.entry(contentEntry)
	return Header{Attributes: attributes, Size: size}, f, err
}

// entry moves to the next entry, which must be the file called name, and returns its size.
func (f *tarFormat) entry(name string) (int64, error) {
	h, err := f.archive.Next()
	switch {
	case err == io.EOF:
		return 0, malformed("its TAR has no %s", name)
	case err != nil:
		return 0, tarError(err)
	case path.Clean(h.Name) != name || h.Typeflag != tar.TypeReg:
		return 0, malformed("its TAR has %.100q where the regular file %s belongs", h.Name, name)
	case isSparse(h):
		return 0, malformed("its %s is sparse; pack it without tar's --sparse", name)
	}
	return h.Size, nil
}

// isSparse finds a regular file with holes, in which a few bytes stand for any number of zeros.
func isSparse(h *tar.Header) bool {
	for key := range h.PAXRecords {
		if strings.HasPrefix(key, "GNU.sparse.") {
			return true
		}
	}
	return false
}

// Read reads the current entry.
func (f *tarFormat) Read(p []byte) (int, error) {
	n, err := f.archive.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = tarError(err)
	}
	return n, err
}

// tarError blames the stream for the errors that archive/tar raised itself.
func tarError(err error) error {
	if errors.Is(err, errSource) || errors.Is(err, errTruncated) {
		return err
	}
	return malformed("%v", err)
}
