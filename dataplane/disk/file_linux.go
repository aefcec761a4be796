package disk

import (
	"os"

	"golang.org/x/sys/unix"
)

func syncData(file *os.File) error {
	if err := unix.Fdatasync(int(file.Fd())); err != nil {
		return &os.PathError{Op: "fdatasync", Path: file.Name(), Err: err}
	}
	return nil
}
