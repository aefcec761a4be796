package main

import (
	"fmt"
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// interruptForPeak reads VmHWM before it ends the process. The maximum in
// rusage will not do on Linux, where a child inherits it from its parent.
func (p *process) interruptForPeak() (int64, error) {
	defer p.interrupt()
	return p.highWaterMark()
}

// awaitPeak waits for the process to end. Its mark goes with it, so this is the last one seen.
func (p *process) awaitPeak() (peak int64) {
	for {
		if mark, err := p.highWaterMark(); err == nil {
			peak = max(peak, mark)
		}
		select {
		case <-p.exited:
			return peak
		case <-time.After(5 * time.Millisecond):
		}
	}
}

func (p *process) highWaterMark() (int64, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.cmd.Process.Pid))
	if err != nil {
		return 0, err
	}
	_, line, _ := strings.Cut(string(status), "VmHWM:")
	var peak int64
	if _, err := fmt.Sscan(line, &peak); err != nil {
		return 0, fmt.Errorf("read VmHWM: %w", err)
	}
	return peak * kiB, nil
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
