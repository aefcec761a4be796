package egresssink

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"time"
)

// The private API. docs/egress-sink.md gives the layout of a request.
const (
	deliverPath = "/v1/deliveries"
	countHeader = "Deltagate-Files"
	maxFiles    = 100_000

	frameHeader = 3*4 + 2*8
	// frameEnd follows content that its source vouched for. Without it, a source
	// that fails at its very end would already have sent a whole file.
	frameEnd = '\n'

	wireBuffer = 64 << 10
)

var errBadFrame = errors.New("the request is not a series of files")

// reply is the body of a 200.
type reply struct {
	Files  int       `json:"files"`
	Failed []failure `json:"failed,omitempty"`
}

type failure struct {
	Index    int    `json:"index"`
	Rejected bool   `json:"rejected,omitempty"`
	Message  string `json:"error"`
}

func (f failure) Error() string        { return f.Message }
func (f failure) Is(target error) bool { return f.Rejected && target == ErrRejected }

func writeFrame(ctx context.Context, w *bufio.Writer, file File) error {
	var accepted int64
	if !file.Accepted.IsZero() {
		accepted = file.Accepted.UnixNano()
	}
	header := w.AvailableBuffer()
	for _, length := range [...]int{len(file.Flow), len(file.Name), len(file.Metadata)} {
		header = binary.BigEndian.AppendUint32(header, uint32(length))
	}
	header = binary.BigEndian.AppendUint64(header, uint64(accepted))
	header = binary.BigEndian.AppendUint64(header, uint64(file.Size))
	// A bufio.Writer keeps its first error for the calls below.
	_, _ = w.Write(append(append(header, file.Flow...), file.Name...))
	_, _ = w.Write(file.Metadata)

	if _, err := w.ReadFrom(&source{ctx, file.Name, newExactReader(file)}); err != nil {
		return err
	}
	return w.WriteByte(frameEnd)
}

// frameReader reads the files of a request. It is also the content of the latest.
type frameReader struct {
	source  *bufio.Reader
	scratch []byte
	left    int64
	inside  bool
}

// next returns a file whose Metadata and Content are valid until the next call.
func (f *frameReader) next() (File, error) {
	if f.inside {
		if _, err := io.Copy(io.Discard, f); err != nil {
			return File{}, err
		}
	}
	header, err := f.take(frameHeader)
	if err != nil {
		return File{}, err
	}
	flow, name, metadata := binary.BigEndian.Uint32(header), binary.BigEndian.Uint32(header[4:]), binary.BigEndian.Uint32(header[8:])
	file := File{Size: int64(binary.BigEndian.Uint64(header[20:])), Content: f}
	if flow > maxNameBytes || name > maxNameBytes || metadata > maxMetadataBytes || file.Size < 0 {
		return File{}, errBadFrame
	}
	if accepted := int64(binary.BigEndian.Uint64(header[12:])); accepted != 0 {
		file.Accepted = time.Unix(0, accepted)
	}
	texts, err := f.take(int(flow + name + metadata))
	if err != nil {
		return File{}, err
	}
	file.Flow, file.Name, file.Metadata = string(texts[:flow]), string(texts[flow:flow+name]), texts[flow+name:]
	f.left, f.inside = file.Size, true
	return file, nil
}

func (f *frameReader) take(n int) ([]byte, error) {
	if cap(f.scratch) < n {
		f.scratch = make([]byte, n)
	}
	_, err := io.ReadFull(f.source, f.scratch[:n])
	return f.scratch[:n], cutShort(err)
}

func (f *frameReader) Read(p []byte) (int, error) {
	if f.left > 0 {
		n, err := f.source.Read(p[:min(int64(len(p)), f.left)])
		f.left -= int64(n)
		return n, cutShort(err)
	}
	if f.inside {
		end, err := f.source.ReadByte()
		if err != nil {
			return 0, cutShort(err)
		}
		if end != frameEnd {
			return 0, errBadFrame
		}
		f.inside = false
	}
	return 0, io.EOF
}

func cutShort(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}
