package send

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/deltagate/deltagate/api"
	"github.com/deltagate/deltagate/api/client"
)

// ErrUnconfirmed is part of the failure of a file whose request got no answer.
var ErrUnconfirmed = errors.New("it may have been stored all the same")

const (
	maxBackoff = 30 * time.Second
	// maxRetryAfter keeps all retries within the life of an idempotency key.
	maxRetryAfter = 5 * time.Minute
)

// deliver sends p and reports each of its files.
func (r *run) deliver(ctx context.Context, p *pack) {
	if r.stopped.Err() != nil {
		return
	}
	dids, err := r.retry(ctx, p)
	// A request is all or nothing, so halving finds the files at fault. It also
	// gets under a proxy's limit on bodies.
	if len(p.files) > 1 && unacceptable(err) {
		first, second := p.halves()
		r.deliver(ctx, first)
		r.deliver(ctx, second)
		return
	}
	if err != nil && r.hopeless(p, err) {
		r.stop(err)
	}
	if p.large == nil {
		for _, file := range p.files {
			r.observer.Advance(file.Size)
		}
	}
	r.finish(p.files, dids, err)
}

// unacceptable reports whether the server refused a request for what it holds.
func unacceptable(err error) bool {
	status := client.Status(err)
	return status == http.StatusBadRequest || status == http.StatusRequestEntityTooLarge && !client.Temporary(err)
}

// hopeless reports whether err would befall the remaining files too.
func (r *run) hopeless(p *pack, err error) bool {
	switch client.Status(err) {
	case http.StatusRequestEntityTooLarge:
		// A disk with no room for a large file may have some for the others.
		return client.Temporary(err) && p.large == nil
	case http.StatusBadRequest:
		// An unknown data source, say, is told apart from a bad file only by recurring.
		r.mu.Lock()
		defer r.mu.Unlock()
		recurs := !r.storedAny && r.lastRefusal == err.Error()
		r.lastRefusal = err.Error()
		return recurs
	}
	_, unreadable := errors.AsType[*fs.PathError](err)
	return !unreadable && !errors.Is(err, ErrChanged)
}

// retry makes the attempts at one request, all under one key.
func (r *run) retry(ctx context.Context, p *pack) ([]string, error) {
	if p.large == nil {
		ctx = context.WithoutCancel(ctx) // it is over in a moment, and then its outcome is known
	}
	key, unconfirmed := rand.Text(), false
	waits := backoff.ExponentialBackOff{InitialInterval: r.Backoff, RandomizationFactor: 0.25, Multiplier: 2, MaxInterval: maxBackoff}
	for attempt := 0; ; attempt++ {
		dids, err := r.attempt(ctx, p, key)
		if err == nil {
			return dids, nil
		}
		unconfirmed = unconfirmed || mayHaveArrived(err) || ctx.Err() != nil
		wait := waits.NextBackOff()
		if refused, ok := errors.AsType[*client.Error](err); ok && refused.RetryAfter > 0 {
			wait = min(refused.RetryAfter, maxRetryAfter)
		}
		if attempt < r.Retries && client.Temporary(err) && r.pause(err, wait) {
			continue
		}
		// What is unacceptable now was so at the earlier attempts too.
		if unconfirmed && !unacceptable(err) {
			err = fmt.Errorf("%w; %w", err, ErrUnconfirmed)
		}
		return nil, err
	}
}

func (r *run) attempt(ctx context.Context, p *pack, key string) ([]string, error) {
	sent := &tally{observer: r.observer}
	content, size := p.body(sent)
	dids, err := r.client.Ingest(ctx, client.Upload{
		DataSource: r.DataSource, MediaType: api.PackMediaType, Metadata: r.Metadata,
		Content: content, Size: size, IdempotencyKey: key,
	})
	if err == nil && len(dids) != len(p.files) {
		err = fmt.Errorf("the server returned %d DIDs for %d files", len(dids), len(p.files))
	}
	if refused, ok := errors.AsType[*client.Error](err); ok {
		// The user sent files, and knows nothing of how they were framed.
		refused.Message = strings.TrimPrefix(refused.Message, "FlowFile 1: ")
	}
	if err != nil {
		r.observer.Advance(-sent.bytes.Load())
	}
	return dids, err
}

func mayHaveArrived(err error) bool {
	if broken, ok := errors.AsType[*client.ConnectionError](err); ok {
		op, _ := errors.AsType[*net.OpError](err)
		return !broken.Handshake() && (op == nil || op.Op != "dial")
	}
	status := client.Status(err)
	return status >= 500 && status != http.StatusServiceUnavailable
}

// pause reports whether the run goes on after the wait.
func (r *run) pause(cause error, wait time.Duration) bool {
	if r.stopped.Err() != nil {
		return false
	}
	r.mu.Lock()
	r.observer.Retrying(cause, wait)
	r.mu.Unlock()
	select {
	case <-time.After(wait):
		return true
	case <-r.stopped.Done():
		return false
	}
}

// tally remembers how far one attempt has advanced the observer.
type tally struct {
	observer Observer
	bytes    atomic.Int64
}

func (t *tally) Write(p []byte) (int, error) {
	t.bytes.Add(int64(len(p)))
	t.observer.Advance(int64(len(p)))
	return len(p), nil
}
