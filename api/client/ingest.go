package client

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

const didLength = 36

// Upload is one request to ingress: a file or, if MediaType says so, a stream of FlowFiles.
type Upload struct {
	// Name is empty for FlowFiles that carry their own. One that no header can
	// hold (a control character, a space at either end) travels as the
	// metadata key "filename", and is stored there as well.
	Name       string
	DataSource string
	// MediaType defaults to application/octet-stream.
	MediaType string
	Metadata  map[string]string

	// Content is not closed. If it fails, nothing is stored and Ingest returns its error.
	Content io.Reader
	// Size is the length of Content, or zero if unknown.
	Size int64

	// IdempotencyKey makes a repeat within 24 hours return the first DIDs and store nothing.
	IdempotencyKey string
}

// Ingest stores the upload's files durably, all or none, and returns their DIDs in order.
func (c *Client) Ingest(ctx context.Context, u Upload) ([]string, error) {
	r, err := u.request()
	if err != nil {
		return nil, err
	}
	body, err := c.readAll(ctx, r)
	if err != nil {
		return nil, err
	}
	dids := strings.Split(string(body), ",")
	for _, did := range dids {
		if len(did) != didLength || strings.Trim(did, "0123456789abcdef-") != "" {
			return nil, c.foreign(body)
		}
	}
	return dids, nil
}

func (u Upload) request() (request, error) {
	r := post(files+"/ingress", "application/octet-stream")
	r.stream, r.size = u.Content, cmp.Or(u.Size, -1)
	if !fitsHeader(u.Name) {
		if other, taken := u.Metadata["filename"]; taken && other != u.Name {
			return r, fmt.Errorf("the name %.200q can travel only as the metadata key filename, which has another value", u.Name)
		}
		metadata := map[string]string{"filename": u.Name}
		maps.Copy(metadata, u.Metadata)
		u.Name, u.Metadata = "", metadata
	}
	for name, value := range map[string]string{
		"Filename": u.Name, "DataSource": u.DataSource, "Content-Type": u.MediaType, "Idempotency-Key": u.IdempotencyKey,
	} {
		if !fitsHeader(value) {
			return r, fmt.Errorf("the %s %.200q must be one line of text, with no space around it", name, value)
		}
		if value != "" {
			r.header.Set(name, value)
		}
	}
	if len(u.Metadata) == 0 {
		return r, nil
	}
	metadata, err := asciiJSON(u.Metadata)
	r.header.Set("Metadata", metadata)
	return r, err
}

// fitsHeader reports whether value would come out of a header as it went in.
func fitsHeader(value string) bool {
	return utf8.ValidString(value) && strings.TrimSpace(value) == value && !strings.ContainsFunc(value, unicode.IsControl)
}

// asciiJSON encodes pairs so that no proxy finds a byte to refuse or recode.
func asciiJSON(pairs map[string]string) (string, error) {
	for key, value := range pairs {
		if !utf8.ValidString(key) || !utf8.ValidString(value) {
			return "", errors.New("names and metadata must be valid UTF-8")
		}
	}
	var plain, ascii strings.Builder
	encoder := json.NewEncoder(&plain)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(pairs)
	for _, r := range strings.TrimSpace(plain.String()) {
		if r <= '~' {
			ascii.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&ascii, `\u%04x`, unit)
		}
	}
	return ascii.String(), err
}
