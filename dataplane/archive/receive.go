package archive

import (
	"archive/tar"
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"slices"

	"github.com/google/uuid"

	"github.com/deltagate/deltagate/dataplane/deltafile"
	"github.com/deltagate/deltagate/dataplane/record"
)

// Limits of one archive, and what memory is charged for each part of it.
const (
	maxEntries     = 1_000_000
	maxRecordBytes = 16 << 20
	// maxRecordWeight leaves room in the budget to show and export what was imported.
	maxRecordWeight = 96 << 20

	entryWeight = 112
	tarBlock    = 512
)

// receive reads the whole archive to disk, checking all that can be checked alone.
func (in *importing) receive(archive io.Reader) error {
	counted := &countingReader{source: bufio.NewReaderSize(archive, bufferSize)}
	entries := tar.NewReader(counted)
	var count, records int
	var end int64 // of the last entry
	for ; ; count++ {
		header, err := entries.Next()
		if err == io.EOF {
			break
		}
		if err != nil {
			return broken(err)
		}
		if count == maxEntries {
			return deltafile.TooLarge.Errorf("the archive has more than the limit of 1,000,000 entries; export it in parts, by time")
		}
		if isSparse(header) {
			return deltafile.Invalid.Errorf("the entry %.200q is sparse; pack the archive without tar's --sparse", header.Name)
		}
		body := entryReader{entries}
		if did, ok := parseRecordName(header.Name); ok && header.Typeflag == tar.TypeReg {
			records++
			err = in.receiveRecord(did, body, header.Size)
		} else if key, ok := parseObjectName(header.Name); ok && header.Typeflag == tar.TypeReg {
			err = in.receiveObject(key, body, header.Size)
		}
		if err == nil {
			_, err = io.Copy(io.Discard, body)
		}
		if err != nil {
			return err
		}
		end = counted.count
	}
	// archive/tar is content with a TAR that was cut off between two entries.
	if counted.count < end+2*tarBlock {
		return broken(io.ErrUnexpectedEOF)
	}
	if err := checkPadding(counted); err != nil {
		return err
	}
	if count > 0 && records == 0 {
		return deltafile.Invalid.Errorf("the TAR holds no <did>.json, so it is not an export of DeltaFiles")
	}
	return errors.Join(in.spool.Seal(), in.upload.Seal())
}

func (in *importing) receiveRecord(did uuid.UUID, body io.Reader, size int64) error {
	if size > maxRecordBytes {
		return deltafile.TooLarge.Errorf("the record %s has %d bytes; the limit is 16 MiB", recordName(did), size)
	}
	if err := cmp.Or(in.Memory.Grow(entryWeight), in.Memory.Reuse(int(size))); err != nil {
		return err
	}
	data := make([]byte, size)
	if _, err := io.ReadFull(body, data); err != nil {
		return err
	}
	weight := record.Weight(data)
	if weight > maxRecordWeight {
		return deltafile.TooLarge.Errorf("the record %s has too many flows, actions, segments or keys: it needs more than the limit of 96 MiB of memory", recordName(did))
	}
	if err := in.Memory.Reuse(weight); err != nil {
		return err
	}
	r, err := record.Parse(data)
	if err != nil {
		return deltafile.Invalid.Errorf("cannot read the record %s: %w", recordName(did), err)
	}
	if !in.Scope.Has(r.DataSource) {
		in.refuse(r.DID, "this account may not import into the data source "+r.DataSource)
		return in.Memory.Grow(entryWeight) // for the message
	}
	if taken, err := in.Store.Catalog.Has(in.ctx, r.DID); err != nil {
		return err
	} else if taken {
		in.refuse(r.DID, alreadyExists)
		return in.Memory.Grow(entryWeight)
	}
	in.records = append(in.records, &deltafile.Extent{})
	return in.spool.Add(in.records[len(in.records)-1], bytes.NewReader(data), size)
}

func (in *importing) receiveObject(key objectKey, body io.Reader, size int64) error {
	if key.did == in.refused {
		return nil
	}
	if err := in.Memory.Grow(entryWeight); err != nil {
		return err
	}
	in.objects[key] = &deltafile.Extent{}
	return in.upload.Add(in.objects[key], body, size)
}

// isSparse finds the entries whose holes, of any size, would be read as zeros that nobody sent.
func isSparse(header *tar.Header) bool {
	return header.Typeflag == tar.TypeGNUSparse || header.PAXRecords["GNU.sparse.major"] != "" || header.PAXRecords["GNU.sparse.map"] != ""
}

// checkPadding reads to the end, which also verifies a compressed body.
func checkPadding(rest io.Reader) error {
	buffer := make([]byte, bufferSize)
	for {
		n, err := rest.Read(buffer)
		if slices.ContainsFunc(buffer[:n], func(b byte) bool { return b != 0 }) {
			return deltafile.Invalid.Errorf("data follows the end of the TAR; import one archive at a time")
		}
		if err == io.EOF {
			return nil
		}
		if err != nil {
			return err
		}
	}
}

// broken classifies an error of the TAR reader, unless it is the body's own.
func broken(err error) error {
	switch _, classified := deltafile.RefusalOf(err); {
	case classified:
		return err
	case errors.Is(err, io.ErrUnexpectedEOF):
		return deltafile.Invalid.Errorf("the body is not a whole TAR: it is truncated, or no TAR at all")
	}
	return deltafile.Invalid.Errorf("the body is not a valid TAR: %w", err)
}

type entryReader struct{ entries *tar.Reader }

func (r entryReader) Read(p []byte) (int, error) {
	n, err := r.entries.Read(p)
	if err != nil && err != io.EOF {
		err = broken(err)
	}
	return n, err
}

type countingReader struct {
	source io.Reader
	count  int64
}

func (r *countingReader) Read(p []byte) (int, error) {
	n, err := r.source.Read(p)
	r.count += int64(n)
	return n, err
}
