package delivery

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/deltagate/deltagate/dataplane/catalog"
	"github.com/deltagate/deltagate/dataplane/content"
	"github.com/deltagate/deltagate/dataplane/deltafile"
	"github.com/deltagate/deltagate/dataplane/egresssink"
)

// batch is the tasks of one attempt, and how it went.
type batch struct {
	tasks []*deltafile.Task
	light bool
	// trouble is a failure that is no single file's fault.
	trouble error
	// reached is set when the sink answered for each file.
	reached bool
}

// attempt sends a batch and records the outcome. Fresh files come from the page
// cache and a backlog from disk, both with one read per pack.
func (c *courier) attempt(ctx context.Context, b *batch) {
	reader := c.store.NewReader(ctx)
	defer reader.Close()
	files, sources := make([]egresssink.File, len(b.tasks)), make([]content.Watched, len(b.tasks))
	for i, task := range b.tasks {
		sources[i].SectionReader = reader.Section(task.File.Content)
		files[i] = egresssink.File{
			Flow: task.Delivery.Flow, Name: task.File.Name, Metadata: standardMetadata(task).JSON(),
			Accepted: task.File.Seq.Time(), Size: task.File.Content.Size, Content: &sources[i],
		}
	}

	stopRenewing := c.keepLeased(ctx, b.tasks)
	results, err := c.destination.Deliver(ctx, files)
	stopRenewing()

	// Whatever is left untouched is still due, and goes again at once.
	now, attempted := time.Now(), b.tasks
	switch unread := slices.IndexFunc(sources, func(s content.Watched) bool { return s.Err != nil }); {
	case err == nil:
		b.reached = true
		for i, task := range b.tasks {
			conclude(&task.Delivery, results[i], now)
		}
	case ctx.Err() != nil:
		attempted = nil
	case unread >= 0 && errors.Is(sources[unread].Err, deltafile.Unavailable):
		b.trouble, attempted = sources[unread].Err, nil
	case unread >= 0:
		attempted = b.tasks[unread : unread+1]
		conclude(&attempted[0].Delivery, sources[unread].Err, now)
	default:
		b.trouble = err
		for _, task := range b.tasks {
			note(&task.Delivery, err, now)
		}
	}

	if err := c.store.Settle(b.tasks); err != nil {
		b.trouble = errors.Join(b.trouble, err) // they are sent again
		return
	}
	c.report(attempted)
}

// keepLeased renews the claim on tasks until stop is called. If that fails,
// another replica may send them too, which at-least-once delivery allows.
func (c *courier) keepLeased(ctx context.Context, tasks []*deltafile.Task) (stop func()) {
	if !c.store.Catalog.Shared() {
		return func() {}
	}
	ctx, cancel := context.WithCancel(ctx)
	var renewing sync.WaitGroup
	renewing.Go(func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(catalog.Lease / 4):
			}
			if err := c.store.Update(func(tx *catalog.Tx) error { return tx.Renew(tasks) }); err != nil {
				c.log.Warn("could not renew the claim on a delivery", "error", err)
			}
		}
	})
	return func() {
		cancel()
		renewing.Wait()
	}
}

func (c *courier) report(tasks []*deltafile.Task) {
	for _, task := range tasks {
		switch task.Delivery.State {
		case deltafile.Complete:
			c.meters.files.Inc()
			c.meters.bytes.Add(float64(task.File.Content.Size))
		case deltafile.Error:
			c.meters.errors.Inc()
			c.log.Error("gave up on a file", "did", task.File.DID, "route", task.Delivery.Route, "error", task.Delivery.LastError)
		default:
			c.meters.retries.Inc()
		}
	}
}

// standardMetadata is what DeltaFi's egress sends along with a file.
func standardMetadata(task *deltafile.Task) deltafile.Pairs {
	metadata := task.File.Metadata.Map()
	metadata["did"] = task.File.DID.String()
	metadata["dataSource"] = task.File.DataSource
	metadata["flow"] = task.Delivery.Flow
	metadata["filename"] = task.File.Name
	metadata["originalFilename"] = task.File.Name
	return deltafile.NewPairs(metadata)
}
