// Package store joins a catalog and a content store into one durable whole.
// All writes go through its group commit: content first, then records.
package store

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/deltagate/deltagate/dataplane/budget"
	"github.com/deltagate/deltagate/dataplane/catalog"
	"github.com/deltagate/deltagate/dataplane/content"
	"github.com/deltagate/deltagate/dataplane/deltafile"
	"github.com/deltagate/deltagate/dataplane/wake"
)

// sharedCommitters hide a bucket's latency, and the limit of each connection
// to it. An embedded store has one, as SQLite has one writer.
const sharedCommitters = 4

// Store is safe for concurrent use.
type Store struct {
	// Catalog is for reading; write through Update or an Upload.
	Catalog *catalog.Catalog

	content content.Store
	log     *slog.Logger
	clock   clock
	objects objectIDs
	chunks  budget.Pool[chunk]
	windows budget.Pool[window]

	queue      *queue
	committers sync.WaitGroup
	packs      []openPack
	// uploading holds the ids of the objects of open Uploads.
	uploading  sync.Map
	spoilt     spoiltPacks
	compacting sync.Mutex

	activity                   activity
	stored, deleted, compacted atomic.Int64

	mu      sync.Mutex
	signals map[string]wake.Signal
}

// Open starts the group commit on halves that belong together. Closing the store leaves both open.
func Open(ctx context.Context, records *catalog.Catalog, bytes content.Store, log *slog.Logger) (*Store, error) {
	var latest deltafile.Seq
	err := records.Update(ctx, func(tx *catalog.Tx) (err error) {
		latest, err = tx.LatestSeq(deltafile.SeqAt(tx.Now))
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("read the catalog: %w", err)
	}
	committers := 1
	if records.Shared() {
		committers = sharedCommitters
	}
	s := &Store{
		Catalog: records,
		content: bytes,
		log:     log,
		clock:   clock{last: deltafile.SeqAt(latest.Time())},
		queue:   newQueue(),
		packs:   make([]openPack, committers),
		signals: map[string]wake.Signal{},
	}
	if !records.Shared() {
		// A crash may have left a commit that can be read but is not synced. Any write
		// syncs it, before a sender is answered from it. A full disk must still serve.
		if _, err := s.objects.take(ctx, records); err != nil && !errors.Is(err, deltafile.Full) {
			return nil, fmt.Errorf("write to the catalog: %w", err)
		}
	}
	for i := range s.packs {
		s.committers.Go(func() { s.commitLoop(context.WithoutCancel(ctx), &batcher{queue: s.queue, spare: i > 0}, &s.packs[i]) })
	}
	return s, nil
}

// Close stops the group commit. All writers must have returned.
func (s *Store) Close() error {
	_ = s.FlushActivity() // charts are not worth a failed stop
	_ = s.reportSpoilt()  // nor are bytes that no one can reach
	s.queue.close()
	s.committers.Wait()
	var err error
	for i := range s.packs {
		err = errors.Join(err, s.packs[i].close())
	}
	return err
}

// NewReader returns a reader of verified content. Close it after use.
func (s *Store) NewReader(ctx context.Context) *content.Reader {
	reader := content.NewReader(ctx, s.content)
	reader.Locate = s.Catalog.Locate
	return reader
}

// Now returns the store's time, which no committed file lies beyond.
func (s *Store) Now() deltafile.Seq { return s.clock.take(time.Now(), 0) }

// Queued returns a channel that is signalled after deliveries to sink have
// been committed. It serves one receiver.
func (s *Store) Queued(sink string) <-chan struct{} { return s.signal(sink) }

func (s *Store) signal(sink string) wake.Signal {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.signals[sink] == nil {
		s.signals[sink] = wake.New()
	}
	return s.signals[sink]
}

func (s *Store) announce(files []*deltafile.DeltaFile) {
	s.stored.Add(int64(len(files)))
	previous, now := "", time.Now()
	for _, file := range files {
		s.activity.add(now, file, "")
		for _, delivery := range file.Deliveries {
			if delivery.Sink == previous {
				continue
			}
			previous = delivery.Sink
			s.signal(delivery.Sink).Send()
		}
	}
}
