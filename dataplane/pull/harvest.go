package pull

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/deltagate/deltagate/dataplane/catalog"
)

// pageSize is how many originals are looked up and fetched together.
const pageSize = 1024

// errChanged is the failure of an original that is no longer what the listing showed.
var errChanged = errors.New("it changed while it was being read")

// collection is a place with many originals: a tree or a bucket.
type collection interface {
	// list hands over all originals, a page at a time. They can be opened until
	// take returns. It tells skipped of any part that it could not list,
	// with errChanged if another listing would.
	list(ctx context.Context, take func([]*original) error, skipped func(path string, err error)) error
	// open is safe for concurrent use. The reader ends with io.EOF only after the
	// whole content that the listing showed; errChanged may come from either.
	open(ctx context.Context, o *original) (io.ReadCloser, error)
	// remove deletes those originals that are unchanged, and calls done for each
	// with the outcome, which may be errChanged.
	remove(ctx context.Context, originals []*original, done func(*original, error))
	// address says where the original with this name lies.
	address(name string) string
}

// original is a file or an object as a listing shows it.
type original struct {
	// path is relative to the collection, in any encoding.
	path           string
	size, modified int64
	// stamp changes with every write, and may change without one.
	stamp int64
	// mediaType may be set by open.
	mediaType string
	etag      string
	inode     uint64
	folder    *folder
	// touched is when it last changed by this machine's clock, if that is known.
	touched time.Time

	// known is nil unless a version of it has been taken.
	known *catalog.Original
}

// version tells apart what deserves a new file. A stamp alone would not do: a
// restored volume or a change of owner gives every file a new one.
func (o *original) version(contentHash uint64) int64 {
	return hashOf(o.size, o.modified, int64(contentHash))
}

func hashOf(numbers ...int64) int64 {
	buffer := make([]byte, 0, 64)
	for _, n := range numbers {
		buffer = binary.LittleEndian.AppendUint64(buffer, uint64(n))
	}
	return int64(xxhash.Sum64(buffer))
}

// harvester takes the new and changed originals of a collection.
type harvester struct {
	*run
	from        collection
	deleteAfter bool
	// readers is how many small originals are read at once.
	readers int
	// stableFor is zero where originals appear whole.
	stableFor time.Duration
}

// harvest goes over the collection. It goes again after waiting for originals
// that were too fresh, and for those that changed as they were read; but only
// once for each cause, since some never stop changing.
func (h *harvester) harvest(ctx context.Context) error {
	var waited, retried bool
	for {
		before, crowded := h.files.Load(), h.watch.crowded
		p := &pass{harvester: h, retried: retried}
		if err := p.do(ctx); err != nil {
			return err
		}
		switch {
		case p.changed:
			waited, retried = false, true
		case p.ripe.IsZero(), waited && (!crowded || h.files.Load() == before),
			p.ripe.After(h.timetable.Next(time.Now())): // the next run will find them
			return p.problems.err()
		default:
			if err := sleep(ctx, time.Until(p.ripe)); err != nil {
				return err
			}
			waited = true
		}
	}
}

// pass is one listing of a collection, with all that follows from it.
type pass struct {
	*harvester
	census   *census
	problems problems
	// ripe is when the originals that were too fresh will be stable, if there were any.
	ripe time.Time
	// changed is set if an original changed while it was being read. That is a
	// problem only if a pass has been retried for it already.
	changed, retried bool
	// unanswered counts the originals in a row for which no server answered.
	unanswered int

	buffer  []byte
	filling *shipment
	// sending yields the outcome of the shipment that is being committed, if any.
	sending chan error
}

func (p *pass) do(ctx context.Context) (err error) {
	if p.census, err = p.newCensus(ctx); err != nil {
		return err
	}
	memory := p.memory.Share()
	defer memory.Release()
	p.watch.begin()
	complete := true
	err = p.from.list(ctx, func(page []*original) error {
		if page, err = p.sift(ctx, page); err != nil {
			return err
		}
		return p.fetchAll(ctx, page, &memory)
	}, func(path string, err error) {
		if complete = false; !errors.Is(err, errChanged) {
			p.problems.add(path, err)
		} else if !p.retried {
			p.changed = true
		}
	})
	// What was read before the listing failed is as good as any.
	if err = cmp.Or(err, ctx.Err()); ctx.Err() != nil {
		p.discard()
	}
	if err = cmp.Or(err, p.ship(ctx), p.landed()); err != nil || !complete {
		return err
	}
	return p.forgetMissing(ctx)
}

// sift returns the originals of a page that have to be read.
func (p *pass) sift(ctx context.Context, page []*original) ([]*original, error) {
	if err := p.recall(ctx, page); err != nil {
		return nil, err
	}
	wanted, now := page[:0], time.Now()
	for _, o := range page {
		if o.known != nil && o.known.Stamp == o.stamp {
			if p.deleteAfter || !o.known.Missing.IsZero() {
				p.shipment(ctx).note(o, o.known.Version)
			}
		} else if ripe := p.watch.stableAt(o, p.stableFor, now); !ripe.After(now) {
			wanted = append(wanted, o)
		} else if ripe.After(p.ripe) {
			p.ripe = ripe
		}
	}
	return wanted, p.shipIfFull(ctx)
}
