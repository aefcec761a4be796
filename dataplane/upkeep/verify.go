package upkeep

import (
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/google/uuid"
	"golang.org/x/sync/errgroup"

	"github.com/deltagate/deltagate/dataplane/backend"
	"github.com/deltagate/deltagate/dataplane/catalog"
	"github.com/deltagate/deltagate/dataplane/content"
	"github.com/deltagate/deltagate/dataplane/deltafile"
)

// Damage is a file whose content cannot be read back.
type Damage struct {
	DID   uuid.UUID `json:"did"`
	Error string    `json:"error"`
}

// Stray is an object that no record names.
type Stray struct {
	Name     string    `json:"name"`
	Size     int64     `json:"size"`
	Modified time.Time `json:"modified"`
	Pruned   bool      `json:"pruned"`
}

// Report is the outcome of Verify.
type Report struct {
	Contents int64    `json:"contents"`
	Bytes    int64    `json:"bytes"`
	Damaged  []Damage `json:"damaged"`
	Strays   []Stray  `json:"strays"`
}

// Verify reads all content that the catalog names, and lists the objects that it does not.
// It removes those that were last written before pruneBefore; the zero time spares all.
func Verify(ctx context.Context, b *backend.Backend, pruneBefore time.Time, progress Progress) (*Report, error) {
	identity, err := b.Match(ctx)
	if err != nil {
		return nil, err
	}
	if !pruneBefore.IsZero() && identity.Role == catalog.Receiving {
		return nil, errors.New("the migration into this store has not finished, so its catalog does not know its objects yet")
	}
	inv, err := takeInventory(ctx, b.Catalog)
	if err != nil {
		return nil, err
	}
	report := &Report{Contents: inv.contents, Bytes: inv.bytes, Strays: []Stray{}}
	if report.Damaged, err = readAll(ctx, b, progress("Verifying", inv.bytes, Bytes)); err != nil {
		return nil, err
	}
	// Reading took time, in which a server may have recorded more.
	if inv, err = takeInventory(ctx, b.Catalog); err != nil {
		return nil, err
	}
	return report, b.Content.List(ctx, func(object content.Object) error {
		if inv.names(object.ID) {
			return nil
		}
		// The server removes these itself, once no restored database can miss them.
		if stale, err := b.Catalog.IsStale(ctx, object.ID); stale || err != nil {
			return err
		}
		stray := Stray{Name: content.Name(object.ID), Size: object.Size, Modified: object.Modified.UTC(), Pruned: object.Modified.Before(pruneBefore)}
		if report.Strays = append(report.Strays, stray); !stray.Pruned {
			return nil
		}
		return b.Content.Remove(ctx, object.ID)
	})
}

func readAll(ctx context.Context, b *backend.Backend, advance func(int64)) ([]Damage, error) {
	var mu sync.Mutex
	damaged := []Damage{}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallel)
	read := func(holdings []catalog.Holding) error {
		reader := content.NewReader(ctx, b.Content)
		defer reader.Close()
		for _, holding := range holdings {
			reader.Expect(holding.Extent)
		}
		for _, holding := range holdings {
			_, err := io.Copy(io.Discard, &meter{ctx, reader.Section(holding.Extent), advance})
			if errors.Is(err, content.ErrDamaged) {
				mu.Lock()
				damaged = append(damaged, Damage{DID: holding.DID, Error: err.Error()})
				mu.Unlock()
			} else if err != nil {
				return err
			}
		}
		return nil
	}
	err := b.Catalog.Holdings(ctx, func(page []catalog.Holding) error {
		byObject := map[deltafile.ObjectID][]catalog.Holding{}
		for _, holding := range page {
			byObject[holding.Extent.Object] = append(byObject[holding.Extent.Object], holding)
		}
		for _, holdings := range byObject {
			group.Go(func() error { return read(holdings) })
		}
		return ctx.Err()
	})
	if failure := group.Wait(); failure != nil {
		return nil, failure
	}
	return damaged, err
}
