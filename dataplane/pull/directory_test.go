package pull

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/sys/unix"

	"github.com/deltagate/deltagate/bundle"
	"github.com/deltagate/deltagate/dataplane/backend"
	"github.com/deltagate/deltagate/dataplane/catalog"
	"github.com/deltagate/deltagate/dataplane/egresssink"
)

var (
	longAgo = time.Unix(1e9, 0)
	large   = strings.Repeat("L", maxReadAhead/4+1)
)

func (r *replica) pullFrom(spec bundle.DirectoryPull, adjust ...func(*bundle.DataSource)) {
	r.configure(bundle.Pull{Directory: &spec}, adjust...)
}

func TestEachVersionOfAFileIsTakenOnce(t *testing.T) {
	onBothStores(t, func(t *testing.T, r *replica) {
		dir, deep := t.TempDir(), strings.Repeat(strings.Repeat("d", 250)+"/", 3)
		r.pullFrom(bundle.DirectoryPull{Root: dir})
		files := []string{"a.csv=1", "empty=", "sub/large=" + large, deep + "x=1", deep + "y=2"}
		for i := range pageSize + 100 {
			files = append(files, fmt.Sprintf("many/%d/%d=%[2]d", i%(2*maxOpenFolders), i))
		}
		r.wantPulled(write(t, dir, files...)...)
		if a := r.file("a.csv"); a.MediaType != "text/csv" || a.Metadata.Map()[originKey] != "file://"+dir+"/a.csv" {
			t.Errorf("got %+v", a)
		}

		late := write(t, dir, "0-late=old", "a.csv=2")
		must(t, os.Chtimes(dir+"/0-late", longAgo, longAgo))
		r.wantPulled(late...)
		sameSizeAndTime := write(t, dir, "0-late=new")
		must(t, os.Chtimes(dir+"/0-late", longAgo, longAgo))
		r.wantPulled(sameSizeAndTime...)

		// As Kubernetes does to a whole volume when it mounts it.
		must(t, os.Chmod(dir+"/a.csv", 0o664))
		must(t, os.Chmod(dir+"/sub/large", 0o664))
		r.wantPulled()
		must(t, r.meddle(func(o *original) error { return fmt.Errorf("%s is read again", o.path) }, nil))
	})
}

func TestOnlyWantedRegularFilesOfTheTreeAreTaken(t *testing.T) {
	t.Parallel()
	volume, outside := t.TempDir(), t.TempDir()
	dir := volume + "/in"
	write(t, outside, "secret.csv=s")
	write(t, volume, "beside.csv=s")
	write(t, dir, "a.csv=1", "a.txt=2", "eu/b.txt=3", "eu/tmp-c.csv=4", "old/d.csv=5", "lost+found/e.csv=6")
	for name, target := range map[string]string{"link.csv": outside + "/secret.csv", "dir": outside, "up": "..", "loop": ".", "twin.csv": "a.csv", "zero.csv": "/dev/zero"} {
		must(t, os.Symlink(target, filepath.Join(dir, name)))
	}
	must(t, unix.Mkfifo(dir+"/pipe.csv", 0o644))
	r := embedded(t)
	r.pullFrom(bundle.DirectoryPull{Root: volume, SubPath: "in", Include: []string{"*.csv", "eu/**"}, Exclude: []string{"tmp-*", "old/**"}})
	r.wantPulled("a.csv=1", "eu/b.txt=3")
	if os.WriteFile(dir+"/eu/caf\xe9", []byte("latin"), 0o644) == nil { // macOS refuses the name
		write(t, dir, "eu/café=utf")
		r.wantPulled("eu/café=latin", "eu/café=utf")
	}

	for subPath, failure := range map[string]string{"in/dir": "escapes", "in/pipe.csv": "not a directory", "nope": "no such file"} {
		r.pullFrom(bundle.DirectoryPull{Root: volume, SubPath: subPath})
		r.wantFailure(failure)
	}
}

func TestNeitherTheStoreNorASinkIsPulledFrom(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	r := open(t, backend.Location{DataDir: dir + "/data"})
	sink, err := egresssink.Open(egresssink.Options{Dir: dir + "/data/out", Log: r.log})
	must(t, err)
	defer sink.Close()
	write(t, dir, "data/out/flow/delivered=x")
	r.pullFrom(bundle.DirectoryPull{Root: dir, DeleteAfter: true})
	r.wantPulled(write(t, dir, "a=1", "data/inbox/b=2")...)
	must(t, os.Symlink(dir+"/data/_store/content", dir+"/link"))
	for _, root := range []string{"data/_store", "link", "data/out", "data/out/flow"} {
		r.pullFrom(bundle.DirectoryPull{Root: filepath.Join(dir, root)})
		r.wantFailure("cannot be pulled from")
	}
}

// meddler steps in after a file has been opened, and before any is deleted.
type meddler struct {
	*tree
	opened   func(*original) error
	removing func() (proceed bool)
}

func (m meddler) open(ctx context.Context, o *original) (io.ReadCloser, error) {
	body, err := m.tree.open(ctx, o)
	if err == nil && m.opened != nil {
		if err = m.opened(o); err != nil {
			_ = body.Close()
		}
	}
	return body, err
}

func (m meddler) remove(ctx context.Context, originals []*original, done func(*original, error)) {
	if m.removing == nil || m.removing() {
		m.tree.remove(ctx, originals, done)
	}
}

func (r *replica) meddle(opened func(*original) error, removing func() bool) error {
	turn := r.claimed()
	spec := turn.spec.Directory
	t, err := openTree(spec)
	must(r.t, err)
	defer t.root.Close()
	err = (&harvester{run: turn, from: meddler{t, opened, removing}, deleteAfter: spec.DeleteAfter, readers: fileReaders, stableFor: clockTick}).harvest(r.t.Context())
	must(r.t, turn.finish(err, false))
	return err
}

