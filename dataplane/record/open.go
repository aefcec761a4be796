package record

import (
	"io"
	"sort"

	"github.com/deltagate/deltagate/dataplane/content"
	"github.com/deltagate/deltagate/dataplane/deltafile"
)

// Open returns the bytes of segments, joined. They can come only from the
// file's own objects, whoever made the segments up.
func (f *File) Open(reader *content.Reader, segments []Segment) (*io.SectionReader, error) {
	if !f.ContentDeleted.IsZero() {
		return nil, deltafile.NotFound.Errorf("the content of DeltaFile %s has been deleted", f.DID)
	}
	var parts joined
	var size int64
	for _, segment := range segments {
		extent, ok := f.Objects[segment.UUID]
		if !ok {
			return nil, deltafile.NotFound.Errorf("DeltaFile %s has no segment %s", f.DID, segment.UUID)
		}
		if !segment.Within(extent.Size) {
			return nil, deltafile.Invalid.Errorf("offset %d and size %d lie outside segment %s, which has %d bytes",
				segment.Offset, segment.Size, segment.UUID, extent.Size)
		}
		parts = append(parts, part{start: size, bytes: io.NewSectionReader(reader.Section(extent), segment.Offset, segment.Size)})
		size += segment.Size
	}
	return io.NewSectionReader(parts, 0, size), nil
}

type part struct {
	start int64
	bytes *io.SectionReader
}

type joined []part

func (j joined) ReadAt(p []byte, at int64) (n int, err error) {
	i := sort.Search(len(j), func(i int) bool { return j[i].start+j[i].bytes.Size() > at })
	for ; n < len(p) && i < len(j); i++ {
		read, err := j[i].bytes.ReadAt(p[n:], at+int64(n)-j[i].start)
		if n += read; err != nil && err != io.EOF {
			return n, err
		}
	}
	if n < len(p) {
		return n, io.EOF
	}
	return n, nil
}
