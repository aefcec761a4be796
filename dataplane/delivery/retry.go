package delivery

import (
	"errors"
	"math/rand/v2"
	"time"

	"github.com/deltagate/deltagate/dataplane/content"
	"github.com/deltagate/deltagate/dataplane/deltafile"
	"github.com/deltagate/deltagate/dataplane/egresssink"
)

const (
	// giveUpAfter is how long one file may keep failing at a sink that works.
	giveUpAfter   = 24 * time.Hour
	maxErrorBytes = 1024
)

// backoff doubles from first to limit. It is computed from the count of
// failures, which survives a restart.
type backoff struct{ first, limit time.Duration }

var (
	sinkBackoff = backoff{first: 250 * time.Millisecond, limit: 10 * time.Second}
	fileBackoff = backoff{first: time.Second, limit: 5 * time.Minute}
)

func (b backoff) delay(failures int) time.Duration {
	delay := min(b.first<<min(failures-1, 20), b.limit)
	return delay - rand.N(delay/4)
}

// note counts an attempt, and leaves the delivery's place in the outbox alone.
func note(d *deltafile.Delivery, err error, now time.Time) {
	d.Attempts++
	d.Modified, d.LastError = now, ""
	if err != nil {
		d.LastError = describe(err)
	}
}

// conclude applies a result that is the file's own.
func conclude(d *deltafile.Delivery, err error, now time.Time) {
	note(d, err, now)
	if err == nil {
		d.State = deltafile.Complete
		return
	}
	if d.FailingSince.IsZero() {
		d.FailingSince = now
	}
	if errors.Is(err, egresssink.ErrRejected) || errors.Is(err, content.ErrDamaged) || now.Sub(d.FailingSince) >= giveUpAfter {
		d.State = deltafile.Error
		return
	}
	d.Due = deltafile.SeqAt(now.Add(fileBackoff.delay(d.Attempts)))
}

// describe makes an error, which may quote a stranger's reply, fit for storing.
func describe(err error) string {
	text := deltafile.Public(err)
	return deltafile.Storable(text[:min(len(text), maxErrorBytes)])
}
