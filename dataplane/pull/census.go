package pull

import (
	"context"
	"hash/maphash"
	"time"

	"github.com/deltagate/deltagate/dataplane/catalog"
)

// keepMissing is how long an original stays remembered after it has gone. A
// volume that is away, or a part of one, so comes back without duplicates.
const keepMissing = 7 * 24 * time.Hour

// census finds the remembered originals that a listing lacks, in bounded memory
// and without a write for those it has. It keeps a bit for each hash of a key.
// When two share one, a later run with another seed notices the missing one.
type census struct {
	// remembered were there at the start; met of them, and listed in all, have been seen since.
	remembered, met, listed int
	seed                    maphash.Seed
	bits                    []uint64
}

func (p *pass) newCensus(ctx context.Context) (*census, error) {
	const fewest, most = 1 << 12, 1 << 20
	remembered, err := p.store.Catalog.CountOriginals(ctx, p.id)
	return &census{remembered: remembered, seed: maphash.MakeSeed(), bits: make([]uint64, min(max(remembered, fewest), most))}, err
}

func (c *census) bit(key catalog.OriginalKey) (word *uint64, mask uint64) {
	hash := maphash.String(c.seed, string(key))
	return &c.bits[hash/64%uint64(len(c.bits))], 1 << (hash % 64)
}

// recall sets what is known of each original.
func (p *pass) recall(ctx context.Context, page []*original) error {
	c := p.census
	if c.listed += len(page); c.remembered == 0 {
		return nil
	}
	keys, byKey := make([]catalog.OriginalKey, len(page)), make(map[catalog.OriginalKey]*original, len(page))
	for i, o := range page {
		keys[i] = catalog.KeyOf(o.path)
		byKey[keys[i]] = o
		word, mask := c.bit(keys[i])
		*word |= mask
	}
	found, err := p.store.Catalog.Originals(ctx, p.id, keys)
	for i := range found {
		byKey[found[i].Key].known = &found[i]
	}
	c.met += len(found)
	return err
}

// forgetMissing follows a complete listing. An empty one proves nothing: it is
// what a volume that is not mounted looks like.
func (p *pass) forgetMissing(ctx context.Context) error {
	c := p.census
	if c.listed == 0 || c.met >= c.remembered {
		return nil
	}
	for after := catalog.OriginalKey(""); ; {
		page, err := p.store.Catalog.OriginalsAfter(ctx, p.id, after, pageSize)
		if len(page) == 0 {
			return err
		}
		after = page[len(page)-1].Key
		var missing []catalog.Original
		var gone []catalog.OriginalKey
		for _, o := range page {
			switch word, mask := c.bit(o.Key); {
			case *word&mask != 0:
			case o.Missing.IsZero():
				o.Missing = p.began
				missing = append(missing, o)
			case p.began.Sub(o.Missing) > keepMissing:
				gone = append(gone, o.Key)
			}
		}
		if len(missing)+len(gone) == 0 {
			continue
		}
		err = p.store.Update(p.fenced(func(tx *catalog.Tx) error {
			if err := tx.KeepOriginals(p.id, missing); err != nil {
				return err
			}
			return tx.ForgetOriginals(p.id, gone)
		}))
		if err != nil {
			return err
		}
	}
}
