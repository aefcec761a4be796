// Package programs finds the servers and tools that tests and benchmarks run,
// and installs those that are missing from conda-forge.
package programs

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// packages names the conda-forge package of each program.
var packages = map[string]string{
	"initdb":         "postgresql",
	"postgres":       "postgresql",
	"pg_dump":        "postgresql",
	"curl":           "curl",
	"garage":         "garage",
	"minio":          "minio-server",
	"etcd":           "etcd=3.4.16",
	"kube-apiserver": "kubernetes-server=1.34.3",
	"kubectl":        "kubernetes-client=1.34.3",
	"helm":           "kubernetes-helm=4.2.0",
	"docker-compose": "docker-compose=5.5.1",
}

// Need is Find for a test. Without the program the test is skipped, or fails if CI=true.
func Need(t testing.TB, name string) string {
	t.Helper()
	file, err := Find(t.Context(), name)
	if err != nil && os.Getenv("CI") == "true" {
		t.Fatal(err)
	}
	if err != nil {
		t.Skipf("NOT TESTED: %v", err)
	}
	return file
}

// Find returns the path of a program. It looks in KUBEBUILDER_ASSETS, then on
// PATH, and then in a cache that it fills with micromamba.
func Find(ctx context.Context, name string) (string, error) {
	if assets := os.Getenv("KUBEBUILDER_ASSETS"); assets != "" {
		if file, err := exec.LookPath(filepath.Join(assets, name)); err == nil {
			return file, nil
		}
	}
	file, err := exec.LookPath(name)
	if spec, known := packages[name]; err != nil && known {
		if file, err = install(ctx, name, spec); err != nil {
			err = fmt.Errorf("%s is not on PATH, and installing it failed: %w", name, err)
		}
	}
	return file, err
}

func install(ctx context.Context, name, spec string) (string, error) {
	cache, err := os.UserCacheDir()
	if os.Geteuid() == 0 {
		// PostgreSQL will run as another user, to whom root's home is closed.
		cache, err = "/var/cache", nil
	}
	if err != nil {
		return "", err
	}
	cache = filepath.Join(cache, "deltagate-programs")
	unlock, err := lock(cache)
	if err != nil {
		return "", err
	}
	defer unlock()

	prefix := filepath.Join(cache, strings.ReplaceAll(spec, "=", "-"))
	// The marker tells a finished installation from an interrupted one.
	marker := filepath.Join(prefix, "complete")
	if _, err := os.Stat(marker); err != nil {
		if err := create(ctx, prefix, spec); err != nil {
			return "", err
		}
		if err := os.WriteFile(marker, nil, 0o644); err != nil {
			return "", err
		}
	}
	return exec.LookPath(filepath.Join(prefix, "bin", name))
}

func create(ctx context.Context, prefix, spec string) error {
	micromamba, err := exec.LookPath("micromamba")
	if err != nil {
		return err
	}
	if err := os.RemoveAll(prefix); err != nil {
		return err
	}
	log.Printf("installing %s in %s", spec, prefix)
	return Complete(exec.CommandContext(ctx, micromamba, "create", "--yes", "--quiet", "--prefix", prefix,
		"--override-channels", "--channel", "conda-forge", spec))
}

// lock keeps apart the packages that "go test" runs at the same time.
func lock(dir string) (unlock func(), err error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	file, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	unlock = func() { _ = file.Close() }
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX); err != nil {
		unlock()
		return nil, fmt.Errorf("lock %s: %w", dir, err)
	}
	return unlock, nil
}

// Complete runs cmd to its end, and shows its output only if it fails.
func Complete(cmd *exec.Cmd) error {
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, output)
	}
	return nil
}
