package flowfile

import (
	"encoding/binary"
	"io"
	"maps"
	"math"
	"slices"
	"unicode/utf8"
)

const (
	signature = "NiFiFF3"
	// longLength, in a two-byte length, says that four more bytes hold the real one.
	longLength = 0xFFFF
)

// AppendHeader appends h to dst in the V3 format, with its keys sorted. The
// caller writes h.Size bytes of content after it. The format has no place for
// a FlowFile without attributes, so h must have at least one.
func AppendHeader(dst []byte, h Header) []byte {
	dst = append(dst, signature...)
	dst = appendLength(dst, len(h.Attributes))
	for _, key := range slices.Sorted(maps.Keys(h.Attributes)) {
		value := h.Attributes[key]
		dst = append(appendLength(dst, len(key)), key...)
		dst = append(appendLength(dst, len(value)), value...)
	}
	return binary.BigEndian.AppendUint64(dst, uint64(h.Size))
}

func appendLength(dst []byte, n int) []byte {
	if n < longLength {
		return binary.BigEndian.AppendUint16(dst, uint16(n))
	}
	return binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint16(dst, longLength), uint32(n))
}

// binaryFormat reads V2 and V3.
type binaryFormat struct {
	in     input
	limit  int
	signed bool

	// The keys and values of a FlowFile are gathered in text, so that one
	// allocation makes all of their strings. Both slices are reused.
	text []byte
	ends []int32
}

func (f *binaryFormat) more() (bool, error) { return f.in.more() }

func (f *binaryFormat) header() (Header, io.Reader, error) {
	if f.signed {
		b, err := f.in.take(len(signature))
		if err != nil {
			return Header{}, nil, err
		}
		if string(b) != signature {
			return Header{}, nil, malformed("it starts with %q instead of %q", b, signature)
		}
	}
	attributes, err := f.attributes()
	if err != nil {
		return Header{}, nil, err
	}
	b, err := f.in.take(8)
	if err != nil {
		return Header{}, nil, err
	}
	size := binary.BigEndian.Uint64(b)
	if size > math.MaxInt64 {
		return Header{}, nil, malformed("its content has a negative size")
	}
	return Header{Attributes: attributes, Size: int64(size)}, f.in, nil
}

func (f *binaryFormat) attributes() (map[string]string, error) {
	count, err := f.length()
	switch {
	case err != nil:
		return nil, err
	case count == 0:
		return nil, malformed("it has no attributes")
	case count-1 > int64(f.limit): // Only one key can be empty; the others cost a byte or more.
		return nil, tooLarge(f.limit)
	}

	f.text, f.ends = f.text[:0], f.ends[:0]
	for i := range 2 * count {
		start := len(f.text)
		if err := f.appendString(); err != nil {
			return nil, err
		}
		if !utf8.Valid(f.text[start:]) {
			return nil, malformed("attribute %d is not valid UTF-8", i/2+1)
		}
		f.ends = append(f.ends, int32(len(f.text)))
	}

	// The keys may all be the same, and room for a million takes 80 MB.
	attributes := make(map[string]string, min(count, 1<<10))
	text, start := string(f.text), int32(0)
	for end := range slices.Chunk(f.ends, 2) {
		attributes[text[start:end[0]]] = text[end[0]:end[1]]
		start = end[1]
	}
	return attributes, nil
}

// appendString adds a key or a value to f.text, which grows with the bytes
// that arrive and not with the length that they claim.
func (f *binaryFormat) appendString() error {
	n, err := f.length()
	if err != nil {
		return err
	}
	if n > int64(f.limit-len(f.text)) {
		return tooLarge(f.limit)
	}
	for ; n > 0; n -= bufferSize {
		b, err := f.in.take(int(min(n, bufferSize)))
		if err != nil {
			return err
		}
		f.text = append(f.text, b...)
	}
	return nil
}

func (f *binaryFormat) length() (int64, error) {
	b, err := f.in.take(2)
	if err != nil {
		return 0, err
	}
	if n := binary.BigEndian.Uint16(b); n != longLength {
		return int64(n), nil
	}
	if b, err = f.in.take(4); err != nil {
		return 0, err
	}
	return int64(binary.BigEndian.Uint32(b)), nil
}
