// Package send sends files, directories and streams to ingress: in parallel,
// small ones packed together, and with retries that make no duplicates.
package send

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"sync"
	"time"

	"github.com/deltagate/deltagate/api/client"
	"github.com/deltagate/deltagate/dataplane/deltafile"
	"github.com/deltagate/deltagate/dataplane/httpserve"
)

// Options say how to send.
type Options struct {
	DataSource string
	// Name and MediaType replace what a file's path suggests.
	Name, MediaType string
	Metadata        map[string]string
	FollowLinks     bool
	// Parallel is the number of requests in flight, at least 1.
	Parallel int
	// Retries is how often a request is repeated. The first wait is about
	// Backoff, and each is twice the last, unless the server names its own.
	Retries int
	Backoff time.Duration
}

// Result is what became of one path: it has a DID, or Err, or was Skipped for a reason.
type Result struct {
	Path, Name, MediaType string
	Size                  int64

	DID     string
	Skipped string
	Err     error
}

// Observer follows a run. Only Advance is called concurrently.
type Observer interface {
	// Finished gets each path once. An error stops the run.
	Finished([]Result) error
	Retrying(cause error, wait time.Duration)
	// Advance counts content that is sent. It is negative before a retry.
	Advance(bytes int64)
}

type run struct {
	Options
	client   *client.Client
	observer Observer
	// stop ends the reading of files, and all retries. Requests in flight go
	// on, or nobody would learn the DIDs of what they store.
	stop    context.CancelCauseFunc
	stopped context.Context

	mu          sync.Mutex
	storedAny   bool
	lastRefusal string
}

// Send sends every file under paths. One that fails holds up no other. The
// error is what ended the run early, such as a server that is gone; then paths
// that the observer has not heard of were not sent.
func Send(ctx context.Context, c *client.Client, paths []string, options Options, observer Observer) error {
	r := &run{Options: options, client: c, observer: observer}
	r.stopped, r.stop = context.WithCancelCause(ctx)
	defer r.stop(nil)

	packs := make(chan *pack)
	var senders sync.WaitGroup
	for range options.Parallel {
		senders.Go(func() {
			for p := range packs {
				r.deliver(ctx, p)
				p.close()
			}
		})
	}
	r.read(paths, packs)
	close(packs)
	senders.Wait()
	return context.Cause(r.stopped)
}

func (r *run) read(paths []string, packs chan<- *pack) {
	filling, metadataBytes := &pack{}, deltafile.TextBytes(r.Metadata)
	walker{r.stopped, r.FollowLinks, func(e entry) {
		// A name that is not UTF-8 is read as the server would read it in a header.
		file := Result{Path: e.path, Name: httpserve.Text(cmp.Or(r.Name, e.name)), Skipped: e.skipped}
		err := cmp.Or(e.err, deltafile.CheckName("name", file.Name))
		var content *source
		if err == nil && e.skipped == "" {
			content, err = open(r.stopped, e)
		}
		if content != nil && err == nil {
			file.Size, file.MediaType = content.size, cmp.Or(r.MediaType, mediaTypeOf(file.Name))
			if content.size > smallFile {
				packs <- lonePack(file, content)
				return
			}
			err = filling.add(file, content)
			content.close()
		}
		if err != nil || e.skipped != "" {
			r.finish([]Result{file}, nil, err)
		}
		if filling.full(metadataBytes) {
			packs <- filling
			filling = &pack{}
		}
	}}.walk(paths)
	if len(filling.files) > 0 {
		packs <- filling
	}
}

// finish reports files, which have either dids or err.
func (r *run) finish(files []Result, dids []string, err error) {
	if cause, ok := errors.AsType[*fs.PathError](err); ok && cause.Path == files[0].Path {
		err = cause.Err
	}
	for i := range files {
		if files[i].Err = err; dids != nil {
			files[i].DID = dids[i]
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.storedAny = r.storedAny || dids != nil
	if err := r.observer.Finished(files); err != nil {
		r.stop(err)
	}
}
