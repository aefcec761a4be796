//go:build !linux

package main

import (
	"runtime"
	"syscall"
)

// interruptForPeak ends the process and returns its largest resident size.
func (p *process) interruptForPeak() (int64, error) {
	p.interrupt()
	return p.awaitPeak(), nil
}

// awaitPeak waits for the process to end.
func (p *process) awaitPeak() int64 {
	<-p.exited
	peak := int64(p.cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
	if runtime.GOOS != "darwin" { // The BSDs count in KiB.
		peak *= kiB
	}
	return peak
}

func spreadSubdirectories(string) {}
