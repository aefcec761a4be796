package rest

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"os"
	"strings"

	"github.com/go-chi/chi/v5"
	"github.com/google/uuid"
	"github.com/klauspost/compress/gzip"

	"github.com/deltagate/deltagate/dataplane/budget"
	"github.com/deltagate/deltagate/dataplane/deltafile"
	"github.com/deltagate/deltagate/dataplane/httpserve"
)

const (
	maxJSONBytes = 1 << 20
	gzipWeight   = 64 << 10
)

// body returns the request's content, decompressed, and its size if known.
// Its errors are classified as the sender's.
func (c *call) body() (io.Reader, int64, error) {
	r := c.request
	body := &senderBody{source: r.Body}
	switch encoding := strings.ToLower(r.Header.Get("Content-Encoding")); encoding {
	case "gzip", "x-gzip":
	case "", "identity":
		if !strings.EqualFold(r.Header.Get("Flowfile-Gzipped"), "true") {
			return body, r.ContentLength, nil
		}
	default:
		// Stored as it came, it would pass for the content.
		return nil, 0, deltafile.Unsupported.Errorf("the Content-Encoding %.40q is not supported; use gzip or none", encoding)
	}
	if err := c.memory.Grow(gzipWeight); err != nil {
		return nil, 0, err
	}
	inflated, err := gzip.NewReader(body)
	if err != nil {
		return nil, 0, blameSender(err, true)
	}
	return &senderBody{source: inflated, compressed: true}, -1, nil
}

type senderBody struct {
	source     io.Reader
	compressed bool
}

func (b *senderBody) Read(p []byte) (int, error) {
	n, err := b.source.Read(p)
	if err != nil && err != io.EOF {
		err = blameSender(err, b.compressed)
	}
	return n, err
}

// blameSender keeps only the text of err, so that no reader further up takes it for its own end of input.
func blameSender(err error, compressed bool) error {
	switch _, classified := deltafile.RefusalOf(err); {
	case classified:
		return err
	case compressed:
		return deltafile.Invalid.Errorf("the body is marked as gzip but is not valid gzip: %s", err.Error())
	case errors.Is(err, os.ErrDeadlineExceeded):
		return deltafile.Invalid.Errorf("the upload stalled, and was cut off before its end")
	}
	return deltafile.Invalid.Errorf("the upload was cut off before its end: %s", err.Error())
}

// smallBody reads a JSON or form body.
func (c *call) smallBody() ([]byte, error) {
	body, _, err := c.body()
	if err != nil {
		return nil, err
	}
	var data []byte
	for buffer := make([]byte, 4<<10); err == nil; {
		var n int
		n, err = body.Read(buffer)
		if data = append(data, buffer[:n]...); len(data) > maxJSONBytes {
			return nil, deltafile.TooLarge.Errorf("the request's body is larger than the limit of 1 MiB")
		}
		if err := c.memory.Grow(2 * n); err != nil {
			return nil, err
		}
	}
	if err != io.EOF {
		return nil, err
	}
	return typed(data), nil
}

// typed returns a request as its author saw it, in whichever way it was saved.
func typed(data []byte) []byte {
	return bytes.TrimSpace([]byte(httpserve.Text(strings.TrimPrefix(string(data), "\ufeff"))))
}

// readJSON reads a request in which an unknown key is a mistake. No body is as good as {}.
func readJSON[T any](c *call) (request T, err error) {
	data, err := c.smallBody()
	if err != nil || len(data) == 0 {
		return request, err
	}
	_, entries := budget.CountJSON(data)
	if err := c.memory.Grow(entries * budget.EntryWeight); err != nil {
		return request, err
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&request); err != nil {
		return request, invalidJSON(err)
	}
	if decoder.InputOffset() != int64(len(data)) {
		return request, deltafile.Invalid.Errorf("cannot read the request: text follows its JSON object")
	}
	return request, nil
}

func invalidJSON(err error) error {
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		if wrong.Field == "" {
			return deltafile.Invalid.Errorf("cannot read the request: it must be a JSON object")
		}
		return deltafile.Invalid.Errorf("cannot read the request: %.200s cannot be a JSON %.40s", wrong.Field, wrong.Value)
	}
	return deltafile.Invalid.Errorf("cannot read the request's JSON: %.400s", strings.TrimPrefix(err.Error(), "json: "))
}

func parseID(what, text string) (uuid.UUID, error) {
	id, err := uuid.Parse(strings.TrimSpace(text))
	if err != nil {
		return id, deltafile.Invalid.Errorf("the %s %.60q is not a UUID", what, text)
	}
	return id, nil
}

// file returns the file with this DID, if the caller may know of it.
func (a *API) file(c *call, text string) (*deltafile.DeltaFile, error) {
	did, err := parseID("did", text)
	if err != nil {
		return nil, err
	}
	c.note(slog.String("did", did.String()))
	return a.Store.Catalog.Get(c.request.Context(), did, c.caller.Scope)
}

func (a *API) fileInPath(c *call) (*deltafile.DeltaFile, error) {
	return a.file(c, chi.URLParam(c.request, "did"))
}
