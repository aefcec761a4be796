package main

import (
	"os"
	"os/exec"
	"path"
	"path/filepath"

	"github.com/deltagate/deltagate/test/programs"
)

const module = "github.com/deltagate/deltagate"

// ownPrograms are built from these packages of the module.
var ownPrograms = map[string]string{
	"deltagate": "",
	"baseline":  "test/bench/baseline",
	"plainsink": "test/bench/plainsink",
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
		build := exec.CommandContext(r.ctx, "go", "build", "-o", file, path.Join(module, pkg))
		build.Env = append(os.Environ(), "CGO_ENABLED=0")
		err = programs.Complete(build)
	default:
		file, err = programs.Find(r.ctx, name)
	}
	if err == nil {
		r.programs[name] = file
	}
	return file, err
}
