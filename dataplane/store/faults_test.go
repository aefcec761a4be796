package store_test

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/iotest"
	"time"

	"github.com/google/uuid"

	"github.com/deltagate/deltagate/dataplane/catalog"
	"github.com/deltagate/deltagate/dataplane/content/contenttest"
	"github.com/deltagate/deltagate/dataplane/deltafile"
	"github.com/deltagate/deltagate/dataplane/disk"
	"github.com/deltagate/deltagate/dataplane/disk/disktest"
	"github.com/deltagate/deltagate/dataplane/store"
)

// cutUnderLoad cuts the power while four senders write, and returns what is
// wrong with the acknowledged files afterwards. Syncs that drop accepts never happen.
func cutUnderLoad(t *testing.T, seed uint64, loss disktest.Loss, drop func(disk.Op, string) bool) (faults error) {
	power := disktest.NewPower(t)
	s, stop := open(t, power.Dir, &disk.Tap{Before: func(op disk.Op, path string) error {
		if drop(op, path) {
			return nil
		}
		return power.Before(op, path)
	}})
	var mu sync.Mutex
	ledger, enough := map[uuid.UUID][]byte{}, make(chan struct{})
	target := 20 + int(seed)*7
	var senders sync.WaitGroup
	for sender := range uint64(4) {
		senders.Go(func() {
			random := rand.New(rand.NewPCG(seed, sender))
			for i := range 1000 {
				data := contenttest.Bytes(byte(random.Uint32()), []int{600_000, random.IntN(3000), random.IntN(70_000)}[i%3])
				files, err := put(t, s, random.IntN(2) == 0, data)
				if err != nil {
					return
				}
				mu.Lock()
				if ledger[files[0].DID] = data; len(ledger) == target {
					close(enough)
				}
				mu.Unlock()
			}
		})
	}
	<-enough
	after := power.Cut(loss)
	senders.Wait()
	stop()

	restarted, _, err := tryOpen(t, after, nil)
	if err != nil {
		return err
	}
	for did, data := range ledger {
		faults = errors.Join(faults, check(t, restarted, did, data))
	}
	return faults
}

func TestAcknowledgedFilesSurviveAPowerCut(t *testing.T) {
	for _, loss := range disktest.Losses {
		for seed := range uint64(4) {
			t.Run(fmt.Sprint(loss, "/", seed), func(t *testing.T) {
				if err := cutUnderLoad(t, seed, loss, func(disk.Op, string) bool { return false }); err != nil {
					t.Error(err)
				}
			})
		}
	}
}

func TestThePowerCutCatchesEachMissingSync(t *testing.T) {
	for name, drop := range map[string]func(disk.Op, string) bool{
		"of the catalog": func(op disk.Op, path string) bool { return op == disk.OpSyncData && strings.HasSuffix(path, "-wal") },
		"of a pack":      func(op disk.Op, path string) bool { return op == disk.OpSyncData && inShard(path) },
		"of an object": func(op disk.Op, path string) bool {
			return op == disk.OpSyncData && strings.Contains(path, "/incoming/")
		},
		"of a directory": func(op disk.Op, path string) bool { return op == disk.OpSync && inShard(path) },
	} {
		t.Run(name, func(t *testing.T) {
			if cutUnderLoad(t, 0, disktest.LoseAll, drop) == nil {
				t.Error("nothing was lost")
			}
		})
	}
}

func inShard(path string) bool {
	return strings.Contains(path, "/content/") && !strings.Contains(path, "/content/i")
}

