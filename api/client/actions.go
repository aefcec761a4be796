package client

import (
	"bytes"
	"context"

	"github.com/deltagate/deltagate/api"
)

// Action is something that is done to all files that match a filter.
type Action string

const (
	// Resume tries failed and waiting deliveries again now.
	Resume Action = "resume"
	// Cancel ends failed and waiting deliveries for good.
	Cancel Action = "cancel"
	// Acknowledge marks errors as dealt with.
	Acknowledge Action = "acknowledge"
	// Replay stores each file again under a new DID, and routes it afresh.
	Replay Action = "replay"
	// Delete removes records and their content, delivered or not.
	Delete Action = "delete"
)

// Act carries out an action. If it fails, some files may have been changed; all but Replay are safe to repeat.
func (c *Client) Act(ctx context.Context, action Action, request api.ActionRequest) (*api.ActionResult, error) {
	r, err := postJSON(files+"/"+string(action), request)
	if err != nil {
		return nil, err
	}
	// The server is silent until it has been through every file.
	r.body, r.stream, r.size, r.patient = nil, bytes.NewReader(r.body), int64(len(r.body)), true
	return readJSON[api.ActionResult](ctx, c, r)
}
