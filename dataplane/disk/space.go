package disk

import (
	"errors"
	"fmt"
	"os"

	"github.com/dustin/go-humanize"
	"golang.org/x/sys/unix"
)

// ErrFull means that a write would eat into the reserve of free space.
var ErrFull = errors.New("out of disk space")

// IsFull reports whether err comes from the reserve, a full disk or a quota.
func IsFull(err error) bool {
	return errors.Is(err, ErrFull) || errors.Is(err, unix.ENOSPC) || errors.Is(err, unix.EDQUOT)
}

// Space is a volume's size and what is left of it, in bytes.
type Space struct {
	Total, Free int64
}

// Reserve is the space that writers leave free, so that bookkeeping and
// deletion still work on a full volume: 5% of it, from 64 MiB to 2 GiB.
func (s Space) Reserve() int64 { return min(max(s.Total/20, 64<<20), 2<<30) }

// Space measures the volume that holds the directory.
func (d *Dir) Space() (Space, error) {
	if d.tap != nil && d.tap.Space != nil {
		return d.tap.Space(), nil
	}
	var stat unix.Statfs_t
	if err := unix.Fstatfs(int(d.self.Fd()), &stat); err != nil {
		return Space{}, os.NewSyscallError("statfs", err)
	}
	return Space{Total: int64(stat.Blocks) * int64(stat.Bsize), Free: int64(stat.Bavail) * int64(stat.Bsize)}, nil
}

// Need returns an error that wraps ErrFull unless size more bytes fit above the reserve.
func (d *Dir) Need(size int64) error {
	space, err := d.Space()
	if err != nil {
		return err
	}
	if space.Free-space.Reserve() < size {
		return fmt.Errorf("%w: %s free, of which %s is kept in reserve", ErrFull,
			humanize.IBytes(uint64(space.Free)), humanize.IBytes(uint64(space.Reserve())))
	}
	return nil
}
