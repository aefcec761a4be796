package content

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/deltagate/deltagate/dataplane/deltafile"
)

const (
	readAhead = 2 * (blockSize + checksumSize)
	// maxSkip is the gap up to which reading on is cheaper than opening anew.
	maxSkip = 256 << 10
)

// Reader reads verified blocks. Extents that follow each other in a pack share
// one read of the store. One goroutine uses it, and its sections, at a time.
type Reader struct {
	// Locate, if set, tells where an extent lies now when its object has gone.
	Locate func(context.Context, deltafile.Extent) (deltafile.Extent, error)

	ctx   context.Context
	store Store
	// ends tells how far a read of each object is worth going.
	ends    map[deltafile.ObjectID]int64
	scratch [16]byte

	stream      io.ReadCloser
	buffer      *bufio.Reader
	object      deltafile.ObjectID
	offset, end int64
	// verified is the block at offset, once its checksum has been checked.
	verified []byte
}

// NewReader returns a Reader of store. Close it after use.
func NewReader(ctx context.Context, store Store) *Reader {
	return &Reader{ctx: ctx, store: store, ends: map[deltafile.ObjectID]int64{}}
}

// Close releases the object that was read last.
func (r *Reader) Close() error {
	if r.stream == nil {
		return nil
	}
	stream := r.stream
	r.stream, r.verified = nil, nil
	return stream.Close()
}

// Expect announces a later Section. With a batch announced, each pack is opened once.
func (r *Reader) Expect(extent deltafile.Extent) {
	r.ends[extent.Object] = max(r.ends[extent.Object], extent.Offset+StoredSize(extent.Size))
}

// Section returns the content of extent, and announces it. It reads nothing yet.
func (r *Reader) Section(extent deltafile.Extent) *io.SectionReader {
	r.Expect(extent)
	return io.NewSectionReader(&section{reader: r, extent: extent}, 0, extent.Size)
}

type section struct {
	reader *Reader
	extent deltafile.Extent
}

// ReadAt relies on io.SectionReader to stay within the extent.
func (s *section) ReadAt(p []byte, at int64) (int, error) {
	n := 0
	for n < len(p) {
		start := at - at%blockSize
		block, err := s.reader.block(s.extent.Object, s.extent.Offset+StoredSize(start), int(min(blockSize, s.extent.Size-start)))
		if errors.Is(err, errMissing) && s.reader.Locate != nil && s.extent.File != 0 {
			moved, err := s.reader.Locate(s.reader.ctx, s.extent)
			if err != nil {
				return n, err
			}
			if moved != s.extent {
				s.extent = moved
				s.reader.Expect(moved)
				continue
			}
		}
		if err != nil {
			return n, fmt.Errorf("read byte %d of the content: %w", start, err)
		}
		copied := copy(p[n:], block[at-start:])
		n += copied
		at += int64(copied)
	}
	return n, nil
}

// block returns the verified block of size bytes at offset, valid until the next call.
func (r *Reader) block(object deltafile.ObjectID, offset int64, size int) ([]byte, error) {
	if len(r.verified) == size && r.object == object && r.offset == offset {
		return r.verified, nil
	}
	r.verified = nil
	stored, err := r.peek(object, offset, size+checksumSize)
	if errors.Is(err, io.EOF) {
		// Not wrapped: a caller would take io.EOF for the end of the content.
		err = fmt.Errorf("%w: object %016x is cut short", ErrDamaged, object)
	}
	if err != nil {
		return nil, errors.Join(err, r.Close())
	}
	if crc32.Update(seed(&r.scratch, object, offset), castagnoli, stored[:size]) != binary.BigEndian.Uint32(stored[size:]) {
		return nil, fmt.Errorf("%w: object %016x fails its checksum at byte %d", ErrDamaged, object, offset)
	}
	r.verified = stored[:size]
	return r.verified, nil
}

func (r *Reader) peek(object deltafile.ObjectID, offset int64, size int) ([]byte, error) {
	gap := offset - r.offset
	if r.stream == nil || r.object != object || gap < 0 || gap > maxSkip || offset+int64(size) > r.end {
		if err := r.open(object, offset); err != nil {
			return nil, err
		}
	} else if _, err := r.buffer.Discard(int(gap)); err != nil {
		return nil, err
	}
	r.offset = offset
	return r.buffer.Peek(size)
}

func (r *Reader) open(object deltafile.ObjectID, offset int64) error {
	if err := r.Close(); err != nil {
		return err
	}
	end := r.ends[object]
	stream, err := r.store.Open(r.ctx, object, offset, end-offset)
	if err != nil {
		return err
	}
	r.stream, r.object, r.end = stream, object, end
	if size := int(min(end-offset, readAhead)); r.buffer == nil || r.buffer.Size() < size {
		r.buffer = bufio.NewReaderSize(stream, size)
	} else {
		r.buffer.Reset(stream)
	}
	return nil
}
