package main

import (
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// interruptForPeak reads VmHWM before it ends the process. The maximum in
// rusage will not do on Linux, where a child inherits it from its parent.
func (p *process) interruptForPeak() (int64, error) {
	defer p.interrupt()
	return p.memory("VmHWM")
}

// awaitPeak waits for the process to end. Its mark goes with it, so this is the last one seen.
func (p *process) awaitPeak() (peak int64) {
	for {
		if mark, err := p.memory("VmHWM"); err == nil {
			peak = max(peak, mark)
		}
		select {
		case <-p.exited:
			return peak
		case <-time.After(5 * time.Millisecond):
		}
	}
}

// spreadSubdirectories asks ext4 to put each new subdirectory of dir in another
// part of the disk, like `chattr +T`. Without a journal, ext4 steps over freshly
// deleted inodes one by one, so a run where the last one lay creates files at a
// fraction of the speed. Other file systems refuse the hint and do not need it.
func spreadSubdirectories(dir string) {
	const topDir = 0x20000 // FS_TOPDIR_FL
	file, err := os.Open(dir)
	if err != nil {
		return
	}
	defer file.Close()
	if flags, err := unix.IoctlGetUint32(int(file.Fd()), unix.FS_IOC_GETFLAGS); err == nil {
		_ = unix.IoctlSetPointerInt(int(file.Fd()), unix.FS_IOC_SETFLAGS, int(flags|topDir))
	}
}
