// Package services starts the real servers that tests and benchmarks run
// against, in directories of their own, and on loopback unless a host is named.
package services

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	"github.com/deltagate/deltagate/test/programs"
)

const patience = time.Minute

// Process is a running server.
type Process struct {
	// Address is its host and port.
	Address string

	cmd    *exec.Cmd
	exited chan struct{}
}

const loopback = "127.0.0.1"

// FreeAddresses sets each address to a different free port on loopback.
func FreeAddresses(addresses ...*string) error { return freeAddressesAt(loopback, addresses...) }

func freeAddressesAt(host string, addresses ...*string) error {
	for _, address := range addresses {
		listener, err := net.Listen("tcp", net.JoinHostPort(host, "0"))
		if err != nil {
			return err
		}
		defer listener.Close()
		*address = listener.Addr().String()
	}
	return nil
}

// home is a server's directory, and who runs it there.
type home struct {
	ctx   context.Context
	dir   string
	owner *syscall.Credential
	env   []string
}

// newHome makes dir. PostgreSQL and PgBouncer refuse root, so root runs every
// server as nobody, who must be able to pass through dir's parents.
func newHome(ctx context.Context, dir string) (*home, error) {
	h := &home{ctx: ctx, dir: dir, env: []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "LC_ALL=C"}}
	if err := os.Mkdir(dir, 0o700); err != nil || os.Geteuid() != 0 {
		return h, err
	}
	nobody, err := user.Lookup("nobody")
	if err != nil {
		return nil, err
	}
	uid, uidErr := strconv.Atoi(nobody.Uid)
	gid, gidErr := strconv.Atoi(nobody.Gid)
	h.owner = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
	return h, errors.Join(uidErr, gidErr, os.Chown(dir, uid, gid))
}

func (h *home) write(name, text string) error {
	return os.WriteFile(filepath.Join(h.dir, name), []byte(text), 0o644)
}

func (h *home) command(name string, args ...string) (*exec.Cmd, error) {
	file, err := programs.Find(h.ctx, name)
	cmd := exec.Command(file, args...)
	// In a group of its own it misses a Ctrl-C, and is stopped in its turn.
	cmd.Dir, cmd.Env, cmd.SysProcAttr = h.dir, h.env, &syscall.SysProcAttr{Setpgid: true, Credential: h.owner}
	return cmd, err
}

func (h *home) run(name string, args ...string) error {
	cmd, err := h.command(name, args...)
	if err != nil {
		return err
	}
	return programs.Complete(cmd)
}

// start returns once ready succeeds.
func (h *home) start(address string, ready func() error, name string, args ...string) (*Process, error) {
	cmd, err := h.command(name, args...)
	if err != nil {
		return nil, err
	}
	log, err := os.Create(filepath.Join(h.dir, "log"))
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &Process{Address: address, cmd: cmd, exited: make(chan struct{})}
	go func() {
		_ = cmd.Wait() // its log says more
		close(p.exited)
	}()
	ctx, cancel := context.WithTimeout(h.ctx, patience)
	defer cancel()
	for err = ready(); err != nil; err = ready() {
		select {
		case <-time.After(20 * time.Millisecond):
			continue
		case <-p.exited:
		case <-ctx.Done():
		}
		p.Stop()
		output, _ := os.ReadFile(log.Name())
		return nil, fmt.Errorf("%s did not get ready: %w\n%s", name, err, output[max(0, len(output)-2000):])
	}
	return p, nil
}

// Stop sends SIGINT, since on SIGTERM PostgreSQL waits for its clients.
func (p *Process) Stop() {
	_ = p.cmd.Process.Signal(os.Interrupt) // it fails only if the process has ended
	select {
	case <-p.exited:
	case <-time.After(patience / 6):
		_ = p.cmd.Process.Kill()
		<-p.exited
	}
}
