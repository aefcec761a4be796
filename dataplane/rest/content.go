package rest

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/go-chi/chi/v5"

	"github.com/deltagate/deltagate/api"
	"github.com/deltagate/deltagate/dataplane/content"
	"github.com/deltagate/deltagate/dataplane/deltafile"
	"github.com/deltagate/deltagate/dataplane/record"
)

// downloadWeight is the memory that verifying and copying a download takes.
const downloadWeight = 128 << 10

func (a *API) fileContent(c *call) error {
	return a.content(c, &api.ContentRequest{DID: chi.URLParam(c.request, "did")})
}

func (a *API) contentByQuery(c *call) error {
	// A "+" that nobody escaped arrives as a space.
	encoded := strings.TrimRight(strings.ReplaceAll(c.request.URL.Query().Get("content"), " ", "+"), "=\r\n")
	data, err := base64.RawStdEncoding.DecodeString(encoded)
	if err != nil || encoded == "" {
		return deltafile.Invalid.Errorf("the parameter content must hold the request's JSON in standard base64")
	}
	return a.contentByJSON(c, typed(data))
}

func (a *API) contentByBody(c *call) error {
	data, err := c.smallBody()
	if err != nil {
		return err
	}
	return a.contentByJSON(c, data)
}

// contentByJSON lets unknown keys pass: DeltaFi's clients send whole content objects.
func (a *API) contentByJSON(c *call, data []byte) error {
	request := &api.ContentRequest{}
	if err := json.Unmarshal(data, request); err != nil {
		return invalidJSON(err)
	}
	return a.content(c, request)
}

func (a *API) content(c *call, request *api.ContentRequest) error {
	stored, err := a.file(c, request.DID)
	if err != nil {
		return err
	}
	file, err := record.Load(c.request.Context(), a.Store.Catalog, stored, &c.memory)
	if err != nil {
		return err
	}
	picked, err := pick(file, request)
	if err != nil {
		return err
	}
	reader := a.Store.NewReader(c.request.Context())
	defer reader.Close()
	bytes, err := file.Open(reader, picked.Segments)
	if err == nil && request.Segment == nil {
		bytes, err = narrow(bytes, request.Offset, request.Size)
	}
	if err == nil {
		// Only now is the size known to be true: nothing checks those of a record without content.
		err = c.memory.Grow(int(min(bytes.Size(), downloadWeight)))
	}
	if err != nil {
		return err
	}

	c.attach(picked.Name, cmp.Or(picked.MediaType, deltafile.OctetStream))
	c.Header().Set("Content-Transfer-Encoding", "binary")
	return c.serve(bytes)
}

// serve sends bytes, or the one range of them that was asked for.
func (c *call) serve(bytes content.SectionReader) error {
	// Several ranges would be read by another goroutine, after the reply has begun.
	if strings.Contains(c.request.Header.Get("Range"), ",") {
		c.request.Header.Del("Range")
	}
	source := &content.Watched{SectionReader: bytes} // ServeContent drops a failed read
	http.ServeContent(c, c.request, "", time.Time{}, source)
	return source.Err
}

func pick(file *record.File, request *api.ContentRequest) (*record.Content, error) {
	if request.Segment == nil {
		return file.ContentAt(request.FlowNumber, request.ActionIndex, request.ContentIndex)
	}
	id, err := parseID("segment's uuid", request.Segment.UUID)
	segment := record.Segment{UUID: id, Offset: request.Segment.Offset, Size: request.Segment.Size}
	if err == nil && (segment.Offset < 0 || segment.Size < 0) {
		err = deltafile.Invalid.Errorf("the segment's offset and size must not be negative")
	}
	return &record.Content{Name: request.Name, MediaType: request.MediaType, Segments: []record.Segment{segment}}, err
}

func narrow(bytes *io.SectionReader, offset int64, size *int64) (*io.SectionReader, error) {
	wanted := record.Segment{Offset: offset, Size: bytes.Size() - offset}
	if size != nil {
		wanted.Size = *size
	}
	if !wanted.Within(bytes.Size()) {
		return nil, deltafile.Invalid.Errorf("the offset and size lie outside the content, which has %d bytes", bytes.Size())
	}
	return io.NewSectionReader(bytes, wanted.Offset, wanted.Size), nil
}