func TestAFailedSyncIsNotAcknowledgedOrRetried(t *testing.T) {
	for name, hit := range map[string]func(string) bool{
		"pack":    inShard,
		"catalog": func(path string) bool { return strings.HasSuffix(path, "-wal") },
	} {
		t.Run(name, func(t *testing.T) {
			var armed atomic.Bool
			s, _ := open(t, t.TempDir(), &disk.Tap{Before: func(op disk.Op, path string) error {
				if op == disk.OpSyncData && hit(path) && armed.CompareAndSwap(true, false) {
					return syscall.EIO
				}
				return nil
			}})
			before, beforeErr := put(t, s, true, []byte("before"))
			armed.Store(true)
			failed, err := put(t, s, true, []byte("failed"))
			if err == nil || !errors.Is(check(t, s, failed[0].DID, nil), deltafile.NotFound) {
				t.Fatalf("the failed file was stored: %v", err)
			}
			after, afterErr := put(t, s, true, []byte("after"))
			if err := errors.Join(beforeErr, afterErr); err != nil {
				t.Fatal(err)
			}
			if err := errors.Join(check(t, s, before[0].DID, []byte("before")), check(t, s, after[0].DID, []byte("after"))); err != nil {
				t.Error(err)
			}
			if name == "pack" && after[0].Content.Object == before[0].Content.Object {
				t.Error("the pack was used again after its sync had failed")
			}
		})
	}
}

// A sender that repeats its request is answered from the record that it finds, with no further commit.
func TestACommitThatACrashLeftUnsyncedIsDurableBeforeAnyoneSeesIt(t *testing.T) {
	power := disktest.NewPower(t)
	var armed, dead atomic.Bool
	s, stop := open(t, power.Dir, &disk.Tap{Before: func(op disk.Op, path string) error {
		if dead.Load() || armed.Load() && op == disk.OpSyncData && strings.HasSuffix(path, "-wal") {
			dead.Store(true)
			return syscall.EIO
		}
		return power.Before(op, path)
	}})
	if _, err := put(t, s, true, []byte("before")); err != nil {
		t.Fatal(err)
	}
	armed.Store(true)
	files, _ := put(t, s, true, []byte("in doubt"))
	stop()

	s, stop = open(t, power.Dir, power.Tap())
	if err := check(t, s, files[0].DID, []byte("in doubt")); err != nil {
		t.Fatalf("the crash did not leave the commit in the cache: %v", err)
	}
	after := power.Cut(disktest.LoseAll)
	stop()
	s, _ = open(t, after, nil)
	if err := check(t, s, files[0].DID, []byte("in doubt")); err != nil {
		t.Error(err)
	}
}

func TestContentOutlivesACommitOfUnknownOutcome(t *testing.T) {
	var armed atomic.Bool
	dir := t.TempDir()
	s, _ := open(t, dir, &disk.Tap{Before: func(op disk.Op, path string) error {
		if op == disk.OpSyncData && strings.HasSuffix(path, "-wal") && armed.Load() {
			return syscall.EIO
		}
		return nil
	}})
	if _, err := put(t, s, true, []byte("in a pack")); err != nil {
		t.Fatal(err)
	}
	armed.Store(true)
	if _, err := put(t, s, true, make([]byte, 1<<20)); err == nil || len(objects(dir)) != 2 {
		t.Errorf("got %v and the objects %v", err, objects(dir))
	}
}

func TestAFailedUploadLeavesNothing(t *testing.T) {
	dir := t.TempDir()
	s, _ := open(t, dir, nil)
	upload := s.NewUpload(t.Context())
	var whole, cut deltafile.Extent
	if err := upload.Add(&whole, strings.NewReader(strings.Repeat("x", 33<<20)), -1); err != nil {
		t.Fatal(err)
	}
	body := io.MultiReader(strings.NewReader(strings.Repeat("x", 2<<20)), iotest.ErrReader(io.ErrUnexpectedEOF))
	if err := upload.Add(&cut, body, -1); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Fatalf("got %v", err)
	}
	upload.Close()
	if left := objects(dir); len(left) > 0 {
		t.Errorf("left are %v", left)
	}
}

