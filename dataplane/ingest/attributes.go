package ingest

import (
	"io"

	"github.com/deltagate/deltagate/dataplane/budget"
	"github.com/deltagate/deltagate/dataplane/deltafile"
	"github.com/deltagate/deltagate/dataplane/flowfile"
)

const (
	// attributeWeight is the memory that a byte of attributes takes at worst:
	// a map entry for every eight.
	attributeWeight = budget.EntryWeight / 8
	// readAhead is how much content the parser may take along with attributes.
	readAhead = 32 << 10
)

// meteredStream is a stream of FlowFiles that pays for attributes as they
// arrive, before they are decoded.
type meteredStream struct {
	*flowfile.Reader
	body meteredBody
}

func newMeteredStream(request *Request, version flowfile.Version) *meteredStream {
	s := &meteredStream{body: meteredBody{source: request.Body, memory: request.Memory}}
	s.Reader = flowfile.NewReader(&s.body, version, deltafile.MaxMetadataBytes)
	return s
}

func (s *meteredStream) Next() (flowfile.Header, error) {
	s.body.metering, s.body.bytes = true, 0
	defer func() { s.body.metering = false }()
	return s.Reader.Next()
}

type meteredBody struct {
	source   io.Reader
	memory   *budget.Share
	metering bool
	bytes    int
}

func (b *meteredBody) Read(p []byte) (int, error) {
	n, err := b.source.Read(p)
	if b.metering {
		b.bytes += n
		if err := b.memory.Reuse(attributeWeight * (b.bytes - readAhead)); err != nil {
			return 0, err
		}
	}
	return n, err
}
