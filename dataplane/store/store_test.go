package store_test

import (
	"bytes"
	"errors"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/iotest"
	"time"

	"github.com/google/uuid"
	"go.uber.org/goleak"
	"pgregory.net/rapid"

	"github.com/deltagate/deltagate/dataplane/backend"
	"github.com/deltagate/deltagate/dataplane/catalog"
	"github.com/deltagate/deltagate/dataplane/content/contenttest"
	"github.com/deltagate/deltagate/dataplane/deltafile"
	"github.com/deltagate/deltagate/dataplane/disk"
	"github.com/deltagate/deltagate/dataplane/store"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// open returns the store in dir, and a function that closes it before the test ends.
func open(t *testing.T, dir string, tap *disk.Tap) (*store.Store, func()) {
	t.Helper()
	s, stop, err := tryOpen(t, dir, tap)
	if err != nil {
		t.Fatal(err)
	}
	return s, stop
}

func tryOpen(t *testing.T, dir string, tap *disk.Tap) (*store.Store, func(), error) {
	b, err := backend.Location{DataDir: dir, Tap: tap}.OpenToServe(t.Context())
	if err != nil {
		return nil, nil, err
	}
	s, err := store.Open(t.Context(), b.Catalog, b.Content, slog.New(slog.DiscardHandler))
	if err != nil {
		return nil, nil, errors.Join(err, b.Close())
	}
	stop := sync.OnceFunc(func() { _, _ = s.Close(), b.Close() }) // they fail by design once the power is cut
	t.Cleanup(stop)
	return s, stop, nil
}

// put commits contents as one request.
func put(t *testing.T, s *store.Store, announced bool, contents ...[]byte) ([]*deltafile.DeltaFile, error) {
	upload := s.NewUpload(t.Context())
	defer upload.Close()
	var files []*deltafile.DeltaFile
	for _, data := range contents {
		file, size := &deltafile.DeltaFile{DID: uuid.New(), Stage: deltafile.Complete}, int64(-1)
		if announced {
			size = int64(len(data))
		}
		if err := upload.Add(&file.Content, iotest.HalfReader(bytes.NewReader(data)), size); err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	_, err := upload.Commit(files, nil)
	return files, err
}

func check(t *testing.T, s *store.Store, did uuid.UUID, want []byte) error {
	file, err := s.Catalog.Get(t.Context(), did, nil)
	if err != nil {
		return err
	}
	reader := s.NewReader(t.Context())
	defer reader.Close()
	got, err := io.ReadAll(reader.Section(file.Content))
	if err == nil && !bytes.Equal(got, want) {
		return errors.New("the content differs")
	}
	return err
}

func objects(dir string) []string {
	names, _ := filepath.Glob(filepath.Join(dir, "_store", "content", "*", "*"))
	return names
}

func TestAnyMixOfSizesReadsBack(t *testing.T) {
	s, _ := open(t, t.TempDir(), nil)
	sizes := rapid.OneOf(rapid.IntRange(0, 3000), rapid.IntRange(0, 700_000), rapid.SampledFrom([]int{0, 32 << 10, 64 << 10, 512 << 10, 544 << 10}))
	rapid.Check(t, func(r *rapid.T) {
		var contents [][]byte
		for i, size := range rapid.SliceOfN(sizes, 1, 6).Draw(r, "sizes") {
			contents = append(contents, contenttest.Bytes(byte(i), size))
		}
		files, err := put(t, s, rapid.Bool().Draw(r, "announced"), contents...)
		for i := 0; err == nil && i < len(files); i++ {
			err = check(t, s, files[i].DID, contents[i])
		}
		if err != nil {
			r.Fatal(err)
		}
	})
}

func TestALongStreamSpansObjectsAndEndsInAPack(t *testing.T) {
	dir := t.TempDir()
	s, _ := open(t, dir, nil)
	contents := [][]byte{[]byte("first"), contenttest.Bytes(1, 33<<20), contenttest.Bytes(2, 33<<20), []byte("last")}
	files, err := put(t, s, true, contents...)
	for i := 0; err == nil && i < len(files); i++ {
		err = check(t, s, files[i].DID, contents[i])
	}
	if err != nil || len(objects(dir)) != 4 {
		t.Fatalf("got %v and the objects %v", err, objects(dir))
	}
}

// inOneBatch holds the group commit up until all requests wait for it.
func inOneBatch(t *testing.T, s *store.Store, requests ...func() error) []error {
	errs := make([]error, len(requests))
	var running sync.WaitGroup
	err := s.Update(func(*catalog.Tx) error {
		for i, request := range requests {
			running.Go(func() { errs[i] = request() })
		}
		for deadline := time.Now().Add(time.Minute); s.Waiting() < len(requests) && time.Now().Before(deadline); {
			time.Sleep(time.Millisecond)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	running.Wait()
	return errs
}

func TestOneBadRequestFailsAlone(t *testing.T) {
	s, _ := open(t, t.TempDir(), nil)
	taken, err := put(t, s, true, []byte("first"))
	if err != nil {
		t.Fatal(err)
	}
	good := func() error {
		files, err := put(t, s, true, []byte("good"))
		if err != nil {
			return err
		}
		return check(t, s, files[0].DID, []byte("good"))
	}
	innocent := &deltafile.DeltaFile{DID: uuid.New()}
	errs := inOneBatch(t, s, good, good,
		func() error {
			upload := s.NewUpload(t.Context())
			defer upload.Close()
			_, err := upload.Commit([]*deltafile.DeltaFile{innocent, {DID: taken[0].DID}}, nil)
			return err
		},
		func() error { return s.Update(func(*catalog.Tx) error { return io.ErrNoProgress }) })
	if errs[0] != nil || errs[1] != nil || errs[2] == nil || !errors.Is(errs[3], io.ErrNoProgress) {
		t.Errorf("the outcomes are %v", errs)
	}
	if err := check(t, s, innocent.DID, nil); !errors.Is(err, deltafile.NotFound) {
		t.Errorf("half of the failed request was stored: %v", err)
	}
}

func TestOneKeyTwiceInABatchStoresOnce(t *testing.T) {
	s, _ := open(t, t.TempDir(), nil)
	var repeats atomic.Int32
	request := func() error {
		upload, file := s.NewUpload(t.Context()), &deltafile.DeltaFile{DID: uuid.New()}
		defer upload.Close()
		if err := upload.Add(&file.Content, strings.NewReader("once"), 4); err != nil {
			return err
		}
		receipt := &catalog.Receipt{Key: []byte("key"), Fingerprint: []byte("f"), DIDs: []uuid.UUID{file.DID}, Expires: time.Now().Add(time.Hour)}
		earlier, err := upload.Commit([]*deltafile.DeltaFile{file}, receipt)
		if earlier != nil {
			repeats.Add(1)
			receipt = earlier
		}
		return errors.Join(err, check(t, s, receipt.DIDs[0], []byte("once")))
	}
	err := errors.Join(inOneBatch(t, s, request, request, request)...)
	if stored, _, _ := s.Catalog.Search(t.Context(), catalog.Query{Limit: 9}); err != nil || repeats.Load() != 2 || len(stored) != 1 {
		t.Errorf("got %v, %d repeats and %d records", err, repeats.Load(), len(stored))
	}
}

func TestHalvesOfDifferentStoresAreRefused(t *testing.T) {
	for name, spoil := range map[string]func(ours, theirs string) error{
		"no catalog": func(ours, _ string) error { return os.Remove(filepath.Join(ours, "catalog.db")) },
		"no content": func(ours, _ string) error { return os.RemoveAll(filepath.Join(ours, "content")) },
		"a stranger's catalog": func(ours, theirs string) error {
			return os.Rename(filepath.Join(theirs, "catalog.db"), filepath.Join(ours, "catalog.db"))
		},
	} {
		t.Run(name, func(t *testing.T) {
			dirs := []string{t.TempDir(), t.TempDir()}
			for _, dir := range dirs {
				s, stop := open(t, dir, nil)
				if _, err := put(t, s, true, []byte("x")); err != nil {
					t.Fatal(err)
				}
				stop()
			}
			if err := spoil(filepath.Join(dirs[0], "_store"), filepath.Join(dirs[1], "_store")); err != nil {
				t.Fatal(err)
			}
			before := len(objects(dirs[0]))
			_, _, err := tryOpen(t, dirs[0], nil)
			if err == nil || !strings.Contains(err.Error(), "do not belong together") || len(objects(dirs[0])) != before {
				t.Errorf("got %v, with the objects %v", err, objects(dirs[0]))
			}
		})
	}
}

func TestOneProcessHoldsAStoreAndOthersCannotReadIt(t *testing.T) {
	dir := t.TempDir()
	open(t, dir, nil)
	if _, _, err := tryOpen(t, dir, nil); err == nil || !strings.Contains(err.Error(), "in use") {
		t.Errorf("a second open gives %v", err)
	}
	if info, err := os.Stat(filepath.Join(dir, "_store")); err != nil || info.Mode().Perm() != 0o700 {
		t.Errorf("the store's directory is %v, %v", info, err)
	}
}

func TestFilesStayInOrderWhenTheClockIsSetBack(t *testing.T) {
	dir := t.TempDir()
	s, stop := open(t, dir, nil)
	future := &deltafile.DeltaFile{DID: uuid.New(), Seq: deltafile.SeqAt(time.Now().Add(time.Hour))}
	if err := s.Update(func(tx *catalog.Tx) error { return tx.Insert([]*deltafile.DeltaFile{future}) }); err != nil {
		t.Fatal(err)
	}
	stop()
	s, _ = open(t, dir, nil)
	files, err := put(t, s, true, []byte("x"))
	if err != nil || !files[0].Seq.Time().After(future.Seq.Time()) || s.Now() < files[0].Seq {
		t.Errorf("after %v came %v, %v", future.Seq.Time(), files[0].Seq.Time(), err)
	}
}