func TestAFullDiskIsToldAndPasses(t *testing.T) {
	for _, victim := range []string{"/content/", "-wal"} {
		var full atomic.Bool
		s, _ := open(t, t.TempDir(), &disk.Tap{Before: func(op disk.Op, path string) error {
			if op == disk.OpWrite && strings.Contains(path, victim) && full.Load() {
				return syscall.ENOSPC
			}
			return nil
		}})
		for _, size := range []int{10, 2 << 20} {
			full.Store(true)
			if _, err := put(t, s, true, make([]byte, size)); !errors.Is(err, deltafile.Full) {
				t.Errorf("%d bytes with no room for %s: got %v", size, victim, err)
			}
			full.Store(false)
			if _, err := put(t, s, true, make([]byte, size)); err != nil {
				t.Errorf("%d bytes with room again for %s: got %v", size, victim, err)
			}
		}
	}
}

func TestAnObjectOldEnoughToBePrunedIsNeverRecorded(t *testing.T) {
	s, _ := open(t, t.TempDir(), nil)
	upload, file := s.NewUpload(t.Context()), &deltafile.DeltaFile{DID: uuid.New()}
	defer upload.Close()
	if err := errors.Join(upload.Add(&file.Content, strings.NewReader("x"), 1), upload.Seal()); err != nil {
		t.Fatal(err)
	}
	upload.Age(store.PruneAge)
	if _, err := upload.Commit([]*deltafile.DeltaFile{file}, nil); !errors.Is(err, deltafile.TooLarge) {
		t.Errorf("got %v", err)
	}
}

func TestAStreamFailsWholeIfAnEarlyObjectFailsToSync(t *testing.T) {
	var syncs atomic.Int32
	dir := t.TempDir()
	s, _ := open(t, dir, &disk.Tap{Before: func(op disk.Op, path string) error {
		if op == disk.OpSyncData && strings.Contains(path, "/incoming/") && syncs.Add(1) == 1 {
			return syscall.EIO
		}
		return nil
	}})
	// The last file is small enough for a pack, so nothing after the failure needs an object.
	_, err := put(t, s, true, make([]byte, 4<<20), []byte("last"))
	if empty, _ := s.Catalog.IsEmpty(t.Context()); !errors.Is(err, syscall.EIO) || !empty || len(objects(dir)) > 0 {
		t.Errorf("got %v, and the objects %v", err, objects(dir))
	}
}

func TestTheBytesOfARefusedRecordLeaveTheirPack(t *testing.T) {
	dir := t.TempDir()
	s, _ := open(t, dir, nil)
	kept, err := put(t, s, true, []byte("kept"))
	if err != nil {
		t.Fatal(err)
	}
	upload, twin := s.NewUpload(t.Context()), &deltafile.DeltaFile{DID: kept[0].DID}
	defer upload.Close()
	if err := upload.Add(&twin.Content, strings.NewReader("refused"), -1); err != nil {
		t.Fatal(err)
	}
	if _, err := upload.Commit([]*deltafile.DeltaFile{twin}, nil); err == nil {
		t.Fatal("a did was used twice")
	}
	if err := errors.Join(s.Compact(t.Context(), time.Now().Add(time.Minute)), check(t, s, kept[0].DID, []byte("kept"))); err != nil {
		t.Fatal(err)
	}
	for _, name := range objects(dir) {
		if data, err := os.ReadFile(name); err != nil || strings.Contains(string(data), "refused") {
			t.Errorf("%s holds %q, %v", name, data, err)
		}
	}
}

// Each try at a catalog that hangs takes catalog.WritePatience, and a batch has up to a thousand requests.
func TestASpoiltBatchStopsRetryingOnceTheCatalogIsAway(t *testing.T) {
	s, _ := open(t, t.TempDir(), nil)
	tries := 0
	request := func() error {
		return s.Update(func(*catalog.Tx) error {
			if tries++; tries == 1 {
				return io.ErrNoProgress
			}
			return &deltafile.Outage{What: "the catalog", Cause: io.ErrClosedPipe}
		})
	}
	for _, err := range inOneBatch(t, s, request, request, request) {
		if !errors.Is(err, deltafile.Unavailable) {
			t.Errorf("got %v", err)
		}
	}
	if tries != 2 {
		t.Errorf("the catalog was tried %d times", tries)
	}
}
