package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"path"
	"path/filepath"
)

const module = "github.com/deltagate/deltagate"

// ownPrograms are built from these packages of the module.
var ownPrograms = map[string]string{
	"deltagate": "",
	"baseline":  "test/bench/baseline",
	"plainsink": "test/bench/plainsink",
}

// condaPackages provide the other programs where PATH does not.
var condaPackages = map[string]string{
	"initdb":   "postgresql",
	"postgres": "postgresql",
	"minio":    "minio-server",
}

// program returns the path of a program, which it builds or installs at its first use.
func (r *run) program(name string) (file string, err error) {
	if file, ok := r.programs[name]; ok {
		return file, nil
	}
	pkg, own := ownPrograms[name]
	switch {
	case name == "deltagate" && r.binary != "":
		file, err = filepath.Abs(r.binary)
	case own:
		file = filepath.Join(r.root, name)
		err = r.tool("go", "build", "-o", file, path.Join(module, pkg))
	default:
		if file, err = exec.LookPath(name); err != nil {
			file, err = r.install(name)
		}
	}
	if err == nil {
		r.programs[name] = file
	}
	return file, err
}

func (r *run) install(name string) (string, error) {
	cache, err := os.UserCacheDir()
	if os.Geteuid() == 0 {
		// PostgreSQL will run as another user, to whom root's home is closed.
		cache, err = "/var/cache", nil
	}
	if err != nil {
		return "", err
	}
	prefix := filepath.Join(cache, "deltagate-bench", condaPackages[name])
	file := filepath.Join(prefix, "bin", name)
	if _, err := exec.LookPath(file); err == nil {
		return file, nil
	}
	log.Printf("installing %s in %s", condaPackages[name], prefix)
	err = r.tool("micromamba", "create", "--yes", "--quiet", "--prefix", prefix,
		"--override-channels", "--channel", "conda-forge", condaPackages[name])
	if err != nil {
		return "", fmt.Errorf("%s is not on PATH, and installing it failed: %w", name, err)
	}
	return file, nil
}

func (r *run) tool(name string, args ...string) error {
	cmd := exec.CommandContext(r.ctx, name, args...)
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	return complete(cmd)
}

// complete runs cmd to its end, and shows its output only if it fails.
func complete(cmd *exec.Cmd) error {
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, output)
	}
	return nil
}
