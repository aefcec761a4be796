package client

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"net/http"
	"net/url"

	"github.com/deltagate/deltagate/api"
)

// Get returns a file's record.
func (c *Client) Get(ctx context.Context, did string) (*api.DeltaFile, error) {
	return readJSON[api.DeltaFile](ctx, c, get(files+"/"+url.PathEscape(did)))
}

// History returns a file's record in DeltaFi's form, with its flows.
func (c *Client) History(ctx context.Context, did string) ([]byte, error) {
	return c.readAll(ctx, get(files+"/"+url.PathEscape(did)+"/history"))
}

// Search returns one page of files.
func (c *Client) Search(ctx context.Context, search api.SearchRequest) (*api.SearchResult, error) {
	r, err := postJSON(files+"/search", search)
	if err != nil {
		return nil, err
	}
	return readJSON[api.SearchResult](ctx, c, r)
}

// Files yields every match, newest first, and fetches pages of search.Limit as
// they are needed. An error is the last thing it yields.
func (c *Client) Files(ctx context.Context, search api.SearchRequest) iter.Seq2[*api.DeltaFile, error] {
	return func(yield func(*api.DeltaFile, error) bool) {
		for next := search; ; {
			page, err := c.Search(ctx, next)
			if err != nil {
				yield(nil, err)
				return
			}
			for i := range page.DeltaFiles {
				if !yield(&page.DeltaFiles[i], nil) {
					return
				}
			}
			if next.Cursor = page.Cursor; next.Cursor == "" {
				return
			}
		}
	}
}

// Annotate adds annotations to a file. Without overwrite, a key that has another
// value keeps it, the others are added, and the error has the status 409.
func (c *Client) Annotate(ctx context.Context, did string, annotations map[string]string, overwrite bool) error {
	r := post(files+"/annotate/"+url.PathEscape(did), "application/x-www-form-urlencoded")
	if overwrite {
		r.path += "/allowOverwrites"
	}
	form := url.Values{}
	for key, value := range annotations {
		form.Set(key, value)
	}
	r.body = []byte(form.Encode())
	body, err := c.readAll(ctx, r)
	if err == nil && string(body) != "Success" {
		return c.foreign(body)
	}
	return err
}

// Content is a download. Reading it fails if it is cut off.
type Content struct {
	io.ReadCloser
	MediaType string
	// Size is the length of this download, or negative if unknown.
	Size int64
}

// Content opens the bytes that which names: with only a DID, those that the file
// came in with. byteRange is empty, or as in HTTP: "0-99", "100-" or "-100".
func (c *Client) Content(ctx context.Context, which api.ContentRequest, byteRange string) (*Content, error) {
	query, err := json.Marshal(which)
	if err != nil {
		return nil, err
	}
	return c.download(ctx, get("/content?content="+url.QueryEscape(base64.StdEncoding.EncodeToString(query))), byteRange)
}

func (c *Client) download(ctx context.Context, r request, byteRange string) (*Content, error) {
	if byteRange != "" {
		r.header.Set("Range", "bytes="+byteRange)
	}
	answer, err := c.do(ctx, r)
	if err != nil {
		return nil, err
	}
	if byteRange != "" && answer.StatusCode != http.StatusPartialContent && answer.ContentLength != 0 {
		return nil, errors.Join(errors.New("the server, or a proxy before it, ignored the range"), answer.Close())
	}
	return &Content{ReadCloser: answer, MediaType: answer.Header.Get("Content-Type"), Size: answer.ContentLength}, nil
}
