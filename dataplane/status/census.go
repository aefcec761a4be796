package status

import (
	"context"

	"github.com/deltagate/deltagate/api"
	"github.com/deltagate/deltagate/dataplane/catalog"
)

// maxGroups bounds memory when every error has a cause of its own.
const maxGroups = 10_000

type group struct{ dataSource, sink, cause string }

// census is the sum of the catalog's tallies for each group.
type census map[group]catalog.Tally

func takeCensus(count func(context.Context, func(catalog.Tally)) error) func(context.Context, func()) (census, error) {
	return func(ctx context.Context, rest func()) (census, error) {
		c := census{}
		return c, count(ctx, func(t catalog.Tally) {
			c.add(t)
			rest()
		})
	}
}

func (c census) add(t catalog.Tally) {
	key := group{t.DataSource, t.Sink, t.Cause}
	if _, known := c[key]; !known && len(c) >= maxGroups && t.Cause != "" {
		key.cause, t.Cause = api.OtherCauses, api.OtherCauses
	}
	if sum, known := c[key]; known {
		t.Count, t.Files = t.Count+sum.Count, t.Files+sum.Files
		t.Oldest, t.Newest = min(t.Oldest, sum.Oldest), max(t.Newest, sum.Newest)
	}
	c[key] = t
}

// filesBySource leaves out imported errors, which say nothing of how a source is doing here.
func (c census) filesBySource() map[string]int64 {
	files := map[string]int64{}
	for _, t := range c {
		if t.Sink != "" {
			files[t.DataSource] += t.Files
		}
	}
	return files
}
