package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// process is a program that a run started.
type process struct {
	cmd      *exec.Cmd
	measured bool // it is deltagate: its memory counts, and it must stop cleanly
	logFile  string
	exited   chan struct{}
}

// command prepares a program to run in the run's directory. Of the caller's
// environment it gets only Go's settings (GOGC, say): a DELTAGATE_DATABASE_URL
// must not turn the benchmark on a real store.
func (r *run) command(name string, args ...string) (*exec.Cmd, error) {
	file, err := r.program(name)
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(file, args...)
	cmd.Dir = r.dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + r.dir, "LC_ALL=C"}
	for _, setting := range os.Environ() {
		if strings.HasPrefix(setting, "GO") {
			cmd.Env = append(cmd.Env, setting)
		}
	}
	// In a group of its own it misses a Ctrl-C, and is stopped in its turn.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	return cmd, nil
}

// launch starts cmd, and logs whatever output of it has no other place.
func (r *run) launch(cmd *exec.Cmd) (*process, error) {
	logFile, err := os.CreateTemp(r.dir, "log-")
	if err != nil {
		return nil, err
	}
	defer logFile.Close()
	if cmd.Stderr = logFile; cmd.Stdout == nil {
		cmd.Stdout = logFile
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &process{cmd: cmd, measured: cmd.Path == r.programs["deltagate"], logFile: logFile.Name(), exited: make(chan struct{})}
	go func() {
		_ = cmd.Wait() // The outcome is read from ProcessState.
		close(p.exited)
	}()
	return p, nil
}

// start starts a server and returns how long it took until ready succeeded.
func (r *run) start(cmd *exec.Cmd, ready func() error) (time.Duration, error) {
	began := time.Now()
	p, err := r.launch(cmd)
	if err != nil {
		return 0, err
	}
	r.processes = append(r.processes, p)
	for {
		err := ready()
		if err == nil {
			return time.Since(began), nil
		}
		if !p.running() || time.Since(began) > patience {
			return 0, fmt.Errorf("%s did not get ready: %w", filepath.Base(cmd.Path), err)
		}
		if err := r.sleep(5 * time.Millisecond); err != nil {
			return 0, err
		}
	}
}

func (p *process) running() bool {
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

// stop ends the process and, if it is measured, returns its peak memory in bytes.
func (p *process) stop() (int64, error) {
	if !p.running() {
		return 0, p.failure("ended by itself")
	}
	if !p.measured {
		p.interrupt()
		return 0, nil
	}
	peak, err := p.interruptForPeak()
	if !p.cmd.ProcessState.Success() {
		err = errors.Join(err, p.failure("did not stop cleanly"))
	}
	return peak, err
}

func (p *process) interrupt() {
	_ = p.cmd.Process.Signal(os.Interrupt) // It fails only if the process has ended.
	select {
	case <-p.exited:
	case <-time.After(patience):
		_ = p.cmd.Process.Kill()
		<-p.exited
	}
}

func (p *process) failure(what string) error {
	output, err := os.ReadFile(p.logFile)
	tail := output[max(0, len(output)-2*kiB):]
	return errors.Join(fmt.Errorf("%s %s (%s):\n%s", filepath.Base(p.cmd.Path), what, p.cmd.ProcessState, tail), err)
}

// memory reads a size, in bytes, from the status that Linux keeps of the process.
func (p *process) memory(field string) (int64, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.cmd.Process.Pid))
	if err != nil {
		return 0, err
	}
	_, line, _ := strings.Cut(string(status), field+":")
	var size int64
	if _, err := fmt.Sscan(line, &size); err != nil {
		return 0, fmt.Errorf("read %s: %w", field, err)
	}
	return size * kiB, nil
}
