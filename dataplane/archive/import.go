package archive

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/google/uuid"

	"github.com/deltagate/deltagate/api"
	"github.com/deltagate/deltagate/dataplane/budget"
	"github.com/deltagate/deltagate/dataplane/content"
	"github.com/deltagate/deltagate/dataplane/deltafile"
	"github.com/deltagate/deltagate/dataplane/record"
	"github.com/deltagate/deltagate/dataplane/store"
)

// One transaction takes this much of an import, so that senders barely wait.
const (
	stepRecords = 250
	stepBytes   = 2 << 20
)

// Importer takes archives on behalf of one caller.
type Importer struct {
	Store   *store.Store
	Memory  *budget.Share
	Account string
	Scope   deltafile.Scope
}

// importing is the state of one import. Entries may come in any order, and a
// broken archive must change nothing, so all of it goes to disk before the
// first record is committed. Memory holds only where each entry lies.
type importing struct {
	Importer
	ctx    context.Context
	result api.ImportResult

	// spool holds the records' JSON, and is never committed.
	spool, upload *store.Upload
	records       []*deltafile.Extent
	objects       map[objectKey]*deltafile.Extent
	// refused is the last record that was, so that its objects, which usually follow, are skipped.
	refused uuid.UUID
}

// Import stores the files of an archive under their DIDs, and starts no
// delivery. archive's errors are passed on, so they should be classified already.
func (i Importer) Import(ctx context.Context, archive io.Reader) (*api.ImportResult, error) {
	in := &importing{
		Importer: i, ctx: ctx,
		result: api.ImportResult{ImportedDIDs: []string{}, Errors: []string{}},
		spool:  i.Store.NewUpload(ctx), upload: i.Store.NewUpload(ctx),
		objects: map[objectKey]*deltafile.Extent{},
	}
	defer in.spool.Close()
	defer in.upload.Close()
	if err := in.receive(archive); err != nil {
		return nil, err
	}
	// From here on a caller that hangs up must not leave half an import.
	in.ctx = context.WithoutCancel(ctx)
	if err := in.commit(); err != nil {
		return nil, fmt.Errorf("after %d records were imported: %w", in.result.Count, err)
	}
	// A pointer into in would keep its tables alive while the answer is encoded.
	return new(in.result), nil
}

func (in *importing) commit() error {
	reader := in.Store.NewReader(in.ctx)
	defer reader.Close()
	for _, extent := range in.records {
		reader.Expect(*extent)
	}
	var step []*store.Imported
	var bytes int
	for i, extent := range in.records {
		file, err := in.prepare(reader, *extent)
		if err != nil {
			return err
		}
		if file != nil {
			step, bytes = append(step, file), bytes+len(file.Import.Record)
		}
		if len(step) == stepRecords || bytes >= stepBytes || len(step) > 0 && i == len(in.records)-1 {
			if err := in.commitStep(step); err != nil {
				return err
			}
			step, bytes = nil, 0
		}
	}
	return nil
}

// prepare reads a record back and links it to its objects. It returns nil for one that is refused.
func (in *importing) prepare(reader *content.Reader, extent deltafile.Extent) (*store.Imported, error) {
	data := make([]byte, extent.Size)
	if _, err := io.ReadFull(reader.Section(extent), data); err != nil {
		return nil, err
	}
	r, err := record.Parse(data)
	if err != nil {
		return nil, err
	}
	imported := &store.Imported{Import: deltafile.Import{Record: data, ErrorCause: r.ErrorCause()}}
	if imported.File, err = r.Summary(); err == nil {
		imported.Import.Objects, err = in.link(r)
	}
	if err != nil {
		in.refuse(r.DID, err.Error())
		return nil, nil // a refusal is part of the result
	}
	imported.File.Account, imported.File.Imported = in.Account, time.Now()
	return imported, nil
}

// link finds the record's objects, in this archive and nowhere else.
func (in *importing) link(r *record.Record) (map[uuid.UUID]deltafile.Extent, error) {
	objects := map[uuid.UUID]deltafile.Extent{}
	if !r.ContentDeleted.IsZero() {
		return objects, nil
	}
	for segment := range r.Segments {
		key := objectKey{r.DID, segment.UUID}
		extent := in.objects[key]
		if extent == nil && segment.Size == 0 {
			extent = &deltafile.Extent{}
		}
		if extent == nil {
			return nil, fmt.Errorf("the archive lacks %s", key.name())
		}
		if !segment.Within(extent.Size) {
			return nil, fmt.Errorf("a segment with offset %d and size %d lies outside %s, which has %d bytes",
				segment.Offset, segment.Size, key.name(), extent.Size)
		}
		objects[segment.UUID] = *extent
	}
	return objects, nil
}

func (in *importing) commitStep(step []*store.Imported) error {
	if err := in.upload.Import(step); err != nil {
		return err
	}
	for _, file := range step {
		if file.Duplicate {
			in.refuse(file.File.DID, alreadyExists)
			continue
		}
		in.result.ImportedDIDs = append(in.result.ImportedDIDs, file.File.DID.String())
		in.result.Count++
		for _, extent := range file.Import.Objects {
			in.result.Bytes += extent.Size
		}
	}
	return nil
}

const alreadyExists = "a DeltaFile with this did already exists"

func (in *importing) refuse(did uuid.UUID, reason string) {
	in.refused = did
	in.result.Errors = append(in.result.Errors, fmt.Sprintf("%s was not imported: %.300s", did, reason))
}
