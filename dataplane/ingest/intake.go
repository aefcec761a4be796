package ingest

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io"
	"maps"
	"strings"

	"github.com/google/uuid"

	"github.com/deltagate/deltagate/dataplane/catalog"
	"github.com/deltagate/deltagate/dataplane/deltafile"
	"github.com/deltagate/deltagate/dataplane/flowfile"
	"github.com/deltagate/deltagate/dataplane/store"
)

// intake is the state of one request.
type intake struct {
	ctx      context.Context
	request  *Request
	metadata map[string]string
	sources  *sources
	catalog  *catalog.Catalog
	upload   *store.Upload

	files         []*deltafile.DeltaFile
	sourceOf      []*source
	metadataBytes int
	// fingerprint is nil without an Idempotency-Key: hashing costs bandwidth.
	fingerprint hash.Hash
	tabs        map[*source]*tab
	// onCredit is for a pull, which has waited for the rate limit already.
	onCredit bool
	// repeat is set once the request is known to store nothing.
	repeat bool
}

func (in *intake) close() {
	in.upload.Close()
	in.refund()
}

func (in *intake) read() error {
	if in.request.IdempotencyKey != "" {
		in.fingerprint = sha256.New()
	}
	version, packaged := flowfile.VersionOf(in.request.MediaType)
	if !packaged {
		return in.add(label{mediaType: in.request.MediaType}, nil, in.request.Body, in.request.Size)
	}
	err := in.readFlowFiles(newMeteredStream(in.request, version))
	switch {
	case errors.Is(err, flowfile.ErrMalformed):
		return deltafile.Invalid.Errorf("%w", err)
	case errors.Is(err, flowfile.ErrTooLarge):
		return deltafile.TooLarge.Errorf("%w (1 MiB of metadata per file)", err)
	}
	return err
}

func (in *intake) readFlowFiles(stream *meteredStream) error {
	labelled := labelsFiles(in.request.MediaType)
	for {
		header, err := stream.Next()
		if err == io.EOF {
			return nil
		}
		if err != nil {
			return err
		}
		if len(in.files) == deltafile.MaxFilesPerRequest {
			return deltafile.TooLarge.Errorf("the request holds more than the limit of 100,000 FlowFiles")
		}
		number := len(in.files) + 1
		own := label{mediaType: deltafile.OctetStream}
		if labelled {
			own = takeLabel(header.Attributes)
		}
		if err := in.add(own, header.Attributes, stream, header.Size); errors.Is(err, flowfile.ErrMalformed) {
			return err // it says which one already
		} else if over, ok := errors.AsType[*overLimit](err); ok {
			over.measureRest(stream, header.Size)
			return err
		} else if err != nil {
			return fmt.Errorf("FlowFile %d: %w", number, err)
		}
	}
}

// add takes one file. It may change attributes.
func (in *intake) add(own label, attributes map[string]string, body io.Reader, size int64) error {
	file, src, metadata, err := in.describe(own, attributes)
	if err != nil {
		return err
	}
	if src.MaxFileSize > 0 {
		if size > src.MaxFileSize {
			return tooLarge(src)
		}
		body = &cappedReader{body: body, source: src}
	}
	if src.limiter != nil {
		if body, err = in.pay(src, body, size); err != nil {
			return err
		}
	}
	weight := file.Weight()
	if err := in.request.Memory.Grow(weight); err != nil {
		return err
	}
	if in.fingerprint != nil {
		body = io.TeeReader(body, in.fingerprint)
	}
	if err := in.upload.Add(&file.Content, body, size); err != nil {
		return err
	}
	file.Deliveries = src.route(file, metadata)
	file.Stage = deltafile.StageOf(file.Deliveries)
	if err := in.request.Memory.Grow(file.Weight() - weight); err != nil {
		return err
	}
	if in.fingerprint != nil {
		// Names count: answering for another name with the first DIDs would lose a file.
		fmt.Fprintf(in.fingerprint, "\x00%s\x00%s\x00%d\x00", file.DataSource, file.Name, file.Content.Size)
	}
	in.files, in.sourceOf = append(in.files, file), append(in.sourceOf, src)
	return nil
}

// describe builds a file's record, but for its content and deliveries. For every
// value a header beats Metadata, which beats the FlowFile's attributes, which
// beat the source's defaults.
func (in *intake) describe(own label, attributes map[string]string) (*deltafile.DeltaFile, *source, map[string]string, error) {
	name := cmp.Or(in.request.Name, own.name, in.metadata["filename"], attributes["filename"])
	if name == "" {
		return nil, nil, nil, deltafile.Invalid.Errorf("the file has no name: set the Filename header, or filename in Metadata or as a FlowFile attribute")
	}
	if err := cmp.Or(deltafile.CheckName("filename", name), checkMediaType(own.mediaType)); err != nil {
		return nil, nil, nil, err
	}
	sourceName := cmp.Or(in.request.DataSource, in.metadata["dataSource"], attributes["dataSource"])
	if sourceName == "" {
		return nil, nil, nil, deltafile.Invalid.Errorf("the file has no data source: set the DataSource header, or dataSource in Metadata or as a FlowFile attribute")
	}
	src, err := in.sources.admit(sourceName, in.request.Scope)
	if err != nil {
		return nil, nil, nil, err
	}

	metadata := overlay(attributes, in.metadata)
	if len(src.Metadata) > 0 {
		metadata = overlay(maps.Clone(src.Metadata), metadata)
	}
	size := deltafile.TextBytes(metadata)
	if err := deltafile.CheckMetadata(size); err != nil {
		return nil, nil, nil, err
	}
	if in.metadataBytes += size; in.metadataBytes > deltafile.MaxRequestMetadataBytes {
		return nil, nil, nil, deltafile.TooLarge.Errorf("the request's files hold more than the limit of 64 MiB of metadata")
	}
	did, err := uuid.NewV7()
	if err != nil {
		return nil, nil, nil, err
	}
	return &deltafile.DeltaFile{
		// A FlowFile's attributes are cut from one string, which any of them would keep alive.
		Name: strings.Clone(name), MediaType: strings.Clone(own.mediaType),
		DID: did, DataSource: src.Name, Account: in.request.Account,
		Metadata: deltafile.NewPairs(metadata),
	}, src, metadata, nil
}

// overlay returns base, changed to hold the entries of top.
func overlay(base, top map[string]string) map[string]string {
	if base == nil {
		return top
	}
	maps.Copy(base, top)
	return base
}

// stored counts the files, and keeps what was paid for them.
func (in *intake) stored() {
	in.tabs = nil
	for i, file := range in.files {
		meters := in.sourceOf[i].meters
		meters.files.Inc()
		meters.bytes.Add(float64(file.Content.Size))
		if len(file.Deliveries) == 0 {
			meters.unrouted.Inc()
		}
	}
}
