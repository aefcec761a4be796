package pull

import (
	"cmp"
	"context"
	"errors"
	"io"
	"path"

	"golang.org/x/sys/unix"
)

func fileStamp(stat *unix.Stat_t) int64 {
	return hashOf(stat.Size, stat.Mtim.Nano(), stat.Ctim.Nano(), int64(stat.Ino))
}

// open goes below os.File, whose bookkeeping would double the system calls for a small file.
func (t *tree) open(_ context.Context, o *original) (io.ReadCloser, error) {
	fd, err := openAt(o.folder.fd, path.Base(o.path), 0)
	if errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ELOOP) {
		return nil, errChanged
	} else if err != nil {
		return nil, err
	}
	return &steadyFile{fd: fd, original: o}, nil
}

// steadyFile ends well only if the file is still as the listing showed it.
type steadyFile struct {
	*original
	fd     int
	offset int64
}

func (f *steadyFile) Read(p []byte) (int, error) {
	end := io.EOF
	if left := f.size - f.offset; left > 0 {
		n, err := retry(func() (int, error) { return unix.Pread(f.fd, p[:min(int64(len(p)), left)], f.offset) })
		if n > 0 || err == nil && len(p) == 0 {
			f.offset += int64(n)
			return n, nil
		}
		end = cmp.Or(err, errors.New("it holds less than its size says"))
	}
	var stat unix.Stat_t
	if _, err := retry(func() (int, error) { return 0, unix.Fstat(f.fd, &stat) }); err != nil {
		return 0, err
	}
	if fileStamp(&stat) != f.stamp {
		return 0, errChanged
	}
	return 0, end
}

func (f *steadyFile) Close() error { return unix.Close(f.fd) }

// openAt follows no link, and does not wait if a pipe has taken a file's place.
func openAt(dir int, name string, flags int) (int, error) {
	return retry(func() (int, error) {
		return unix.Openat(dir, name, flags|unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_NOCTTY|unix.O_CLOEXEC, 0)
	})
}

func lstatAt(dir int, name string) (stat unix.Stat_t, err error) {
	_, err = retry(func() (int, error) { return 0, unix.Fstatat(dir, name, &stat, unix.AT_SYMLINK_NOFOLLOW) })
	return stat, err
}

// retry is for network and FUSE file systems, where the runtime's signals interrupt calls.
func retry(call func() (int, error)) (int, error) {
	for {
		if n, err := call(); !errors.Is(err, unix.EINTR) {
			return n, err
		}
	}
}
