package egresssink

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/iotest"

	"github.com/deltagate/deltagate/dataplane/disk"
)

type deliverer interface {
	Deliver(ctx context.Context, files []File) ([]error, error)
}

type fixture struct {
	deliverer
	sink *Sink
	dir  string
}

// onBoth runs a test of Deliver's contract on a Sink and on a Client.
func onBoth(t *testing.T, test func(t *testing.T, setup func(*disk.Tap) fixture)) {
	t.Parallel()
	for _, kind := range []string{"sink", "client"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			test(t, func(tap *disk.Tap) fixture {
				f := fixture{dir: filepath.Join(t.TempDir(), "sink")}
				f.sink = open(t, Options{Dir: f.dir, Tap: tap})
				if f.deliverer = f.sink; kind == "client" {
					f.deliverer = connect(t, f.sink)
				}
				return f
			})
		})
	}
}

func TestFilesOfEverySizeArriveWithTheirMetadata(t *testing.T) {
	onBoth(t, func(t *testing.T, setup func(*disk.Tap) fixture) {
		f := setup(nil)
		var files []File
		var want []string
		for _, size := range []int{0, 1, inlineLimit - 1, inlineLimit, inlineLimit + 1, inlineLimit + 2, 3*disk.LargeBuffer - 1} {
			name, content := fmt.Sprintf("a/é %d", size), strings.Repeat("0123456", size/7+1)[:size]
			files, want = append(files, file(name, content, 1)), append(want, name, content)
		}
		wordy := file("wordy", "x", 7)
		wordy.Metadata = []byte(strings.Repeat("é", maxMetadataBytes/2))
		deliver(t, f, append(files, wordy)...)
		deliver(t, f)

		tree := pairs(append(want, "wordy", "x")...)
		tree["f/wordy.POST.metadata.json"] = string(wordy.Metadata)
		expect(t, f.dir, tree)
		info, err := os.Stat(filepath.Join(f.dir, "f/wordy"))
		if err != nil || !info.ModTime().Equal(wordy.Accepted) {
			t.Errorf("the file's time is not its accept time: %v, %v", info, err)
		}
		must(t, f.sink.Close())
		expectNoPrivateFiles(t, f.dir)
	})
}

func TestACallLargerThanABatchArrivesWhole(t *testing.T) {
	onBoth(t, func(t *testing.T, setup func(*disk.Tap) fixture) {
		f := setup(nil)
		var files []File
		var want []string
		for i := range batchBytes/inlineLimit + 5 {
			name := fmt.Sprint(i)
			content := large(name)[:inlineLimit]
			files, want = append(files, file(name, content, 0)), append(want, name, content)
		}
		deliver(t, f, files...)
		expect(t, f.dir, pairs(want...))
	})
}

func TestALateRetryNeverReplacesALaterFile(t *testing.T) {
	onBoth(t, func(t *testing.T, setup func(*disk.Tap) fixture) {
		f := setup(nil)
		deliver(t, f, file("a", "first", 1), file("b", large("later"), 2), file("c", "later", 2), file("c", "early", 1))
		deliver(t, f, file("a", "later", 2), file("d", "early", 1), file("d", "later", 2))
		deliver(t, f, file("a", large("first"), 1), file("b", "early", 1))
		expect(t, f.dir, pairs("a", "later", "b", large("later"), "c", "later", "d", "later"))
		must(t, f.sink.Close())
		expectNoPrivateFiles(t, f.dir)
	})
}

func TestOneBadFileSparesItsNeighbours(t *testing.T) {
	onBoth(t, func(t *testing.T, setup func(*disk.Tap) fixture) {
		f := setup(&disk.Tap{Before: func(op disk.Op, path string) error {
			if op == disk.OpRename && filepath.Base(path) == "unlucky" {
				return syscall.EACCES
			}
			return nil
		}})
		files := []File{file("first", "1", 0)}
		for _, flow := range []string{"", ".", "..", "../out", "a/../..", "/abs", "./", PrivateDir, "./.DeltaGate/x", strings.Repeat("f", 5000)} {
			bad := file("x", large(""), 0)
			bad.Flow = flow
			files = append(files, bad)
		}
		wordy := file("wordy", "x", 0)
		wordy.Metadata = make([]byte, maxMetadataBytes+1)
		files = append(files, wordy, file("", "x", 0), file(strings.Repeat("n", maxNameBytes+1), "x", 0))
		rejected := len(files) - 1
		results, err := f.Deliver(t.Context(), append(files, file("unlucky", "x", 0), file("last", "2", 0)))
		must(t, err)
		for i, err := range results {
			if errors.Is(err, ErrRejected) != (i >= 1 && i <= rejected) || (err == nil) != (i == 0 || i == len(results)-1) {
				t.Errorf("file %d: %v", i, err)
			}
		}
		expect(t, filepath.Dir(f.dir)+"/sink", pairs("first", "1", "last", "2"))
		if beside, _ := os.ReadDir(filepath.Dir(f.dir)); len(beside) != 1 {
			t.Errorf("beside the sink: %v", beside)
		}
	})
}

