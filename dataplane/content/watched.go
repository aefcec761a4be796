package content

import "io"

// SectionReader is content of a known size. It has no ReadAt, by which a read would go unwatched.
type SectionReader interface {
	io.ReadSeeker
	Size() int64
}

// Watched is content that remembers a failure to read it, for handing to code
// that drops that error or mixes it up with its own.
type Watched struct {
	SectionReader
	Err error
}

func (w *Watched) Read(p []byte) (int, error) {
	n, err := w.SectionReader.Read(p)
	if err != nil && err != io.EOF {
		w.Err = err
	}
	return n, err
}
