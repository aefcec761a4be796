// Package backend opens the two halves of a store, a catalog and its content,
// wherever they are kept.
package backend

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/deltagate/deltagate/dataplane/catalog"
	"github.com/deltagate/deltagate/dataplane/catalog/postgres"
	"github.com/deltagate/deltagate/dataplane/catalog/sqlite"
	"github.com/deltagate/deltagate/dataplane/content"
	"github.com/deltagate/deltagate/dataplane/content/directory"
	"github.com/deltagate/deltagate/dataplane/content/s3"
	"github.com/deltagate/deltagate/dataplane/disk"
)

// The layout of an embedded store. StateDir cannot be a sink's directory, since
// no resource name has an underscore.
const (
	StateDir    = "_store"
	CatalogFile = "catalog.db"
	ContentDir  = "content"
)

// Location says where a store is: in PostgreSQL and S3 if it has their URLs, else embedded in DataDir.
type Location struct {
	DataDir                     string
	DatabaseURL, ObjectStoreURL string
	// Tap is for fault tests.
	Tap *disk.Tap
}

// Shared reports whether the store is one for many replicas.
func (l Location) Shared() bool { return l.DatabaseURL != "" || l.ObjectStoreURL != "" }

// Embedded returns the location of the embedded store in the same directory.
func (l Location) Embedded() Location { return Location{DataDir: l.DataDir, Tap: l.Tap} }

// HasEmbedded reports whether DataDir holds an embedded store.
func (l Location) HasEmbedded() bool {
	_, err := os.Stat(filepath.Join(l.DataDir, StateDir, CatalogFile))
	return !errors.Is(err, fs.ErrNotExist)
}

// Access is what a caller means to do with a store.
type Access int

const (
	// Hold creates or upgrades the store, and keeps other processes out of an embedded one.
	Hold Access = iota
	// Visit uses an existing store beside its server, and creates no object.
	Visit
)

// Backend is an open store, whose halves have not been compared yet.
type Backend struct {
	Catalog *catalog.Catalog
	Content content.Store
	// Dir is the StateDir, which is private to its owner. A visit to a shared store has none.
	Dir *disk.Dir

	parts []io.Closer
}

// Open opens the store. Close it after use.
func (l Location) Open(ctx context.Context, access Access) (*Backend, error) {
	b, open := &Backend{}, (*Backend).openEmbedded
	if l.Shared() {
		open = (*Backend).openShared
	}
	if err := open(b, ctx, l, access); err != nil {
		return nil, errors.Join(err, b.Close())
	}
	return b, nil
}

// Close closes both halves.
func (b *Backend) Close() (err error) {
	for _, part := range slices.Backward(b.parts) {
		err = errors.Join(err, part.Close())
	}
	b.parts = nil
	return err
}

func (b *Backend) openEmbedded(ctx context.Context, l Location, access Access) error {
	if access == Visit && !l.HasEmbedded() {
		return fmt.Errorf("there is no store in %s; name its directory with --data-dir", l.DataDir)
	}
	if err := b.openDir(l); err != nil {
		return err
	}
	if access == Hold {
		if err := b.Dir.Lock(); err != nil {
			return err
		}
	}
	db, err := sqlite.Open(b.Dir.Path(CatalogFile), l.Tap)
	if err == nil {
		err = b.openCatalog(ctx, db, access)
	}
	if err == nil && access == Hold {
		err = sqlite.Recover(ctx, db)
	}
	if err != nil {
		return err
	}
	contentDir, err := disk.Open(b.Dir.Path(ContentDir), l.Tap)
	if err != nil {
		return err
	}
	b.parts = append(b.parts, contentDir)
	if access == Visit {
		b.Content, err = directory.View(contentDir)
		return err
	}
	if b.Content, err = directory.Open(contentDir); err != nil {
		return err
	}
	// A start that was killed may have made these names without syncing them.
	return b.Dir.SyncDir(".")
}

func (b *Backend) openShared(ctx context.Context, l Location, access Access) error {
	if l.DatabaseURL == "" || l.ObjectStoreURL == "" {
		return errors.New("a shared store needs both --database-url and --object-store-url")
	}
	spoolDir := ""
	if access == Hold {
		if err := b.openDir(l); err != nil {
			return err
		}
		spoolDir = b.Dir.Path(".")
	}
	bucket, err := s3.Open(l.ObjectStoreURL, spoolDir)
	if err != nil {
		return err
	}
	b.Content, b.parts = bucket, append(b.parts, bucket)
	db, err := postgres.Open(l.DatabaseURL)
	if err != nil {
		return err
	}
	return b.openCatalog(ctx, db, access)
}

func (b *Backend) openCatalog(ctx context.Context, db catalog.Database, access Access) (err error) {
	open := catalog.Open
	if access == Visit {
		open = catalog.OpenCurrent
	}
	if b.Catalog, err = open(ctx, db); err == nil {
		b.parts = append(b.parts, b.Catalog)
	}
	return err
}

func (b *Backend) openDir(l Location) error {
	data, err := disk.Open(l.DataDir, l.Tap)
	if err != nil {
		return err
	}
	defer data.Close()
	if b.Dir, err = data.OpenPrivate(StateDir); err == nil {
		b.parts = append(b.parts, b.Dir)
	}
	return err
}