func TestBrokenContentNeverAppears(t *testing.T) {
	onBoth(t, func(t *testing.T, setup func(*disk.Tap) fixture) {
		f := setup(nil)
		deliver(t, f, file("x", "old", 0))
		broken := errors.New("bad checksum")
		for _, content := range []string{"small", large(""), large("")[:inlineLimit+1]} {
			thenFail := func(text string) io.Reader { return io.MultiReader(strings.NewReader(text), iotest.ErrReader(broken)) }
			for name, c := range map[string]struct {
				reader io.Reader
				want   error
			}{
				"short":               {strings.NewReader(content[1:]), io.ErrUnexpectedEOF},
				"long":                {strings.NewReader(content + "!"), errTooLong},
				"midway":              {thenFail(content[1:]), broken},
				"after the last byte": {thenFail(content), broken},
				"with the last byte":  {iotest.DataErrReader(thenFail(content)), broken},
			} {
				bad := file("x", content, 1)
				bad.Content = c.reader
				if _, err := f.Deliver(t.Context(), []File{bad}); !errors.Is(err, c.want) {
					t.Errorf("%s, %d bytes: %v, want %v", name, len(content), err, c.want)
				}
			}
		}
		must(t, f.sink.Close())
		expect(t, f.dir, pairs("x", "old"))
		expectNoPrivateFiles(t, f.dir)
	})
}

func TestContentsAreReadInOrder(t *testing.T) {
	onBoth(t, func(t *testing.T, setup func(*disk.Tap) fixture) {
		f := setup(nil)
		pack := strings.NewReader("one" + large("two") + "three")
		files := []File{file("1", "one", 0), file("2", large("two"), 0), file("3", "three", 0)}
		for i := range files {
			files[i].Content = io.LimitReader(pack, files[i].Size)
		}
		deliver(t, f, files...)
		expect(t, f.dir, pairs("1", "one", "2", large("two"), "3", "three"))
	})
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

func TestCancellingEndsAHugeFile(t *testing.T) {
	onBoth(t, func(t *testing.T, setup func(*disk.Tap) fixture) {
		f := setup(&disk.Tap{Space: func() disk.Space { return disk.Space{Total: 1 << 50, Free: 1 << 50} }})
		ctx, cancel := context.WithCancel(t.Context())
		reads := 0
		huge := File{Flow: "f", Name: "huge", Size: 10 << 30, Content: readerFunc(func(p []byte) (int, error) {
			if reads++; reads == 10 {
				cancel()
			}
			return len(p), nil
		})}
		if _, err := f.Deliver(ctx, []File{huge}); !errors.Is(err, context.Canceled) || reads > 20 {
			t.Errorf("after %d reads: %v", reads, err)
		}
		must(t, f.sink.Close())
		expect(t, f.dir, nil)
		expectNoPrivateFiles(t, f.dir)
	})
}

func TestTheReserveStopsDeliveryUntilThereIsRoom(t *testing.T) {
	onBoth(t, func(t *testing.T, setup func(*disk.Tap) fixture) {
		var free atomic.Int64
		f := setup(&disk.Tap{Space: func() disk.Space { return disk.Space{Total: 1 << 30, Free: free.Load()} }})
		free.Store(64 << 20)
		for _, content := range []string{"small", large("")} {
			if _, err := f.Deliver(t.Context(), []File{file("x", content, 0)}); !disk.IsFull(err) {
				t.Errorf("%d bytes: %v", len(content), err)
			}
		}
		expect(t, f.dir, nil)
		free.Store(65 << 20)
		deliver(t, f, file("x", large(""), 0))
	})
}

func TestConcurrentWritersOfOneNameLeaveTheLatest(t *testing.T) {
	onBoth(t, func(t *testing.T, setup func(*disk.Tap) fixture) {
		// Between any two steps, a file and its metadata file agree.
		f := setup(&disk.Tap{Before: func(op disk.Op, path string) error {
			if dir := filepath.Dir(path); filepath.Base(dir) == "f" && (op == disk.OpRename || op == disk.OpRemove) {
				content, err1 := os.ReadFile(dir + "/x")
				metadata, err2 := os.ReadFile(dir + "/x.POST.metadata.json")
				if err1 == nil && err2 == nil && string(metadata) != metadataOf(string(content)) {
					t.Errorf("%.20q stands beside %q", content, metadata)
				}
			}
			return nil
		}})
		var writers sync.WaitGroup
		for w := range 4 {
			writers.Go(func() {
				for i := w; i < 100; i += 4 {
					content := fmt.Sprint(i)
					if i%5 == 0 {
						content = large(content)
					}
					if results, err := f.Deliver(t.Context(), []File{file("x", content, i)}); err != nil || results[0] != nil {
						t.Error(results, err)
					}
				}
			})
		}
		writers.Wait()
		expect(t, f.dir, pairs("x", "99"))
	})
}

func TestDroppingMetadataRemovesTheStaleFile(t *testing.T) {
	onBoth(t, func(t *testing.T, setup func(*disk.Tap) fixture) {
		f := setup(nil)
		deliver(t, f, file("kept", "old", 0), file("consumed", "old", 0))
		must(t, os.Remove(f.dir+"/f/consumed"))
		f.sink.SetDropMetadata(true)
		deliver(t, f, file("kept", "new", 1), file("consumed", "new", 1))
		expect(t, f.dir, map[string]string{"f/kept": "new", "f/consumed": "new"})
	})
}

func TestAClosedSinkRefuses(t *testing.T) {
	onBoth(t, func(t *testing.T, setup func(*disk.Tap) fixture) {
		f := setup(nil)
		must(t, f.sink.Close())
		if _, err := f.Deliver(t.Context(), []File{file("x", "x", 0)}); err == nil || !strings.Contains(err.Error(), "closed") {
			t.Error(err)
		}
	})
}
