package delivery

import (
	"math/rand/v2"
	"time"

	"github.com/deltagate/deltagate/dataplane/deltafile"
)

const maxErrorBytes = 1024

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
func (c *Courier) note(it *item, err error) {
	d, now := &it.Delivery, c.service.now()
	if !d.FailingSince.IsZero() {
		d.FailingSince = d.FailingSince.Add(c.awayBetween(d.Modified, now))
	}
	d.Attempts++
	d.Modified, d.LastError = now, ""
	if err != nil {
		d.LastError = describe(err)
	}
	it.tried, c.outcomes = true, append(c.outcomes, it)
}

// conclude applies a result that is the file's own.
func (c *Courier) conclude(it *item, err error) {
	c.note(it, err)
	d, now := &it.Delivery, it.Delivery.Modified
	if err == nil {
		d.State = deltafile.Complete
		return
	}
	if d.FailingSince.IsZero() {
		d.FailingSince = now
	}
	left := c.sink.GiveUpAfter - now.Sub(d.FailingSince)
	if fault := faultOf(err); fault == Rejected || fault == Unsendable || left <= 0 {
		d.State = deltafile.Error
		return
	}
	d.Due = deltafile.SeqAt(now.Add(min(fileBackoff.delay(d.Attempts), left)))
}

// describe makes an error, which may quote a stranger's reply, fit for storing.
func describe(err error) string {
	text := deltafile.Public(err)
	return deltafile.Storable(text[:min(len(text), maxErrorBytes)])
}
