package disk

import "golang.org/x/sys/unix"

// SetDirect switches writes past the page cache on or off, and reports whether
// they now go past it; some file systems refuse. Direct writes must come from
// an AlignedBuffer, in whole multiples of DirectAlignment.
func (f *File) SetDirect(on bool) bool {
	flags := 0
	if on {
		flags = unix.O_DIRECT
	}
	_, err := unix.FcntlInt(f.file.Fd(), unix.F_SETFL, flags)
	return on && err == nil
}
