package egresssink

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/deltagate/deltagate/bundle"
	"github.com/deltagate/deltagate/dataplane/disk"
	"github.com/deltagate/deltagate/dataplane/httpserve"
	"github.com/deltagate/deltagate/dataplane/outbound"
)

const maxReplyBytes = 32 << 20

// Client delivers to, and reads, a sink in another process. It is safe for concurrent use.
type Client struct {
	url       string
	transport *outbound.Transport
	// broken is why there is no transport. Each call fails with it.
	broken error
}

// NewClient returns a client of the private API at url, such as http://sink:8082.
func NewClient(url, token string) *Client { return newClient(url, token, httpserve.StallTimeout) }

func newClient(url, token string, timeout time.Duration) *Client {
	c := &Client{url: strings.TrimRight(url, "/")}
	c.transport, c.broken = outbound.NewTransport(bundle.Endpoint{
		URL: url, Timeout: timeout, Headers: map[string]string{"Authorization": "Bearer " + strings.TrimSpace(token)},
	})
	return c
}

// Close releases the client's connections.
func (c *Client) Close() {
	if c.broken == nil {
		c.transport.Close()
	}
}

func (c *Client) call(ctx context.Context, method, path string, header http.Header, body io.Reader) (*http.Response, error) {
	if c.broken != nil {
		return nil, c.broken
	}
	request, err := http.NewRequestWithContext(ctx, method, c.url+path, body)
	if err != nil {
		return nil, err
	}
	request.Header = header
	return c.transport.RoundTrip(request)
}

// Deliver has the contract of Sink.Deliver.
func (c *Client) Deliver(ctx context.Context, files []File) (results []error, err error) {
	results = make([]error, len(files))
	sent := make([]int, 0, len(files))
	for i := range files {
		if results[i] = files[i].check(); results[i] == nil {
			sent = append(sent, i)
		}
	}
	answer, err := c.exchange(ctx, files, sent)
	if err != nil {
		return nil, err
	}
	for _, failed := range answer.Failed {
		if failed.Index < 0 || failed.Index >= len(sent) {
			return nil, fmt.Errorf("the sink reported on file %d of %d", failed.Index, len(sent))
		}
		results[sent[failed.Index]] = failed
	}
	return results, nil
}

// exchange reads the contents on the caller's goroutine, since a transport may
// go on reading a request's body after it has returned.
func (c *Client) exchange(ctx context.Context, files []File, sent []int) (reply, error) {
	caller := ctx
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)

	body, pipe := io.Pipe()
	// A cancelled transport waits for its read of the body.
	context.AfterFunc(ctx, func() { _ = body.Close() })
	var answer reply
	answered := make(chan error, 1)
	go func() {
		err := c.post(ctx, body, len(sent), &answer)
		_ = body.Close() // ends the writing below; it cannot fail
		answered <- err
	}()

	w := bufio.NewWriterSize(pipe, wireBuffer)
	var err error
	for _, i := range sent {
		if err = writeFrame(caller, w, files[i]); err != nil {
			break
		}
	}
	if err == nil {
		err = w.Flush()
	}
	pipe.CloseWithError(err)
	var content *contentError
	if errors.As(err, &content) {
		cancel(err)
		<-answered
		return reply{}, err
	}
	// The reply says more than the broken pipe that an early one causes.
	if failed := <-answered; failed != nil {
		err = failed
	}
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return answer, err
}

func (c *Client) post(ctx context.Context, body io.Reader, count int, answer *reply) error {
	response, err := c.call(ctx, http.MethodPost, deliverPath, http.Header{countHeader: {strconv.Itoa(count)}}, body)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return c.refusal(response)
	}
	text, err := io.ReadAll(io.LimitReader(response.Body, maxReplyBytes))
	if err != nil {
		return fmt.Errorf("read the sink's reply: %w", err)
	}
	if json.Unmarshal(text, answer) != nil || answer.Files != count {
		return fmt.Errorf("%s answered 200, but not as a sink's private API does", c.transport.URL().Host)
	}
	return nil
}

func (c *Client) refusal(response *http.Response) error {
	err := c.transport.BadReply(response)
	if response.StatusCode == http.StatusInsufficientStorage {
		return fmt.Errorf("%w: %w", disk.ErrFull, err)
	}
	return err
}
