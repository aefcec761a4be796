package upkeep

import (
	"archive/tar"
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/deltagate/deltagate/dataplane/backend"
	"github.com/deltagate/deltagate/dataplane/content"
	"github.com/deltagate/deltagate/dataplane/content/directory"
	"github.com/deltagate/deltagate/dataplane/disk"
)

// stagingDir is a data directory of its own, in which a store is built up and checked.
const stagingDir = "_restore"

// Restore makes the store of dataDir from a backup, all or nothing. It never
// replaces one that holds anything. size is the backup's, or zero if unknown.
func Restore(ctx context.Context, dataDir string, backup io.Reader, size int64, progress Progress) (_ *Report, err error) {
	// Holding a new or empty store keeps servers out until the real one is in place.
	placeholder, err := backend.Location{DataDir: dataDir}.Open(ctx, backend.Hold)
	if err != nil {
		return nil, err
	}
	defer placeholder.Close()
	if err := checkEmpty(ctx, placeholder); err != nil {
		return nil, fmt.Errorf("%w; restore into another directory, or move %s away", err, placeholder.Dir.Path("."))
	}
	data, err := disk.Open(dataDir, nil)
	if err != nil {
		return nil, err
	}
	defer data.Close()
	if err := data.Remove(stagingDir); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, data.Remove(stagingDir)) }()

	if err := unpack(ctx, data, &meter{ctx, backup, progress("Restoring", size, Bytes)}); err != nil {
		return nil, err
	}
	staged, err := backend.Location{DataDir: data.Path(stagingDir)}.Open(ctx, backend.Hold)
	if err != nil {
		return nil, err
	}
	report, err := Verify(ctx, staged, time.Time{}, progress)
	// The placeholder's catalog closes before the move, since SQLite tidies up by path.
	if err = errors.Join(err, staged.Close(), placeholder.Catalog.Close()); err != nil {
		return nil, err
	}
	if err := data.Rename(backend.StateDir, stagingDir+"/replaced"); err != nil {
		return nil, err
	}
	if err := data.Rename(stagingDir+"/"+backend.StateDir, backend.StateDir); err != nil {
		return nil, err
	}
	return report, data.SyncDir(".")
}

func checkEmpty(ctx context.Context, b *backend.Backend) error {
	taken := errors.New("the store is not empty")
	if empty, err := b.Catalog.IsEmpty(ctx); err != nil {
		return err
	} else if !empty {
		return taken
	}
	return b.Content.List(ctx, func(content.Object) error { return taken })
}

func unpack(ctx context.Context, data *disk.Dir, backup io.Reader) error {
	if err := data.Mkdir(stagingDir); err != nil {
		return err
	}
	state, err := data.OpenPrivate(stagingDir + "/" + backend.StateDir)
	if err != nil {
		return err
	}
	defer state.Close()
	contentDir, err := disk.Open(state.Path(backend.ContentDir), nil)
	if err != nil {
		return err
	}
	defer contentDir.Close()
	objects, err := directory.Open(contentDir)
	if err != nil {
		return err
	}

	entries, digest := tar.NewReader(bufio.NewReaderSize(backup, 256<<10)), sha256.New()
	switch header, err := entries.Next(); {
	case err != nil && err != io.EOF && !errors.Is(err, io.ErrUnexpectedEOF) && !errors.Is(err, tar.ErrHeader):
		return err
	case err != nil:
		return errors.New("this is not a backup from deltagate backup; one that is gzipped needs a name that ends in .gz, or gunzip")
	case header.Name != backend.CatalogFile:
		return errors.New("this is not a backup from deltagate backup; for an export of DeltaFiles, use deltagate import")
	}
	err = state.WriteFrom(backend.CatalogFile, io.TeeReader(entries, digest))
	for err == nil {
		var header *tar.Header
		if header, err = entries.Next(); err != nil {
			break
		}
		if header.Name == manifestName {
			return seal(ctx, objects, entries, digest.Sum(nil))
		}
		id, isObject := content.ParseName(strings.TrimPrefix(header.Name, backend.ContentDir+"/"))
		if !isObject {
			return fmt.Errorf("the backup holds the unknown entry %.100q; it may be from a newer deltagate", header.Name)
		}
		err = writeObject(ctx, objects, id, func(w io.Writer) error {
			_, err := io.Copy(w, entries)
			return err
		})
	}
	if err == io.EOF || errors.Is(err, io.ErrUnexpectedEOF) {
		return errTruncated
	}
	return err
}

var errTruncated = errors.New("the backup is truncated; nothing was restored")

func seal(ctx context.Context, objects content.Store, entry io.Reader, catalogSHA256 []byte) error {
	var manifest Manifest
	switch err := json.NewDecoder(io.LimitReader(entry, 1<<20)).Decode(&manifest); {
	case err != nil:
		return errTruncated
	case manifest.Format != backupFormat:
		return fmt.Errorf("the backup has format %d; run a newer deltagate", manifest.Format)
	case !bytes.Equal(manifest.CatalogSHA256, catalogSHA256):
		return errors.New("the backup's catalog is damaged; nothing was restored")
	}
	return objects.SetIdentity(ctx, manifest.Identity)
}
