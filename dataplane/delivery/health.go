package delivery

import (
	"cmp"
	"slices"
	"time"
)

const (
	// maxStreak failures in a row, none more than streakGap after the last, are
	// the sink's own, even if each could be a file's.
	maxStreak = 12
	streakGap = 10 * time.Second
	// maxOutages are remembered. Beyond that, the shortest is forgotten.
	maxOutages = 32
)

// health is what a courier believes of its sink.
type health struct {
	// setbacks counts the sink's failures in a row. While there are any, it gets
	// one probe at a time, and none before restUntil.
	setbacks  int
	restUntil time.Time
	probe     *parcel
	// heldUntil is the part of the rest that the sink has asked for.
	heldUntil time.Time
	// unreachable says that the last trouble came before any file was sent.
	unreachable bool
	warned      bool

	streak                 int
	lastFailed, lastWorked time.Time

	// Outages do not count towards giving up on a file. awaySince starts the present one.
	outages   []period
	awaySince time.Time
}

type period struct{ start, end time.Time }

// probesNewest has every other probe skip the queue, which may start with a long run of bad files.
func (h *health) probesNewest() bool { return !h.unreachable && h.setbacks >= 3 && h.setbacks%2 == 1 }

func (c *Courier) worked(probe bool) {
	c.streak, c.lastWorked = 0, c.service.now()
	if c.setbacks > 0 && (probe || !c.lastWorked.Before(c.heldUntil)) {
		c.recover()
	}
}

// failedAgain counts a failure, and reports whether the streak is too long.
func (c *Courier) failedAgain() bool {
	now := c.service.now()
	if now.Sub(c.lastFailed) > streakGap {
		c.streak = 0
	}
	c.streak, c.lastFailed = c.streak+1, now
	return c.streak >= maxStreak
}

func (c *Courier) recover() {
	if c.warned {
		c.log.Info("delivery works again")
	}
	c.setbacks, c.restUntil, c.heldUntil, c.probe, c.warned = 0, time.Time{}, time.Time{}, nil, false
	if !c.sink.Paused {
		c.endOutage()
	}
	c.rewind()
	c.trouble.Store(nil)
	c.showUp()
}

// warnAt keeps a hiccup that the first probe clears out of the log.
const warnAt = 2

// setBack rests the courier. It logs when trouble has set in, and rarely while it lasts.
func (c *Courier) setBack(cause error, outage bool) {
	c.setbacks++
	lasting := c.setbacks >= warnAt || c.heldUntil.Sub(c.service.now()) > time.Minute
	if lasting && !c.warned || c.setbacks%60 == 0 {
		c.warned = true
		c.log.Warn("cannot deliver; files wait and are tried again", "error", cause)
	}
	if outage {
		c.beginOutage()
	} else if !c.sink.Paused {
		c.endOutage()
	}
	c.releaseReady()
	c.rewind()
	c.rest(cause, c.service.now().Add(sinkBackoff.delay(c.setbacks)))
	c.showUp()
}

func (c *Courier) rest(cause error, until time.Time) {
	c.restUntil = later(until, c.heldUntil)
	c.trouble.Store(&Trouble{Cause: describe(cause), NextAttempt: c.restUntil})
}

func (c *Courier) beginOutage() {
	if c.awaySince.IsZero() {
		c.awaySince = c.service.now()
	}
}

func (c *Courier) endOutage() {
	if c.awaySince.IsZero() {
		return
	}
	c.outages, c.awaySince = append(c.outages, period{c.awaySince, c.service.now()}), time.Time{}
	if len(c.outages) > maxOutages {
		shortest := slices.MinFunc(c.outages, func(a, b period) int { return cmp.Compare(a.end.Sub(a.start), b.end.Sub(b.start)) })
		c.outages = slices.DeleteFunc(c.outages, func(p period) bool { return p == shortest })
	}
}

// awayBetween is how much of a period the sink has spent in outages.
func (h *health) awayBetween(start, end time.Time) (away time.Duration) {
	for _, outage := range h.outages {
		away += max(outage.end.Sub(later(outage.start, start)), 0)
	}
	if !h.awaySince.IsZero() {
		away += max(end.Sub(later(h.awaySince, start)), 0)
	}
	return away
}
