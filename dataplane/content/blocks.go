package content

import (
	"encoding/binary"
	"hash/crc32"
	"io"

	"github.com/deltagate/deltagate/dataplane/deltafile"
)

// An extent lies in its object as blocks of blockSize bytes, the last one
// shorter, each followed by its CRC-32C. Stored files depend on this form.
const (
	blockSize    = 64 << 10
	checksumSize = crc32.Size
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// StoredSize returns the room that size bytes of content take with their checksums.
func StoredSize(size int64) int64 {
	return size + (size+blockSize-1)/blockSize*checksumSize
}

// seed starts a block's checksum from the place where it belongs, so that an
// intact block in the wrong place fails too. scratch spares an allocation.
func seed(scratch *[16]byte, object deltafile.ObjectID, offset int64) uint32 {
	binary.BigEndian.PutUint64(scratch[:8], uint64(object))
	binary.BigEndian.PutUint64(scratch[8:], uint64(offset))
	return crc32.Checksum(scratch[:], castagnoli)
}

// Encoder writes extents to an object, one after another.
type Encoder struct {
	out      io.Writer
	extent   deltafile.Extent
	checksum uint32
	scratch  [16]byte
}

// NewEncoder returns an Encoder whose output will lie at offset in object.
func NewEncoder(out io.Writer, object deltafile.ObjectID, offset int64) *Encoder {
	return &Encoder{out: out, extent: deltafile.Extent{Object: object, Offset: offset}}
}

// Write adds p to the current extent.
func (e *Encoder) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		filled := int(e.extent.Size % blockSize)
		if filled == 0 {
			e.checksum = seed(&e.scratch, e.extent.Object, e.Offset())
		}
		part := rest[:min(len(rest), blockSize-filled)]
		if _, err := e.out.Write(part); err != nil {
			return len(p) - len(rest), err
		}
		rest = rest[len(part):]
		e.checksum = crc32.Update(e.checksum, castagnoli, part)
		e.extent.Size += int64(len(part))
		if filled+len(part) == blockSize {
			if err := e.endBlock(); err != nil {
				return len(p) - len(rest), err
			}
		}
	}
	return len(p), nil
}

// End finishes the current extent and starts the next.
func (e *Encoder) End() (deltafile.Extent, error) {
	extent := e.extent
	if extent.Size == 0 {
		return deltafile.Extent{}, nil
	}
	e.extent.Offset, e.extent.Size = e.Offset(), 0
	if extent.Size%blockSize == 0 {
		return extent, nil
	}
	return extent, e.endBlock()
}

// Offset returns the object's size, were the current extent to end here.
func (e *Encoder) Offset() int64 { return e.extent.Offset + StoredSize(e.extent.Size) }

func (e *Encoder) endBlock() error {
	_, err := e.out.Write(binary.BigEndian.AppendUint32(e.scratch[:0], e.checksum))
	return err
}