func TestAFileThatChangesInMidFetchIsNotTakenAsItWas(t *testing.T) {
	t.Parallel()
	r, dir, staging := embedded(t), t.TempDir(), t.TempDir()
	r.pullFrom(bundle.DirectoryPull{Root: dir})
	for _, c := range []struct{ before, after string }{
		{"rewritten=old", "rewritten=new"}, {"replaced=old", "replaced=new"}, {"shrunk=old", "shrunk="}, {"large=" + large, "large=" + large + "more"},
	} {
		write(t, dir, c.before)
		change := sync.OnceValue(func() error {
			if c.after != "replaced=new" {
				write(t, dir, c.after)
				return nil
			}
			write(t, staging, c.after)
			return os.Rename(staging+"/replaced", dir+"/replaced")
		})
		must(t, r.meddle(func(*original) error { return change() }, nil))
		r.wantNews(c.after)
	}
}

func TestOneBadFileIsReportedAndHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	r, dir := embedded(t), t.TempDir()
	r.pullFrom(bundle.DirectoryPull{Root: dir, DeleteAfter: true}, func(source *bundle.DataSource) { source.MaxFileSize = 5 })
	write(t, dir, "a=1", "b=denied", "c=too large", "d="+large, "e=2")
	err := r.meddle(func(o *original) error { return map[string]error{"b": unix.EACCES}[o.path] }, nil)
	for _, part := range []string{"3 files failed", `"b": permission denied`, `"c": the file is larger`, `"d": the file is larger`} {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got %v, want %s", err, part)
		}
	}
	r.wantNews("a=1", "e=2")
	wantEntries(t, dir, "b", "c", "d")
}

func wantEntries(t *testing.T, dir string, want ...string) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	must(t, err)
	var got []string
	for _, entry := range entries {
		got = append(got, entry.Name())
	}
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Fatalf("the directory holds %q, want %q", got, want)
	}
}

// In a bubble all files lie in the future, as on a file server whose clock is wrong.
func TestAGrowingFileWaitsUntilItHasStopped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, dir := embedded(t), t.TempDir()
		r.configure(bundle.Pull{Schedule: "@every 1s", Directory: &bundle.DirectoryPull{Root: dir, StableFor: 5 * time.Second}})
		r.start()
		write(t, dir, "done=1")
		for size := range 10 {
			write(t, dir, "growing="+strings.Repeat("x", size))
			time.Sleep(3*time.Second + time.Millisecond)
		}
		r.wantNews("done=1")
		time.Sleep(5 * time.Second)
		r.wantNews("growing=xxxxxxxxx")
	})
}

func TestAnOldModificationTimeDoesNotMakeAFileStable(t *testing.T) {
	t.Parallel()
	r, dir := embedded(t), t.TempDir()
	write(t, dir, "copying=1")
	must(t, os.Chtimes(dir+"/copying", longAgo, longAgo))
	r.configure(bundle.Pull{Schedule: "@every 1m", Directory: &bundle.DirectoryPull{Root: dir, StableFor: time.Hour}})
	r.wantPulled()
}

func TestDeleteAfterRemovesOnlyWhatIsStoredAndUnchanged(t *testing.T) {
	onBothStores(t, func(t *testing.T, r *replica) {
		dir := t.TempDir()
		r.pullFrom(bundle.DirectoryPull{Root: dir, DeleteAfter: true})
		files := write(t, dir, "a=1", "b=2", "sub/c=3")
		must(t, r.meddle(nil, func() bool { return false })) // a crash after the commit
		r.wantNews(files...)
		// And one with files moved aside: one that is stored, and one that took its name just then.
		aside := asidePrefix + "x"
		write(t, dir, aside+"/d=4")
		must(t, os.Rename(dir+"/b", dir+"/"+aside+"/b"))
		must(t, r.meddle(nil, sync.OnceValue(func() bool { return write(t, dir, "a=changed") != nil })))
		r.wantNews("a=changed", "d=4")
		wantEntries(t, dir, "sub")
		if wantEntries(t, dir+"/sub"); len(r.remembered()) > 0 {
			t.Errorf("still remembered: %v", r.remembered())
		}
	})
}

func TestAnOriginalIsForgottenOnlyWhenItStaysAway(t *testing.T) {
	onBothStores(t, func(t *testing.T, r *replica) {
		base := t.TempDir()
		dir, away := base+"/volume", base+"/away"
		r.pullFrom(bundle.DirectoryPull{Root: dir})
		r.wantPulled(write(t, dir, "a=1", "b=2")...)
		age := func() {
			for _, o := range r.remembered() {
				if !o.Missing.IsZero() {
					o.Missing = o.Missing.Add(-keepMissing)
					must(t, r.store.Update(func(tx *catalog.Tx) error { return tx.KeepOriginals(r.currentPlans()[feed].id, []catalog.Original{o}) }))
				}
			}
		}

		must(t, os.Rename(dir, away))
		r.wantFailure("no such file")
		must(t, os.Mkdir(dir, 0o755))
		r.wantPulled()
		age()
		r.wantPulled(write(t, dir, "stray=3")...)
		r.wantPulled()
		must(t, os.RemoveAll(dir))
		must(t, os.Rename(away, dir))
		r.wantPulled()

		must(t, os.Remove(dir+"/b"))
		r.wantPulled()
		age()
		r.wantPulled()
		r.wantPulled() // in case two keys shared a bit
		if left := r.remembered(); len(left) != 1 || left[0].Key != "a" || !left[0].Missing.IsZero() {
			t.Errorf("remembered: %v", left)
		}
	})
}
