package client

import (
	"context"
	"net/url"

	"github.com/deltagate/deltagate/api"
)

func sinkPath(sink, path string) string {
	return "/egress-sinks/" + url.PathEscape(sink) + "/files/" + (&url.URL{Path: path}).EscapedPath()
}

// SinkEntry describes the file or directory at path in an EgressSink; "" is its root.
func (c *Client) SinkEntry(ctx context.Context, sink, path string) (*api.SinkEntry, error) {
	return readJSON[api.SinkEntry](ctx, c, get(sinkPath(sink, path)+"?view=entry"))
}

// SinkListing returns a page of the directory at path. cursor is empty, or that of the page before.
func (c *Client) SinkListing(ctx context.Context, sink, path, cursor string) (*api.SinkListing, error) {
	return readJSON[api.SinkListing](ctx, c, get(sinkPath(sink, path)+"?view=listing&cursor="+url.QueryEscape(cursor)))
}

// SinkContent opens the file at path. byteRange is as for Content.
func (c *Client) SinkContent(ctx context.Context, sink, path, byteRange string) (*Content, error) {
	return c.download(ctx, get(sinkPath(sink, path)+"?view=content"), byteRange)
}
