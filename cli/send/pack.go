package send

import (
	"bytes"
	"cmp"
	"io"
	"mime"
	"path"
	"slices"
	"strings"

	"github.com/deltagate/deltagate/api"
	"github.com/deltagate/deltagate/dataplane/deltafile"
	"github.com/deltagate/deltagate/dataplane/flowfile"
)

const (
	// A pack is large enough to hide a commit's syncs, and small enough to repeat.
	packBytes = 4 << 20
	packFiles = 2000
	// Larger files have a request of their own, and are not held in memory.
	smallFile = 256 << 10
)

// pack is the body of one request: a FlowFile stream. Every file travels in
// one, if only alone, so that how it is stored does not depend on its size.
type pack struct {
	files []Result
	// data holds the FlowFiles, and ends says where each one stops.
	data []byte
	ends []int
	// large is the content of a lone file of which data holds only the header.
	large *source
}

func appendHeader(data []byte, file Result) []byte {
	return flowfile.AppendHeader(data, flowfile.Header{
		Attributes: map[string]string{api.NameAttribute: file.Name, api.MediaTypeAttribute: file.MediaType},
		Size:       file.Size,
	})
}

func lonePack(file Result, content *source) *pack {
	return &pack{files: []Result{file}, data: appendHeader(nil, file), large: content}
}

// add reads a small file into the pack, or leaves the pack as it was.
func (p *pack) add(file Result, content *source) error {
	if p.data == nil {
		p.data = make([]byte, 0, packBytes+smallFile)
	}
	data := appendHeader(p.data, file)
	end := len(data) + int(file.Size)
	data = slices.Grow(data, int(file.Size))
	// One read takes it all, and also checks an empty file.
	if _, err := content.reader().Read(data[len(data):end]); err != nil && err != io.EOF {
		return err
	}
	p.files, p.data, p.ends = append(p.files, file), data[:end], append(p.ends, end)
	return nil
}

// full counts the metadata too, of which the server holds a copy for each file.
func (p *pack) full(metadataBytes int) bool {
	return len(p.files) == packFiles || len(p.data)+len(p.files)*metadataBytes >= packBytes
}

func (p *pack) halves() (first, second *pack) {
	n := len(p.files) / 2
	cut := p.ends[n-1]
	second = &pack{files: p.files[n:], data: p.data[cut:]}
	for _, end := range p.ends[n:] {
		second.ends = append(second.ends, end-cut)
	}
	return &pack{files: p.files[:n], data: p.data[:cut], ends: p.ends[:n]}, second
}

func (p *pack) close() {
	if p.large != nil {
		p.large.close()
	}
}

// body returns the stream from its start. It copies a large file's content to seen.
func (p *pack) body(seen io.Writer) (io.Reader, int64) {
	if p.large == nil {
		return bytes.NewReader(p.data), int64(len(p.data))
	}
	return io.MultiReader(bytes.NewReader(p.data), io.TeeReader(p.large.reader(), seen)), int64(len(p.data)) + p.large.size
}

// mediaTypeOf leaves out the charset that the library adds, which would be a guess.
func mediaTypeOf(name string) string {
	mediaType, _, _ := strings.Cut(mime.TypeByExtension(path.Ext(name)), ";")
	return cmp.Or(mediaType, deltafile.OctetStream)
}
