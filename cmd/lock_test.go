package cmd

import (
	"errors"
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"github.com/deltagate/deltagate/dataplane/disk"
)

func TestLockWaitOutlastsAPredecessor(t *testing.T) {
	for wait, want := range map[time.Duration]error{0: disk.ErrLocked, time.Second: disk.ErrLocked, time.Minute: nil} {
		synctest.Test(t, func(t *testing.T) {
			path := t.TempDir()
			old, oldErr := disk.Open(path, nil)
			next, nextErr := disk.Open(path, nil)
			if err := errors.Join(oldErr, nextErr); err != nil {
				t.Fatal(err)
			}
			defer old.Close()
			defer next.Close()
			if err := old.Lock(); err != nil {
				t.Fatal(err)
			}
			defer time.AfterFunc(30*time.Second, func() { _ = old.Close() }).Stop()

			_, err := openOnceFree(t.Context(), wait, slog.New(slog.DiscardHandler), func() (*disk.Dir, error) { return next, next.Lock() })
			if !errors.Is(err, want) {
				t.Errorf("waiting %s: got %v, want %v", wait, err, want)
			}
		})
	}
}
