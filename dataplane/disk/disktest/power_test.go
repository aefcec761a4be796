package disktest_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/deltagate/deltagate/dataplane/content/contenttest"
	"github.com/deltagate/deltagate/dataplane/disk"
	"github.com/deltagate/deltagate/dataplane/disk/disktest"
)

// halfSynced returns a Power over a file that holds data, of which only the first byte is synced.
func halfSynced(t *testing.T, data []byte) (power *disktest.Power, path string) {
	path = filepath.Join(t.TempDir(), "file")
	err := os.WriteFile(path, data[:1], 0o600)
	power = disktest.PowerOver(t, filepath.Dir(path))
	if err := errors.Join(err, os.WriteFile(path, data, 0o600)); err != nil {
		t.Fatal(err)
	}
	return power, path
}

func TestASecondSyncDoesNotSaveWhatAFailedOneLost(t *testing.T) {
	power, path := halfSynced(t, []byte("abc"))
	if err := power.FailSync(disk.OpSyncAll, power.Dir); !errors.Is(err, syscall.EIO) {
		t.Fatal(err)
	}
	if first, second := power.Before(disk.OpSyncData, path), power.Before(disk.OpSyncData, path); first == nil || second != nil {
		t.Errorf("the file's own syncs give %v, then %v", first, second)
	}
	if data, err := os.ReadFile(filepath.Join(power.Cut(disktest.LoseAll), "file")); string(data) != "a\x00\x00" {
		t.Errorf("the file holds %q, %v", data, err)
	}
}

func TestACutMayKeepSomePages(t *testing.T) {
	data := contenttest.Bytes(0, 1<<20)
	power, _ := halfSynced(t, data)
	left, err := os.ReadFile(filepath.Join(power.Cut(disktest.LosePages), "file"))
	if zeros := bytes.Count(left, []byte{0}); err != nil || left[0] != data[0] || zeros < len(data)/4 || zeros > 3*len(data)/4 {
		t.Errorf("%d bytes of %d are zero, %v", zeros, len(left), err)
	}
}
