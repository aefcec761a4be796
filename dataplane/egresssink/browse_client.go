package egresssink

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"github.com/deltagate/deltagate/api"
	"github.com/deltagate/deltagate/dataplane/deltafile"
	"github.com/deltagate/deltagate/dataplane/disk"
)

// Entry implements Browser.
func (c *Client) Entry(ctx context.Context, path string) (*api.SinkEntry, error) {
	return getJSON[api.SinkEntry](ctx, c, entryPath, url.Values{"path": {path}})
}

// List implements Browser.
func (c *Client) List(ctx context.Context, path, cursor string) (*api.SinkListing, error) {
	return getJSON[api.SinkListing](ctx, c, listingPath, url.Values{"path": {path}, "cursor": {cursor}})
}

// Space implements Browser.
func (c *Client) Space(ctx context.Context) (disk.Space, error) {
	space, err := getJSON[disk.Space](ctx, c, spacePath, nil)
	if err != nil {
		return disk.Space{}, err
	}
	return *space, nil
}

// Content implements Browser.
func (c *Client) Content(ctx context.Context, path string) (*Content, error) {
	file := &remoteFile{ctx: ctx, client: c, query: url.Values{"path": {path}}}
	response, err := c.get(ctx, contentPath, file.query, http.Header{}, http.StatusOK) //nolint:bodyclose // the Content closes it
	if err != nil {
		return nil, err
	}
	file.body, file.tag = response.Body, response.Header.Get("Etag")
	file.SectionReader = io.NewSectionReader(readerAt(file.readAt), 0, response.ContentLength)
	modified, _ := http.ParseTime(response.Header.Get("Last-Modified")) // else it is unknown
	return &Content{ReadSeekCloser: file, Size: response.ContentLength, Modified: modified, ETag: file.tag}, nil
}

func getJSON[T any](ctx context.Context, c *Client, path string, query url.Values) (*T, error) {
	response, err := c.get(ctx, path, query, http.Header{}, http.StatusOK)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	value := new(T)
	if err := json.NewDecoder(io.LimitReader(response.Body, maxReplyBytes)).Decode(value); err != nil {
		return nil, Away(fmt.Errorf("read its reply: %s", err.Error()))
	}
	return value, nil
}

func (c *Client) get(ctx context.Context, path string, query url.Values, header http.Header, want int) (*http.Response, error) {
	response, err := c.call(ctx, http.MethodGet, path+"?"+query.Encode(), header, nil)
	if err != nil {
		return nil, Away(err)
	}
	if response.StatusCode == want {
		return response, nil
	}
	defer response.Body.Close()
	reply := c.transport.BadReply(response)
	if class := deltafile.Refusal(response.Header.Get(refusalHeader)); class == deltafile.NotFound || class == deltafile.Invalid {
		return nil, class.Errorf("%s", reply.Excerpt)
	}
	if reply.Status == http.StatusPreconditionFailed {
		return nil, deltafile.Conflict.Errorf("the file was replaced while it was being read")
	}
	return nil, Away(reply)
}

// remoteFile reads one reply for as long as the reads follow each other.
type remoteFile struct {
	*io.SectionReader
	ctx    context.Context
	client *Client
	query  url.Values
	tag    string
	body   io.ReadCloser
	offset int64 // of body
}

type readerAt func(p []byte, offset int64) (int, error)

func (read readerAt) ReadAt(p []byte, offset int64) (int, error) { return read(p, offset) }

func (f *remoteFile) readAt(p []byte, offset int64) (int, error) {
	if offset != f.offset {
		header := http.Header{"Range": {fmt.Sprintf("bytes=%d-", offset)}, "If-Match": {f.tag}}
		response, err := f.client.get(f.ctx, contentPath, f.query, header, http.StatusPartialContent) //nolint:bodyclose // Close does
		if err != nil {
			return 0, err
		}
		_ = f.body.Close() // it has only been read
		f.body, f.offset = response.Body, offset
	}
	n, err := io.ReadFull(f.body, p)
	if f.offset += int64(n); err != nil {
		err = Away(errors.New(err.Error())) // not wrapped, lest it pass for the end of the file
	}
	return n, err
}

func (f *remoteFile) Close() error { return f.body.Close() }
