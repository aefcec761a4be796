package catalog

import (
	"context"
	"database/sql"
	"math"

	"github.com/google/uuid"

	"github.com/deltagate/deltagate/dataplane/deltafile"
)

// Holding is content that a file names.
type Holding struct {
	DID    uuid.UUID
	Extent deltafile.Extent
}

// holdingsPage is the number of files whose holdings are read at a time.
const holdingsPage = 2000

// Holdings visits all content that records name, a page at a time, oldest first.
// No connection is held while visit runs.
func (c *Catalog) Holdings(ctx context.Context, visit func([]Holding) error) error {
	const query = `SELECT f.seq, f.did, coalesce(o.object, f.object), coalesce(o.object_offset, f.object_offset), coalesce(o.size, f.size)
		FROM (SELECT seq, did, object, object_offset, size FROM files WHERE seq > ? ORDER BY seq LIMIT ?) f
		LEFT JOIN imported_objects o ON o.file = f.seq AND o.file > ?`
	for after := int64(math.MinInt64); ; {
		var page []Holding
		before := after
		err := c.reader.query(ctx, query, before, holdingsPage, before)(func(row *sql.Rows) error {
			var seq int64
			var h Holding
			err := row.Scan(&seq, &h.DID, (*int64)(&h.Extent.Object), &h.Extent.Offset, &h.Extent.Size)
			if after = max(after, seq); h.Extent.Object != 0 {
				page = append(page, h)
			}
			return err
		})
		if err != nil || after == before {
			return err
		}
		if err := visit(page); err != nil {
			return err
		}
	}
}
