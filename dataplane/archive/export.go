package archive

import (
	"archive/tar"
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/google/uuid"

	"github.com/deltagate/deltagate/dataplane/budget"
	"github.com/deltagate/deltagate/dataplane/catalog"
	"github.com/deltagate/deltagate/dataplane/content"
	"github.com/deltagate/deltagate/dataplane/deltafile"
	"github.com/deltagate/deltagate/dataplane/record"
	"github.com/deltagate/deltagate/dataplane/store"
)

const (
	exportPage = 500
	bufferSize = 64 << 10
)

// Exporter writes one archive. Only Close writes the mark that ends a TAR, so
// an export that fails never looks complete.
type Exporter struct {
	store  *store.Store
	memory *budget.Share
	out    *bufio.Writer
	tar    *tar.Writer
	buffer []byte
	count  int
}

// NewExporter returns an Exporter that writes to out.
func NewExporter(files *store.Store, memory *budget.Share, out io.Writer) *Exporter {
	buffered := bufio.NewWriterSize(out, bufferSize)
	return &Exporter{store: files, memory: memory, out: buffered, tar: tar.NewWriter(buffered), buffer: make([]byte, bufferSize)}
}

// Count returns how many files have been added.
func (e *Exporter) Count() int { return e.count }

// Close finishes the archive.
func (e *Exporter) Close() error {
	if err := e.tar.Close(); err != nil {
		return err
	}
	return e.out.Flush()
}

// AddMatching adds up to limit files that match filter, oldest first, and calls
// added for each. Files that arrive meanwhile are left out, so that it ends.
func (e *Exporter) AddMatching(ctx context.Context, filter deltafile.Filter, limit int, added func(*deltafile.DeltaFile)) error {
	newest, err := e.store.Catalog.Newest(ctx)
	if err != nil || newest == nil {
		return err
	}
	query := catalog.Query{Filter: filter, OldestFirst: true, Through: newest}
	for limit > 0 {
		query.Limit = min(limit, exportPage)
		files, more, err := e.store.Catalog.Search(ctx, query)
		if err == nil {
			err = e.Add(ctx, files...)
		}
		if err != nil {
			return err
		}
		for _, file := range files {
			added(file)
		}
		if !more {
			break
		}
		query.After, limit = &files[len(files)-1].Seq, limit-len(files)
	}
	return nil
}

// Add adds files to the archive.
func (e *Exporter) Add(ctx context.Context, files ...*deltafile.DeltaFile) error {
	reader := e.store.NewReader(ctx)
	defer reader.Close()
	for _, file := range files {
		reader.Expect(file.Content)
	}
	for _, file := range files {
		loaded, err := e.load(ctx, reader, file)
		if errors.Is(err, deltafile.NotFound) {
			continue
		}
		if err == nil {
			err = e.add(reader, loaded)
		}
		if err != nil {
			return fmt.Errorf("export %s: %w", file.DID, err)
		}
		e.count++
	}
	return nil
}

// load opens a file's content before anything of the file is written, so that one
// which is deleted during a long export is left out, or lacks only its content.
func (e *Exporter) load(ctx context.Context, reader *content.Reader, stored *deltafile.DeltaFile) (*record.File, error) {
	file, err := record.Load(ctx, e.store.Catalog, stored, e.memory)
	if err != nil {
		return nil, err
	}
	for segment := range file.Segments {
		if extent := file.Objects[segment.UUID]; extent.Size > 0 {
			_, err = reader.Section(extent).ReadAt(e.buffer[:1], 0)
			break
		}
	}
	if !errors.Is(err, deltafile.NotFound) {
		return file, err
	}
	if stored, err = e.store.Catalog.Get(ctx, stored.DID, nil); err != nil {
		return nil, err
	}
	return record.Load(ctx, e.store.Catalog, stored, e.memory)
}

func (e *Exporter) add(reader *content.Reader, file *record.File) error {
	var data bytes.Buffer
	if err := file.Encode(&data); err != nil {
		return err
	}
	if err := e.begin(recordName(file.DID), int64(data.Len()), file.Modified.Time); err != nil {
		return err
	}
	if _, err := data.WriteTo(e.tar); err != nil {
		return err
	}
	written := map[uuid.UUID]bool{}
	for segment := range file.Segments {
		extent, kept := file.Objects[segment.UUID]
		if !kept || written[segment.UUID] {
			continue
		}
		written[segment.UUID] = true
		if err := e.begin(objectKey{file.DID, segment.UUID}.name(), extent.Size, file.Created.Time); err != nil {
			return err
		}
		if _, err := io.CopyBuffer(e.tar, reader.Section(extent), e.buffer); err != nil {
			return err
		}
	}
	return nil
}

func (e *Exporter) begin(name string, size int64, modified time.Time) error {
	return e.tar.WriteHeader(&tar.Header{Typeflag: tar.TypeReg, Name: name, Size: size, Mode: 0o644, ModTime: modified})
}
