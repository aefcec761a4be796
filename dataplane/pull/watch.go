package pull

import (
	"time"

	"github.com/cespare/xxhash/v2"
)

// maxWatched bounds the files that one listing starts to watch. The rest wait for the next.
const maxWatched = 100_000

// watch decides when files have stopped changing. The times of a file server
// say nothing on our clock, so there a file must look the same twice. It lasts
// from run to run, and one run uses it at a time.
type watch struct {
	// since and earlier hold, for this listing and the last, when each stamp was first seen.
	since, earlier map[int64]time.Time
	added          int
	// crowded is set if the listing met more files than may be watched.
	crowded bool
}

func (w *watch) begin() { *w = watch{since: map[int64]time.Time{}, earlier: w.since} }

// stableAt returns when a file will have stayed as it is for long enough.
func (w *watch) stableAt(o *original, stableFor time.Duration, now time.Time) time.Time {
	if stableFor == 0 {
		return now
	}
	if !o.touched.IsZero() && !o.touched.After(now) {
		return o.touched.Add(stableFor)
	}
	key := hashOf(o.stamp, int64(xxhash.Sum64String(o.path)))
	since, seen := w.earlier[key]
	if !seen {
		since = now
		w.added++
	}
	if w.crowded = w.added > maxWatched; seen || !w.crowded {
		w.since[key] = since
	}
	return since.Add(stableFor)
}
