// Package egresssink writes files and their metadata files into a directory:
// whole, durably, and never outside it.
//
// A call reads its files into a batch. One goroutine takes all the batches that
// wait, decides where each file goes, writes them to a journal with a single
// sync, and only then publishes them. The published files are synced in the
// background, after which their journal is removed.
package egresssink

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/deltagate/deltagate/dataplane/disk"
	"github.com/deltagate/deltagate/dataplane/wake"
)

// PrivateDir is the directory, at the top of a sink's, that holds its own state.
const PrivateDir = ".deltagate"

// ErrRejected marks a file that can never be written, however often it is sent.
var ErrRejected = errors.New("rejected")

var errClosed = errors.New("the sink is closed")

// Options configures a Sink.
type Options struct {
	// Dir is where files go. It is created if it is missing.
	Dir string
	// DropMetadata skips metadata files.
	DropMetadata bool
	// Retention is how long a file stays after it has arrived; zero means for good.
	Retention time.Duration
	// Log defaults to no logging.
	Log *slog.Logger
	// Tap is for fault tests.
	Tap *disk.Tap
}

// File is one file to deliver.
type File struct {
	Flow, Name string
	// Metadata is written verbatim to <name>.POST.metadata.json, unless it is empty.
	Metadata []byte
	// Accepted becomes the file's modification time, and decides between files
	// of one name. A file with the zero time replaces whatever is there.
	Accepted time.Time
	// Size is the exact length of Content.
	Size    int64
	Content io.Reader
}

// Sink is an Egress Sink. It is safe for concurrent use.
type Sink struct {
	options      Options
	dropMetadata atomic.Bool

	retention        atomic.Int64
	retentionChanged wake.Signal
	stopRetaining    context.CancelFunc
	retaining        sync.WaitGroup

	mu      sync.RWMutex
	volume  *volume // nil once closed
	retired sync.WaitGroup
}

// Open locks the directory and finishes whatever a crash interrupted.
func Open(options Options) (*Sink, error) {
	if options.Log == nil {
		options.Log = slog.New(slog.DiscardHandler)
	}
	var err error
	if options.Dir, err = filepath.Abs(options.Dir); err != nil {
		return nil, err
	}
	s := &Sink{options: options, retentionChanged: wake.New()}
	s.retention.Store(int64(options.Retention))
	s.dropMetadata.Store(options.DropMetadata)
	if s.volume, err = openVolume(options); err != nil {
		return nil, fmt.Errorf("open the egress sink: %w", err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	s.stopRetaining = cancel
	s.retaining.Go(func() { s.retain(ctx) })
	return s, nil
}

// Close waits for the calls in flight, syncs every file and releases the directory.
func (s *Sink) Close() error {
	s.stopRetaining()
	s.retaining.Wait()
	s.mu.Lock()
	v := s.volume
	s.volume = nil
	s.mu.Unlock()
	s.retired.Wait()
	if v == nil {
		return nil
	}
	return v.close()
}

// SetDropMetadata changes Options.DropMetadata for the files that follow.
func (s *Sink) SetDropMetadata(drop bool) { s.dropMetadata.Store(drop) }

// Deliver writes files. It reads their contents in order, each at most once, and
// not after it returns.
//
// An error is trouble of the sink as a whole or wraps that of a Content, and no
// file counts as delivered. Otherwise there is a result for each file: nil if it
// is durable or a file of its name was accepted later, an error that matches
// ErrRejected, or another error, which is worth a retry.
func (s *Sink) Deliver(ctx context.Context, files []File) (results []error, err error) {
	return s.write(ctx, defaultMethod, len(files), func(i int) (File, error) {
		file := files[i]
		file.Content = newExactReader(file)
		return file, nil
	})
}

// write delivers the count files that next returns. Their contents end where
// they return io.EOF; a size is only a hint, and negative if unknown.
func (s *Sink) write(ctx context.Context, method string, count int, next func(i int) (File, error)) ([]error, error) {
	v, err := s.acquire()
	if err != nil {
		return nil, err
	}
	defer v.users.Done()
	if s.dropMetadata.Load() {
		method = ""
	}
	results := make([]error, 0, count)
	for len(results) < count {
		b := newBatch(v)
		if err := b.fill(ctx, method, len(results), count, next); err != nil {
			return nil, err
		}
		if err := v.commit(b); err != nil {
			return nil, err
		}
		for _, e := range b.entries {
			err := e.result()
			if isVolumeTrouble(err) {
				return nil, err
			}
			results = append(results, err)
		}
	}
	return results, nil
}

// acquire returns the volume, counted as in use. If a consumer has moved or
// deleted the whole directory, it starts a new one.
func (s *Sink) acquire() (*volume, error) {
	s.mu.RLock()
	if v := s.volume; v != nil && !v.gone() {
		v.users.Add(1)
		s.mu.RUnlock()
		return v, nil
	}
	s.mu.RUnlock()

	s.mu.Lock()
	defer s.mu.Unlock()
	if s.volume == nil {
		return nil, errClosed
	}
	if old := s.volume; old.gone() {
		fresh, err := openVolume(s.options)
		if err != nil {
			return nil, err
		}
		s.volume = fresh
		s.retired.Go(func() {
			s.options.Log.Warn("the sink's directory was moved or deleted; made a new one", "dir", s.options.Dir, "error", old.close())
		})
	}
	s.volume.users.Add(1)
	return s.volume, nil
}
