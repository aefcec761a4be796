package ingest

import (
	"io"

	"github.com/dustin/go-humanize"

	"github.com/deltagate/deltagate/dataplane/deltafile"
)

func tooLarge(src *source) error {
	return deltafile.TooLarge.Errorf("the file is larger than the maxFileSize of data source %q, %s (%d bytes)",
		src.Name, humanize.IBytes(uint64(src.MaxFileSize)), src.MaxFileSize)
}

// cappedReader enforces maxFileSize on a body whose size was not announced.
type cappedReader struct {
	body   io.Reader
	source *source
	read   int64
}

func (c *cappedReader) Read(p []byte) (int, error) {
	n, err := c.body.Read(p)
	if c.read += int64(n); c.read > c.source.MaxFileSize {
		return 0, tooLarge(c.source)
	}
	return n, err
}
