// Package upkeep is what is done to a whole store: verifying, backing up,
// restoring and migrating it.
package upkeep

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/deltagate/deltagate/dataplane/catalog"
	"github.com/deltagate/deltagate/dataplane/content"
	"github.com/deltagate/deltagate/dataplane/deltafile"
)

// parallel is how many objects are under way at once, which hides a bucket's latency.
const parallel = 8

// Unit is what a step counts.
type Unit string

// The units.
const (
	Bytes Unit = "bytes"
	Rows  Unit = "rows"
)

// Progress is told of each step as it begins, and returns what to tell as it
// advances, from any goroutine.
type Progress func(step string, total int64, unit Unit) (advance func(int64))

// inventory is what a catalog names.
type inventory struct {
	// objects is sorted.
	objects         []deltafile.ObjectID
	contents, bytes int64
}

func takeInventory(ctx context.Context, records *catalog.Catalog) (*inventory, error) {
	inv := &inventory{}
	err := records.Holdings(ctx, func(page []catalog.Holding) error {
		ids := make([]deltafile.ObjectID, len(page))
		for i, holding := range page {
			ids[i], inv.contents, inv.bytes = holding.Extent.Object, inv.contents+1, inv.bytes+holding.Extent.Size
		}
		slices.Sort(ids)
		inv.objects = append(inv.objects, slices.Compact(ids)...)
		return nil
	})
	slices.Sort(inv.objects)
	inv.objects = slices.Compact(inv.objects)
	return inv, err
}

func (inv *inventory) names(id deltafile.ObjectID) bool {
	_, found := slices.BinarySearch(inv.objects, id)
	return found
}

// list returns the objects of a store that the inventory names, and their size.
func (inv *inventory) list(ctx context.Context, store content.Store) (objects []content.Object, bytes int64, err error) {
	err = store.List(ctx, func(object content.Object) error {
		if inv.names(object.ID) {
			objects, bytes = append(objects, object), bytes+object.Size
		}
		return nil
	})
	return objects, bytes, err
}

// meter reports what is read, and ends a long copy when its context does.
type meter struct {
	ctx     context.Context
	source  io.Reader
	advance func(int64)
}

func (m *meter) Read(p []byte) (int, error) {
	if err := m.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := m.source.Read(p)
	m.advance(int64(n))
	return n, err
}

// copyObject writes an object's bytes as they are, checksums and all.
func copyObject(ctx context.Context, to io.Writer, from content.Store, object content.Object, advance func(int64)) error {
	source, err := from.Open(ctx, object.ID, 0, object.Size)
	if err != nil {
		return err
	}
	defer source.Close()
	_, err = io.CopyN(to, &meter{ctx, source, advance}, object.Size)
	return err
}

// writeObject creates an object from what fill writes.
func writeObject(ctx context.Context, store content.Store, id deltafile.ObjectID, fill func(io.Writer) error) error {
	w, err := store.Create(ctx, id)
	if err != nil {
		return err
	}
	if err := fill(w); err != nil {
		return errors.Join(err, w.Abort())
	}
	return w.Commit()
}
