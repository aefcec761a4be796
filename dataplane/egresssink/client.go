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

	"github.com/deltagate/deltagate/dataplane/disk"
	"github.com/deltagate/deltagate/dataplane/httpserve"
)

const (
	maxReplyBytes  = 32 << 20
	maxReasonBytes = 1 << 10
)

var errStalled = errors.New("the sink stalled")

// Client delivers to a sink in another process. It is safe for concurrent use.
type Client struct {
	url, token string
	// A bare transport follows no redirect, and this one knows no proxy.
	transport *http.Transport
	stall     time.Duration
}

// NewClient returns a client of the private API at url, such as http://sink:8082.
func NewClient(url, token string) *Client {
	return &Client{
		url:       strings.TrimRight(url, "/") + deliverPath,
		token:     strings.TrimSpace(token),
		transport: &http.Transport{MaxIdleConnsPerHost: apiCalls, IdleConnTimeout: 90 * time.Second, DisableCompression: true},
		stall:     httpserve.StallTimeout,
	}
}

// Close releases the client's connections.
func (c *Client) Close() { c.transport.CloseIdleConnections() }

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
	watchdog := time.AfterFunc(c.stall, func() { cancel(fmt.Errorf("%w for %v", errStalled, c.stall)) })
	defer watchdog.Stop()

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

	w := bufio.NewWriterSize(&watchedWriter{pipe, watchdog, c.stall}, wireBuffer)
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
	watchdog.Reset(c.stall)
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
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.url, body)
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+c.token)
	request.Header.Set(countHeader, strconv.Itoa(count))
	response, err := c.transport.RoundTrip(request)
	if err != nil {
		return fmt.Errorf("reach the sink at %s: %w", request.URL.Host, err)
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
		return fmt.Errorf("%s answered 200, but not as a sink's private API does", request.URL.Host)
	}
	return nil
}

func (c *Client) refusal(response *http.Response) error {
	text, _ := io.ReadAll(io.LimitReader(response.Body, int64(maxReasonBytes+len(c.token)))) // the status is enough
	reason := strings.TrimSpace(string(text))
	if c.token != "" {
		// A proxy's error page may quote the request.
		reason = strings.ReplaceAll(reason, c.token, "[token]")
	}
	err := fmt.Errorf("the sink answered %d %s: %.300q", response.StatusCode, http.StatusText(response.StatusCode), reason)
	if response.StatusCode == http.StatusInsufficientStorage {
		return fmt.Errorf("%w: %w", disk.ErrFull, err)
	}
	return err
}

// watchedWriter runs the watchdog only while the sink is the one being waited for.
type watchedWriter struct {
	pipe     io.Writer
	watchdog *time.Timer
	stall    time.Duration
}

func (w *watchedWriter) Write(p []byte) (written int, err error) {
	defer w.watchdog.Stop()
	for written < len(p) && err == nil {
		w.watchdog.Reset(w.stall)
		var n int
		n, err = w.pipe.Write(p[written:min(len(p), written+wireBuffer)])
		written += n
	}
	return written, err
}
