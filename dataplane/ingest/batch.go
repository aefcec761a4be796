package ingest

import (
	"context"
	"io"
	"time"

	"github.com/deltagate/deltagate/dataplane/budget"
	"github.com/deltagate/deltagate/dataplane/catalog"
	"github.com/deltagate/deltagate/dataplane/flowfile"
)

// Batch is files that a source has fetched, to be committed all or nothing. The
// rate limit charges for them but never refuses: ask Allowance first.
type Batch struct {
	in     intake
	memory budget.Share
	weight int
}

// Fetched is one file, or one stream of FlowFiles.
type Fetched struct {
	Name, MediaType string
	Metadata        map[string]string
	Body            io.Reader
	// Size is the length of Body, or negative if unknown.
	Size int64
}

// NewBatch starts a batch for the source of this name. Close it in any case.
func (s *Service) NewBatch(ctx context.Context, source string, memory *budget.Budget) *Batch {
	b := &Batch{memory: memory.Share()}
	b.in = intake{
		ctx: ctx, request: &Request{DataSource: source, Memory: &b.memory},
		sources: s.sources.Load(), upload: s.store.NewUpload(ctx), onCredit: true,
	}
	return b
}

// Add takes a file as it is. After an error the batch can only be closed, unless
// it refuses the name, the metadata or a size that was given.
func (b *Batch) Add(f *Fetched) error {
	b.in.metadata = f.Metadata
	err := b.in.add(label{name: f.Name, mediaType: f.MediaType}, nil, f.Body, f.Size)
	if err == nil {
		b.weight += b.in.files[len(b.in.files)-1].Weight()
	}
	return err
}

// Unpack is Add, but takes a stream of FlowFiles apart, each under its own name.
func (b *Batch) Unpack(f *Fetched) error {
	if _, packaged := flowfile.VersionOf(f.MediaType); !packaged {
		return b.Add(f)
	}
	b.in.metadata, b.in.request.MediaType, b.in.request.Body = f.Metadata, f.MediaType, f.Body
	return b.in.read()
}

// Len counts the files so far.
func (b *Batch) Len() int { return len(b.in.files) }

// Weight is about the memory that the records of Add take.
func (b *Batch) Weight() int { return b.weight }

// Commit stores the files durably, and runs along in their transaction.
func (b *Batch) Commit(along func(*catalog.Tx) error) error {
	b.in.upload.Along(along)
	_, err := b.in.upload.Commit(b.in.files, nil)
	if err == nil {
		b.in.stored()
	}
	return err
}

// Close undoes whatever has not been committed.
func (b *Batch) Close() {
	b.in.close()
	b.memory.Release()
}

// Allowance is what a rate limit has left.
type Allowance struct {
	// Wait is how long until the file that was asked about may come in.
	Wait         time.Duration
	Files, Bytes float64
}

// Allowance asks the source's rate limit about a file of this size, and takes nothing.
func (s *Service) Allowance(source string, size int64) Allowance {
	src := s.sources.Load().named(source)
	if src == nil || src.limiter == nil {
		return Allowance{Files: unknown, Bytes: unknown}
	}
	left := src.limiter.left()
	return Allowance{Wait: src.limiter.wait(cost{inFiles: 1, inBytes: float64(size)}), Files: left[inFiles], Bytes: left[inBytes]}
}
