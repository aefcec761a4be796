package backend

import (
	"context"
	"errors"
	"fmt"

	"github.com/google/uuid"

	"github.com/deltagate/deltagate/dataplane/catalog"
)

// Identities returns the catalog's identity and the content's.
func (b *Backend) Identities(ctx context.Context) (records catalog.Identity, bytes string, err error) {
	// The content's comes first because it is written last: another replica may be starting too.
	if bytes, err = b.Content.Identity(ctx); err == nil {
		records, err = b.Catalog.Identity(ctx)
	}
	if err != nil {
		err = fmt.Errorf("read the store's identity: %w", err)
	}
	return records, bytes, err
}

// Match fails unless the halves have one identity, which it returns.
func (b *Backend) Match(ctx context.Context) (catalog.Identity, error) {
	records, bytes, err := b.Identities(ctx)
	if err == nil && (bytes == "" || bytes != records.ID) {
		err = fmt.Errorf("the catalog (identity %q) and the content (identity %q) do not belong together; "+
			"restore the missing half, or start with both empty", records.ID, bytes)
	}
	return records, err
}

// Pair offers an identity to halves that are both new, and then is Match.
func (b *Backend) Pair(ctx context.Context, offer catalog.Identity) (catalog.Identity, error) {
	_, bytes, err := b.Identities(ctx)
	if err == nil && bytes == "" {
		err = b.christen(ctx, offer)
	}
	if err != nil {
		return catalog.Identity{}, err
	}
	return b.Match(ctx)
}

// christen names the catalog first: while that is empty, a crash in between is harmless.
func (b *Backend) christen(ctx context.Context, offer catalog.Identity) error {
	if empty, err := b.Catalog.IsEmpty(ctx); !empty {
		return err
	}
	if err := b.Catalog.Update(ctx, func(tx *catalog.Tx) error { return tx.OfferIdentity(offer) }); err != nil {
		return err
	}
	identity, err := b.Catalog.Identity(ctx)
	if err != nil {
		return err
	}
	return b.Content.SetIdentity(ctx, identity.ID)
}

// OpenToServe opens a store that is fit to take files.
func (l Location) OpenToServe(ctx context.Context) (*Backend, error) {
	if l.Shared() && l.HasEmbedded() {
		if err := l.checkNothingStranded(ctx); err != nil {
			return nil, err
		}
	}
	b, err := l.Open(ctx, Hold)
	if err != nil {
		return nil, err
	}
	identity, err := b.Pair(ctx, catalog.Identity{ID: uuid.NewString(), Role: catalog.Serving})
	switch {
	case err != nil:
	case identity.Role == catalog.Retired:
		err = errors.New("this store has been migrated; serve its copy, with --database-url and --object-store-url")
	case identity.Role != catalog.Serving:
		err = errors.New("the migration into this store has not finished; run deltagate migrate again")
	default:
		return b, nil
	}
	return nil, errors.Join(err, b.Close())
}

func (l Location) checkNothingStranded(ctx context.Context) error {
	old, err := l.Embedded().Open(ctx, Hold)
	if err != nil {
		return err
	}
	defer old.Close()
	identity, identityErr := old.Catalog.Identity(ctx)
	empty, emptyErr := old.Catalog.IsEmpty(ctx)
	if err := errors.Join(identityErr, emptyErr); err != nil || empty || identity.Role == catalog.Retired {
		return err
	}
	return fmt.Errorf("%s holds an embedded store whose files would be stranded; move them with deltagate migrate, or choose another --data-dir", l.DataDir)
}
