package datasink

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/deltagate/deltagate/bundle"
	"github.com/deltagate/deltagate/dataplane/delivery"
	"github.com/deltagate/deltagate/dataplane/httpserve"
	"github.com/deltagate/deltagate/dataplane/outbound"
)

const (
	// usualHeader is what servers take unless told otherwise; maxHeader is what deltagate does.
	usualHeader = 7 << 10
	maxHeader   = httpserve.MaxHeaderBytes - 32<<10
	// maxDrained is the longest reply that is read to keep its connection.
	maxDrained = 256 << 10
)

var errAnsweredEarly = errors.New("the server answered with success before it had taken all of the content")

// message is a request, but for its address.
type message struct {
	header http.Header
	// metadataBytes is the length of the header that carries metadata.
	metadataBytes int
	// The body is data, or size bytes of stream.
	data   []byte
	stream io.Reader
	size   int64
}

type httpSink struct {
	transport   *outbound.Transport
	url, method string
	compose     func([]delivery.File) message
}

func openHTTP(spec bundle.HTTPSink) (delivery.Destination, error) {
	s := &httpSink{method: cmp.Or(spec.Method, http.MethodPost)}
	switch spec.Format {
	case bundle.FormatRaw, "":
		s.compose = raw
	case bundle.FormatFlowFile:
		s.compose = flowFiles
	case bundle.FormatDeltaFi:
		s.compose = deltaFi(spec.DataSource)
	default:
		return nil, fmt.Errorf("the format %.40q is not raw, flowfile or deltafi", spec.Format)
	}
	var err error
	if s.transport, err = outbound.NewTransport(spec.Endpoint); err != nil {
		return nil, err
	}
	s.url = s.transport.URL().String()
	return s, nil
}

func (s *httpSink) Close() { s.transport.Close() }

func (s *httpSink) Send(ctx context.Context, files []delivery.File) ([]error, error) {
	m := s.compose(files)
	if m.metadataBytes > maxHeader {
		return nil, delivery.Unsendable.Mark(withHeaderHint(errors.New("the metadata is too large for a header"), m))
	}
	err := blame(s.exchange(ctx, m))
	if err != nil && m.metadataBytes > usualHeader {
		err = withHeaderHint(err, m)
	}
	return nil, err
}

func withHeaderHint(err error, m message) error {
	return fmt.Errorf("%w\nthe metadata takes %d bytes as a header, and many servers take 8 KiB; the format flowfile has no such limit", err, m.metadataBytes)
}

func (s *httpSink) exchange(ctx context.Context, m message) error {
	lent := &loan{source: m.stream}
	defer lent.end()
	var body io.Reader = lent
	if m.stream == nil {
		body = bytes.NewReader(m.data)
	}
	request, err := http.NewRequestWithContext(ctx, s.method, s.url, body)
	if err != nil {
		return err
	}
	request.Header, request.ContentLength = m.header, m.size
	request.Header["User-Agent"] = []string{"deltagate"}
	response, err := s.transport.RoundTrip(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return s.transport.BadReply(response)
	}
	_, _ = io.CopyN(io.Discard, response.Body, maxDrained) // the status is the answer
	if m.stream != nil && lent.end() < m.size {
		return delivery.Failed.Mark(errAnsweredEarly)
	}
	return nil
}
