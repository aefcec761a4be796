package cmd

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/spf13/pflag"

	"github.com/deltagate/deltagate/dataplane/disk"
)

func registerLockWait(flags *pflag.FlagSet, wait *time.Duration) {
	flags.DurationVar(wait, "lock-wait", 0, "how long to wait for another process to leave the directory, such as 90s")
}

// openOnceFree retries open while its directory is locked. A pod that replaces a
// deleted one starts while that finishes its uploads, and if it gave up, the
// kubelet's back-off would prolong the outage.
func openOnceFree[T any](ctx context.Context, wait time.Duration, log *slog.Logger, open func() (T, error)) (T, error) {
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	for first := true; ; first = false {
		opened, err := open()
		if !errors.Is(err, disk.ErrLocked) || ctx.Err() != nil {
			return opened, err
		}
		if first {
			log.Info("waiting for another process to leave the directory", "limit", wait.String())
		}
		time.Sleep(100 * time.Millisecond)
	}
}
