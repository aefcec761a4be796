package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/deltagate/deltagate/test/services"
)

// patience is how long anything may go without progress before its run fails.
const patience = time.Minute

// bench is what the runs share.
type bench struct {
	options
	root     string
	programs map[string]string // paths, by name
	stores   map[int]*filledStore
	outbox   string // the files to send, once they are written
}

func newBench(o options) (*bench, error) {
	parent, err := filepath.Abs(o.parentDir)
	if err != nil {
		return nil, err
	}
	root, err := tempDir(parent, "deltagate-bench-")
	if err != nil {
		return nil, err
	}
	spreadSubdirectories(root)
	return &bench{options: o, root: root, programs: map[string]string{}, stores: map[int]*filledStore{}}, nil
}

// tempDir makes a directory that PostgreSQL's user can pass through.
func tempDir(parent, prefix string) (string, error) {
	dir, err := os.MkdirTemp(parent, prefix)
	if err != nil {
		return "", err
	}
	return dir, os.Chmod(dir, 0o711)
}

// measure runs the two sides of w in turn, so that both meet any drift of the machine.
func (b *bench) measure(ctx context.Context, w workload) result {
	res := result{workload: w}
	for i := 0; i < b.runs && (i == 0 || !w.once); i++ {
		figure, r, err := b.runOnce(ctx, w.deltagate)
		if err != nil {
			res.err = err
			break
		}
		log.Printf("%s: deltagate %s %s", w.name, number(figure), w.unit)
		res.ours, res.peak, res.note = append(res.ours, figure), max(res.peak, r.peak), r.note

		if w.baseline == nil || b.skipBaseline {
			continue
		}
		if figure, _, err = b.runOnce(ctx, w.baseline); err != nil {
			res.err = fmt.Errorf("baseline: %w", err)
			break
		}
		log.Printf("%s: baseline %s %s", w.name, number(figure), w.unit)
		res.theirs = append(res.theirs, figure)
	}
	return res
}

// run is one measurement. Its directory and its processes end with it.
type run struct {
	*bench
	ctx       context.Context
	dir       string
	processes []*process
	services  []*services.Process
	env       []string // more settings for deltagate serve
	server    *server  // the last one started
	note      string   // goes into the report
	peak      int64    // the most memory that one of its stopped deltagate processes had
}

func (b *bench) runOnce(ctx context.Context, m measure) (figure float64, r *run, err error) {
	dir, err := tempDir(b.root, "run-")
	if err != nil {
		return 0, nil, err
	}
	r = &run{bench: b, ctx: ctx, dir: dir}
	figure, err = m(r)
	err = errors.Join(err, r.stopAll())
	for _, service := range r.services {
		service.Stop()
	}
	return figure, r, errors.Join(err, os.RemoveAll(dir))
}

// stopAll stops the newest process first, since it may depend on older ones.
func (r *run) stopAll() error {
	var errs []error
	for _, p := range slices.Backward(r.processes) {
		peak, err := p.stop()
		r.peak, errs = max(r.peak, peak), append(errs, err)
	}
	r.processes = nil
	return errors.Join(errs...)
}

func (r *run) path(elements ...string) string {
	return filepath.Join(r.dir, filepath.Join(elements...))
}

// settle writes out what earlier work left dirty, so that what is timed next
// does not pay for it.
func (r *run) settle() error {
	unix.Sync()
	return r.sleep(500 * time.Millisecond)
}

func (r *run) sleep(d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-r.ctx.Done():
		return r.ctx.Err()
	}
}

// A counter reads how many files a server has delivered.
type counter func() (int64, error)

// await polls c until it reaches want.
func (r *run) await(c counter, want int64) error {
	last, moved := int64(0), time.Now()
	for {
		n, err := c()
		switch {
		case err != nil || n >= want:
			return err
		case n > last:
			last, moved = n, time.Now()
		case time.Since(moved) > 5*patience: // One large file can take minutes.
			return fmt.Errorf("delivery stalled at %d of %d files", n, want)
		}
		// A scrape takes the server's time, so there must not be many.
		if err := r.sleep(20 * time.Millisecond); err != nil {
			return err
		}
	}
}
