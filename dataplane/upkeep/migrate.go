package upkeep

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/google/uuid"
	"golang.org/x/sync/errgroup"

	"github.com/deltagate/deltagate/dataplane/backend"
	"github.com/deltagate/deltagate/dataplane/catalog"
	"github.com/deltagate/deltagate/dataplane/content"
	"github.com/deltagate/deltagate/dataplane/deltafile"
)

// Migrate copies the embedded store in to.DataDir into the shared store at to,
// verifies the copy, and retires the original, deleting nothing of it. It may
// be stopped anywhere and run again. Until the original is retired only that
// can serve, and the copy only afterwards.
//
// It returns the files that were damaged in the original already.
func Migrate(ctx context.Context, to backend.Location, progress Progress) ([]Damage, error) {
	if !to.Shared() || !to.HasEmbedded() {
		return nil, fmt.Errorf("migrate needs an embedded store in --data-dir (%s), and --database-url and --object-store-url to copy it to", to.DataDir)
	}
	source, err := to.Embedded().Open(ctx, backend.Hold)
	if err != nil {
		return nil, err
	}
	defer source.Close()
	original, err := source.Match(ctx)
	if err != nil {
		return nil, err
	}
	target, err := to.Open(ctx, backend.Hold)
	if err != nil {
		return nil, err
	}
	defer target.Close()

	if original.Role == catalog.Retired {
		return nil, finish(ctx, original, target, progress)
	}
	copied, err := target.Pair(ctx, catalog.Identity{ID: original.ID, Role: catalog.Receiving})
	if err != nil {
		return nil, err
	}
	if copied.ID != original.ID || copied.Role != catalog.Receiving {
		return nil, errors.New("the database and bucket hold a store already; migrate into an empty database and an empty prefix")
	}
	damaged, err := copyStore(ctx, source, target, progress)
	if err != nil {
		return nil, err
	}

	// Both get a mark of this run, so that no abandoned attempt can pass for the copy.
	original.Migration = uuid.NewString()
	advance := progress("Retiring the original", 2, Rows)
	if err := setRole(ctx, target, catalog.Receiving, original.Migration, advance); err != nil {
		return nil, err
	}
	if err := setRole(ctx, source, catalog.Retired, original.Migration, advance); err != nil {
		return nil, err
	}
	return damaged, finish(ctx, original, target, progress)
}

// finish lets the copy of a retired store serve.
func finish(ctx context.Context, original catalog.Identity, target *backend.Backend, progress Progress) error {
	copied, _, err := target.Identities(ctx)
	if err != nil {
		return err
	}
	if copied.Migration != original.Migration {
		return errors.New("this store has been migrated already, and not to this database")
	}
	return setRole(ctx, target, catalog.Serving, original.Migration, progress("Opening the copy", 1, Rows))
}

func setRole(ctx context.Context, b *backend.Backend, role catalog.Role, migration string, advance func(int64)) error {
	defer advance(1)
	return b.Catalog.Update(ctx, func(tx *catalog.Tx) error { return tx.SetRole(role, migration) })
}

func copyStore(ctx context.Context, source, target *backend.Backend, progress Progress) ([]Damage, error) {
	inv, err := takeInventory(ctx, source.Catalog)
	if err == nil {
		err = copyObjects(ctx, inv, source.Content, target.Content, progress)
	}
	if err != nil {
		return nil, err
	}

	// Records start over each time, since the original may have served in between.
	rows, err := source.Catalog.Rows(ctx)
	if err == nil {
		err = target.Catalog.CopyFrom(ctx, source.Catalog, progress("Copying records", rows, Rows))
	}
	if err != nil {
		return nil, err
	}
	if arrived, err := target.Catalog.Rows(ctx); err != nil || arrived != rows {
		return nil, errors.Join(fmt.Errorf("the database has %d of %d rows", arrived, rows), err)
	}

	damaged, err := readAll(ctx, target, progress("Verifying", inv.bytes, Bytes))
	if err != nil || len(damaged) == 0 {
		return nil, err
	}
	return damaged, blameOriginal(ctx, source, damaged, progress("Verifying the original", inv.bytes, Bytes))
}

// blameOriginal fails unless the original has all the damage that the copy has.
func blameOriginal(ctx context.Context, source *backend.Backend, damaged []Damage, advance func(int64)) error {
	before, err := readAll(ctx, source, advance)
	if err != nil {
		return err
	}
	known := map[uuid.UUID]bool{}
	for _, damage := range before {
		known[damage.DID] = true
	}
	for _, damage := range damaged {
		if !known[damage.DID] {
			return fmt.Errorf("the copy of %s is not intact (%s); remove that object from the bucket and migrate again", damage.DID, damage.Error)
		}
	}
	return nil
}

// copyObjects skips those that an earlier run has copied.
func copyObjects(ctx context.Context, inv *inventory, from, to content.Store, progress Progress) error {
	objects, bytes, err := inv.list(ctx, from)
	if err != nil {
		return err
	}
	present, _, err := inv.list(ctx, to)
	if err != nil {
		return err
	}
	sizes := make(map[deltafile.ObjectID]int64, len(present))
	for _, object := range present {
		sizes[object.ID] = object.Size
	}
	advance := progress("Copying content", bytes, Bytes)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallel / 2)
	for _, object := range objects {
		if sizes[object.ID] >= object.Size {
			advance(object.Size)
			continue
		}
		group.Go(func() error {
			return writeObject(ctx, to, object.ID, func(w io.Writer) error { return copyObject(ctx, w, from, object, advance) })
		})
	}
	return group.Wait()
}
