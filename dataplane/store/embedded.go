package store

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"log/slog"
	"slices"

	"github.com/deltagate/deltagate/dataplane/catalog"
	"github.com/deltagate/deltagate/dataplane/catalog/sqlite"
	"github.com/deltagate/deltagate/dataplane/content/directory"
	"github.com/deltagate/deltagate/dataplane/disk"
)

// stateDir cannot be a sink's directory, since no resource name has an underscore.
const stateDir = "_store"

// Embedded is a Store on SQLite and a directory, which one process holds at a time.
type Embedded struct {
	*Store
	// Dir holds the store, and is private to its owner.
	Dir *disk.Dir

	parts []io.Closer
}

// OpenEmbedded opens or creates the store below dataDir.
func OpenEmbedded(ctx context.Context, dataDir string, tap *disk.Tap, log *slog.Logger) (_ *Embedded, err error) {
	e := &Embedded{}
	defer func() {
		if err != nil {
			err = errors.Join(err, e.Close())
		}
	}()
	if e.Dir, err = openStateDir(dataDir, tap); err != nil {
		return nil, err
	}
	e.parts = append(e.parts, e.Dir)
	if err := e.Dir.Lock(); err != nil {
		return nil, err
	}

	db, err := sqlite.Open(e.Dir.Path("catalog.db"), tap)
	if err != nil {
		return nil, err
	}
	records, err := catalog.Open(ctx, db)
	if err != nil {
		return nil, err
	}
	e.parts = append(e.parts, records)

	contentDir, err := disk.Open(e.Dir.Path("content"), tap)
	if err != nil {
		return nil, err
	}
	e.parts = append(e.parts, contentDir)
	bytes, err := directory.Open(contentDir)
	if err != nil {
		return nil, err
	}
	// A start that was killed may have made these names without syncing them.
	if err := e.Dir.SyncDir("."); err != nil {
		return nil, err
	}

	if e.Store, err = Open(ctx, records, bytes, log); err != nil {
		return nil, err
	}
	e.parts = append(e.parts, e.Store)
	return e, nil
}

func openStateDir(dataDir string, tap *disk.Tap) (*disk.Dir, error) {
	data, err := disk.Open(dataDir, tap)
	if err != nil {
		return nil, err
	}
	defer data.Close()
	if err := data.Root().Mkdir(stateDir, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	if err := data.SyncDir("."); err != nil {
		return nil, err
	}
	return disk.Open(data.Path(stateDir), tap)
}

// Close closes the store and all that it stands on.
func (e *Embedded) Close() error {
	var err error
	for _, part := range slices.Backward(e.parts) {
		err = errors.Join(err, part.Close())
	}
	return err
}
