package upkeep

import (
	"archive/tar"
	"bufio"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/deltagate/deltagate/dataplane/backend"
	"github.com/deltagate/deltagate/dataplane/catalog"
	"github.com/deltagate/deltagate/dataplane/catalog/sqlite"
	"github.com/deltagate/deltagate/dataplane/content"
	"github.com/deltagate/deltagate/dataplane/disk"
)

// A backup is a TAR of the catalog, then the objects that it names, and last a
// manifest, without which it is incomplete. Backups that users keep depend on this form.
const (
	manifestName = "deltagate-backup.json"
	backupFormat = 1
	// snapshotDir holds the catalog's copy while a backup runs.
	snapshotDir = "backup"
)

// Manifest describes a backup.
type Manifest struct {
	Format        int       `json:"format"`
	Created       time.Time `json:"created"`
	Identity      string    `json:"identity"`
	CatalogSHA256 []byte    `json:"catalogSha256"`
	Objects       int       `json:"objects"`
	Bytes         int64     `json:"bytes"`
	// Missing counts the objects that the store had already lost.
	Missing int `json:"missing"`
}

// Backup writes an embedded store, as it is at one instant, to out. Its server
// may go on: content is written before its record and never changed, so all that
// a snapshot of the catalog names can be copied afterwards.
func Backup(ctx context.Context, dataDir string, out io.Writer, progress Progress) (_ *Manifest, err error) {
	b, err := backend.Location{DataDir: dataDir}.Open(ctx, backend.Visit)
	if err != nil {
		return nil, err
	}
	defer b.Close()
	identity, err := b.Match(ctx)
	if err != nil {
		return nil, err
	}
	work, err := b.Dir.OpenPrivate(snapshotDir)
	if err != nil {
		return nil, err
	}
	defer work.Close()
	if err := work.Lock(); err != nil {
		return nil, fmt.Errorf("another backup is running: %w", err)
	}
	defer func() { err = errors.Join(err, clearSnapshot(work)) }()

	manifest := &Manifest{Format: backupFormat, Created: time.Now().UTC(), Identity: identity.ID}
	inv, err := snapshot(ctx, b.Dir, work)
	if err != nil {
		return nil, fmt.Errorf("copy the catalog: %w", err)
	}
	objects, bytes, err := inv.list(ctx, b.Content)
	if err != nil {
		return nil, err
	}
	manifest.Objects, manifest.Bytes, manifest.Missing = len(objects), bytes, len(inv.objects)-len(objects)

	buffered := bufio.NewWriterSize(out, 256<<10)
	w := &backupWriter{Writer: tar.NewWriter(buffered), manifest: manifest}
	if err := w.addCatalog(ctx, work.Path(backend.CatalogFile), progress); err != nil {
		return nil, err
	}
	advance := progress("Copying content", bytes, Bytes)
	for _, object := range objects {
		if err = w.begin(backend.ContentDir+"/"+content.Name(object.ID), object.Size); err == nil {
			err = copyObject(ctx, w, b.Content, object, advance)
		}
		if err != nil {
			return nil, fmt.Errorf("back up the object %s: %w", content.Name(object.ID), err)
		}
	}
	if err := w.finish(); err != nil {
		return nil, err
	}
	return manifest, buffered.Flush()
}

func clearSnapshot(work *disk.Dir) error {
	return errors.Join(work.Remove(backend.CatalogFile), work.Remove(backend.CatalogFile+"-journal"),
		work.Remove(backend.CatalogFile+"-wal"), work.Remove(backend.CatalogFile+"-shm"))
}

func snapshot(ctx context.Context, state, work *disk.Dir) (*inventory, error) {
	if err := clearSnapshot(work); err != nil {
		return nil, err
	}
	info, err := state.Root().Stat(backend.CatalogFile)
	if err != nil {
		return nil, err
	}
	// The copy must not eat the reserve that the server counts on.
	if err := state.Need(info.Size()); err != nil {
		return nil, err
	}
	if err := sqlite.Snapshot(ctx, state.Path(backend.CatalogFile), work.Path(backend.CatalogFile)); err != nil {
		return nil, err
	}
	db, err := sqlite.Open(work.Path(backend.CatalogFile), nil)
	if err != nil {
		return nil, err
	}
	records, err := catalog.OpenCurrent(ctx, db)
	if err != nil {
		return nil, err
	}
	inv, err := takeInventory(ctx, records)
	return inv, errors.Join(err, records.Close())
}

type backupWriter struct {
	*tar.Writer
	manifest *Manifest
}

func (w *backupWriter) begin(name string, size int64) error {
	return w.WriteHeader(&tar.Header{Name: name, Size: size, Mode: 0o600, ModTime: w.manifest.Created})
}

func (w *backupWriter) addCatalog(ctx context.Context, path string, progress Progress) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err == nil {
		err = w.begin(backend.CatalogFile, info.Size())
	}
	if err != nil {
		return err
	}
	digest := sha256.New()
	_, err = io.Copy(io.MultiWriter(w, digest), &meter{ctx, file, progress("Copying the catalog", info.Size(), Bytes)})
	w.manifest.CatalogSHA256 = digest.Sum(nil)
	return err
}

func (w *backupWriter) finish() error {
	data, err := json.Marshal(w.manifest)
	if err == nil {
		err = w.begin(manifestName, int64(len(data)))
	}
	if err == nil {
		_, err = w.Write(data)
	}
	if err != nil {
		return err
	}
	return w.Close()
}
