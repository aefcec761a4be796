// Package ingest turns a request into stored files: it resolves names, metadata
// and routes, applies the limits, and commits all of its files or none.
package ingest

import (
	"bytes"
	"context"
	"errors"
	"io"
	"strings"
	"sync/atomic"

	"github.com/google/uuid"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/deltagate/deltagate/bundle"
	"github.com/deltagate/deltagate/dataplane/budget"
	"github.com/deltagate/deltagate/dataplane/deltafile"
	"github.com/deltagate/deltagate/dataplane/store"
)

// Request is one file, or a stream of FlowFiles. Absent values are empty.
type Request struct {
	MediaType  string
	Name       string
	DataSource string
	// Metadata is a JSON object.
	Metadata string
	// Body's errors are passed on, so they should be classified already.
	Body io.Reader
	// Size is the length of Body, or negative if unknown.
	Size int64

	IdempotencyKey string
	Account        string
	Scope          deltafile.Scope
	// Memory is charged for the request's records.
	Memory *budget.Share
}

// Service is safe for concurrent use.
type Service struct {
	store   *store.Store
	metrics *metrics
	sources atomic.Pointer[sources]
	errors  atomic.Pointer[map[string]int64]
}

// New returns a service with no data sources yet.
func New(files *store.Store, registry prometheus.Registerer) *Service {
	s := &Service{store: files, metrics: newMetrics(registry)}
	s.SetErrors(nil)
	s.sources.Store(&sources{errors: &s.errors})
	return s
}

// Configure replaces the data sources. Requests in flight keep the old ones.
func (s *Service) Configure(config *bundle.Bundle) {
	s.sources.Store(s.sources.Load().next(config, s.metrics))
}

// Route returns the deliveries that a stored file would get if it came in now.
func (s *Service) Route(file *deltafile.DeltaFile) []deltafile.Delivery {
	if src := s.sources.Load().named(file.DataSource); src != nil {
		return src.route(file, file.Metadata.Map())
	}
	return nil
}

// Ingest stores the request's files durably and returns their DIDs in order.
func (s *Service) Ingest(ctx context.Context, request *Request) (uuid.UUIDs, error) {
	sources := s.sources.Load()
	if sources.off {
		return nil, deltafile.Unavailable.Errorf(ingressOff)
	}
	if request.MediaType == "" {
		return nil, deltafile.Invalid.Errorf("the Content-Type header is required")
	}
	// Keys are held in two maps. A list within a value has no colons, and stays text.
	_, entries := budget.CountJSON([]byte(request.Metadata))
	if err := request.Memory.Grow(2 * min(entries, strings.Count(request.Metadata, ":")) * budget.EntryWeight); err != nil {
		return nil, err
	}
	metadata, err := ParseMetadata("the Metadata header", request.Metadata)
	if err != nil {
		return nil, err
	}
	in := intake{
		request:  request,
		metadata: metadata,
		sources:  sources,
		ctx:      ctx,
		catalog:  s.store.Catalog,
		upload:   s.store.NewUpload(ctx),
	}
	defer in.close()
	if err := in.read(); err != nil {
		if over, ok := errors.AsType[*overLimit](err); ok {
			in.refund()
			err = over.refusal()
		}
		return nil, err
	}

	dids := make([]uuid.UUID, len(in.files))
	for i, file := range in.files {
		dids[i] = file.DID
	}
	receipt := in.receipt(dids)
	earlier, err := in.upload.Commit(in.files, receipt)
	switch {
	case err != nil:
		return nil, err
	case earlier != nil && !bytes.Equal(earlier.Fingerprint, receipt.Fingerprint):
		return nil, deltafile.KeyReused.Errorf("this Idempotency-Key was used within the last 24 hours for other content or another filename")
	case earlier != nil:
		return earlier.DIDs, nil
	}
	in.stored()
	return dids, nil
}
