package client

import (
	"context"
	"net/url"

	"github.com/deltagate/deltagate/api"
)

// Status tells how files are flowing. history is empty, or one of api.Histories.
func (c *Client) Status(ctx context.Context, history string) (*api.Status, error) {
	return readJSON[api.Status](ctx, c, get("/status?history="+url.QueryEscape(history)))
}

// Pull has a data source fetch as soon as no other run of it is under way. It does not wait for the run.
func (c *Client) Pull(ctx context.Context, dataSource string) error {
	_, err := c.readAll(ctx, post("/data-sources/"+url.PathEscape(dataSource)+"/pull", "application/json"))
	return err
}
