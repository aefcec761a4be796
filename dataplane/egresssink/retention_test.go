package egresssink

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/deltagate/deltagate/dataplane/disk"
)

// retained is a sink that keeps files for an hour, and expires them only when told to.
type retained struct {
	*Sink
	t      *testing.T
	dir    string
	agenda agenda
}

func openRetained(t *testing.T, tap *disk.Tap) *retained {
	r := &retained{t: t, dir: t.TempDir()}
	r.Sink = open(t, Options{Dir: r.dir, Tap: tap})
	r.stopRetaining()
	r.retaining.Wait()
	r.SetRetention(time.Hour)
	return r
}

// mark returns a time between the arrivals of the files so far and of those to come.
func (r *retained) mark() time.Time {
	mark, probe := time.Now(), filepath.Join(r.t.TempDir(), "probe")
	for {
		must(r.t, os.WriteFile(probe, []byte("x"), 0o600))
		info, err := os.Stat(probe)
		if must(r.t, err); info.ModTime().After(mark) {
			return mark
		}
	}
}

func (r *retained) expireAt(now time.Time) {
	must(r.t, r.expire(r.t.Context(), &r.agenda, func() time.Time { return now }))
}

func TestRetentionCountsFromArrivalAndWorksOnAFullDisk(t *testing.T) {
	var full atomic.Bool
	r := openRetained(t, &disk.Tap{Space: func() disk.Space {
		if full.Load() {
			return disk.Space{}
		}
		return disk.Space{Total: 1 << 40, Free: 1 << 40}
	}})
	outside := t.TempDir()
	deliver(t, r, file("a/b/old", "old", 0), file("consumed", "x", 0))
	must(t, errors.Join(
		os.Remove(filepath.Join(r.dir, "f", "consumed")), os.MkdirAll(filepath.Join(r.dir, "g", "empty"), 0o700),
		os.WriteFile(filepath.Join(outside, "x"), nil, 0o600), os.Symlink(outside, filepath.Join(r.dir, "link")),
	))
	mark := r.mark()
	deliver(t, r, file("backlog", "accepted years ago", 0))
	full.Store(true)
	r.expireAt(mark.Add(time.Hour))

	expect(t, r.dir, pairs("backlog", "accepted years ago"))
	expect(t, outside, map[string]string{"x": ""})
	for _, emptied := range []string{"f/a", "g"} {
		if _, err := os.Stat(filepath.Join(r.dir, emptied)); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s: %v", emptied, err)
		}
	}
	// What a power cut would replay.
	expectNoPrivateFiles(t, r.dir)
}

func TestAFileThatWasReplacedSinceTheWalkStays(t *testing.T) {
	r := openRetained(t, nil)
	deliver(t, r, file("kept", "old", 0), file("gone", "old", 0))
	mark := r.mark()
	if r.expireAt(mark); len(r.agenda.files) != 4 {
		t.Fatalf("the agenda is %v", r.agenda.files)
	}
	deliver(t, r, file("kept", "new", 1))
	r.expireAt(mark.Add(time.Hour))
	expect(t, r.dir, pairs("kept", "new"))

	r.SetRetention(0)
	r.expireAt(mark.Add(24 * time.Hour))
	expect(t, r.dir, pairs("kept", "new"))
}

func TestARetentionTakesEffectWhileTheSinkRuns(t *testing.T) {
	dir := t.TempDir()
	sink := open(t, Options{Dir: dir})
	deliver(t, sink, file("a", "a", 0))
	sink.SetRetention(time.Nanosecond)
	for deadline := time.Now().Add(time.Minute); sink.volume.top.HoldsFile("f/a"); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the file stays")
		}
	}
}
