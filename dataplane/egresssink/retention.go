package egresssink

import (
	"cmp"
	"context"
	"path"
	"slices"
	"time"
)

const (
	// expiryEvery is how often the files that have come due are removed.
	expiryEvery = 5 * time.Second
	// expiryStep is how many files are removed while deliveries wait.
	expiryStep = 256
	// agendaBytes holds about 100,000 paths.
	agendaBytes = 8 << 20
	// A walk is repeated at least this often, for directories that were moved in,
	// and sooner if something could not be read or removed.
	rewalkAfter, rewalkAfterFailure = time.Hour, 5 * time.Minute
	// walkRest times the length of a walk passes before the next.
	walkRest = 9
)

// aged is a file, or an empty directory, and when it arrived.
type aged struct {
	path    string
	arrived int64 // Unix nanoseconds
}

// agenda is the oldest files that the last walk saw. They are removed as they
// come due, so the tree is walked again only when they have run out.
type agenda struct {
	files []aged // oldest first
	// horizon is the earliest arrival of a file that is not listed.
	horizon             time.Time
	notBefore, notAfter time.Time
}

// SetRetention changes Options.Retention, also for the files that are there.
func (s *Sink) SetRetention(retention time.Duration) {
	if s.retention.Swap(int64(retention)) != int64(retention) {
		s.retentionChanged.Send()
	}
}

func (s *Sink) retain(ctx context.Context) {
	var a agenda
	for ctx.Err() == nil {
		var tick <-chan time.Time
		if s.retention.Load() <= 0 {
			a = agenda{}
		} else {
			if err := s.expire(ctx, &a, time.Now); err != nil && ctx.Err() == nil {
				s.options.Log.Warn("cannot remove all expired files", "error", err)
			}
			tick = time.After(expiryEvery)
		}
		select {
		case <-tick:
		case <-s.retentionChanged:
		case <-ctx.Done():
		}
	}
}

// expire removes what is due. Other files are still removed when one fails.
func (s *Sink) expire(ctx context.Context, a *agenda, now func() time.Time) error {
	v, err := s.acquire()
	if err != nil {
		return err
	}
	defer v.users.Done()
	// A retention that is raised or switched off spares the files at once, even in mid-walk.
	e := &expiry{volume: v, cutoff: func() time.Time {
		if retention := time.Duration(s.retention.Load()); retention > 0 {
			return now().Add(-retention)
		}
		return time.Unix(0, 0)
	}}
	for len(a.files) > 0 && e.offer(a.files[0]) && ctx.Err() == nil {
		a.files = a.files[1:]
	}
	e.flush()
	if now().After(a.notBefore) && (a.horizon.Before(e.cutoff()) || now().After(a.notAfter)) {
		start := now()
		*a = e.survey(ctx)
		a.notBefore, a.notAfter = now().Add(walkRest*(now().Sub(start)-e.removing)), now().Add(rewalkAfter)
	}
	if soon := now().Add(rewalkAfterFailure); e.err != nil && soon.Before(a.notAfter) {
		a.notAfter = soon
	}
	return e.err
}

// expiry is one round of removals.
type expiry struct {
	volume   *volume
	cutoff   func() time.Time
	due      []string
	removing time.Duration
	err      error // the first
}

func (e *expiry) note(err error) {
	if !isMissing(err) {
		e.err = cmp.Or(e.err, err)
	}
}

// offer reports whether file is due, and then has it removed.
func (e *expiry) offer(file aged) bool {
	if file.arrived >= e.cutoff().UnixNano() {
		return false
	}
	if e.due = append(e.due, file.path); len(e.due) == expiryStep {
		e.flush()
	}
	return true
}

func (e *expiry) flush() {
	if len(e.due) == 0 {
		return
	}
	start, done := time.Now(), make(chan error)
	slices.Sort(e.due)
	e.volume.chores <- func() { done <- e.volume.removeExpired(e.due, e.cutoff()) }
	e.note(<-done)
	e.due, e.removing = e.due[:0], e.removing+time.Since(start)
}

// survey walks the tree, removes what is due, and lists what comes due next.
func (e *expiry) survey(ctx context.Context) agenda {
	a := agenda{horizon: time.Now().Add(-clockSlack)}
	oldest := least[aged]{
		compare: func(a, b aged) int { return cmp.Compare(a.arrived, b.arrived) },
		weigh:   func(file aged) int { return len(file.path) + 32 }, limit: agendaBytes,
	}
	top, err := e.volume.openDirectory(".")
	if e.note(err); err == nil {
		e.walk(ctx, top, func(file aged) {
			if !e.offer(file) {
				oldest.add(file)
			}
		})
	}
	e.flush()
	if oldest.dropped != nil && oldest.dropped.arrived < a.horizon.UnixNano() {
		a.horizon = time.Unix(0, oldest.dropped.arrived)
	}
	a.files = oldest.sorted()
	return a
}

// walk visits the files and empty directories below d, and closes it.
func (e *expiry) walk(ctx context.Context, d *directory, visit func(aged)) (empty bool) {
	defer d.Close()
	empty = true
	e.note(d.each(ctx, func(name string) {
		empty = false
		found, err := d.stat(name)
		if err == nil && found.isDir {
			var child *directory
			if child, err = d.enter(name); err == nil && !e.walk(ctx, child, visit) {
				return
			}
		}
		if e.note(err); err == nil {
			visit(aged{path.Join(d.path, name), found.changed.UnixNano()})
		}
	}))
	return empty
}
