// Package binary builds and runs the real deltagate for tests that need a process.
package binary

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// Path is the binary, once Main has built it.
var Path string

// Main builds the binary and runs the tests. Call it from TestMain.
func Main(m *testing.M) {
	dir, err := os.MkdirTemp("", "deltagate-")
	if err != nil {
		panic(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	Path = filepath.Join(dir, "deltagate")
	if output, err := exec.Command("go", "build", "-o", Path, "github.com/deltagate/deltagate").CombinedOutput(); err != nil {
		panic(fmt.Sprintf("build deltagate: %v\n%s", err, output))
	}
	m.Run()
}

// Process is a running `deltagate serve`.
type Process struct {
	URL string
	cmd *exec.Cmd
}

// Serve starts a server on a free port, and returns once it listens. The end of the test kills it.
func Serve(t testing.TB, dataDir string, flags ...string) *Process {
	t.Helper()
	p := &Process{cmd: exec.Command(Path, append([]string{"serve", "--data-dir", dataDir, "--listen", "127.0.0.1:0", "--sink-listen", "off", "--audit-log", os.DevNull}, flags...)...)}
	var log bytes.Buffer
	p.cmd.Stderr = &log
	stdout, err := p.cmd.StdoutPipe()
	if err == nil {
		err = p.cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if p.Kill(); t.Failed() {
			t.Logf("the server's log:\n%s", &log)
		}
	})
	greeting, err := bufio.NewReader(stdout).ReadString('\n')
	if err != nil {
		t.Fatalf("the server did not start: %v", err)
	}
	go func() { _, _ = io.Copy(io.Discard, stdout) }()
	p.URL = strings.TrimSpace(strings.TrimPrefix(greeting, "deltagate is listening on "))
	return p
}

// Kill ends the process with no chance to clean up.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill() // it may have ended already
	_ = p.cmd.Wait()
}

// Stop asks for a graceful stop and returns how the process ended.
func (p *Process) Stop() error {
	if err := p.cmd.Process.Signal(syscall.SIGTERM); err != nil {
		return err
	}
	return p.cmd.Wait()
}
