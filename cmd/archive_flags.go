package cmd

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/spf13/pflag"

	"github.com/deltagate/deltagate/cli/outfile"
	"github.com/deltagate/deltagate/cli/terminal"
)

// archiveFlags say where an export or a backup goes.
type archiveFlags struct {
	file  string
	force bool
}

func (f *archiveFlags) register(flags *pflag.FlagSet) {
	flags.StringVarP(&f.file, "file", "f", "-", "`path` to write, gzipped if it ends in .gz or .tgz; - is standard output")
	flags.BoolVar(&f.force, "force", false, "replace the file if it exists")
}

func (f *archiveFlags) toStdout() bool { return f.file == "-" || f.file == "/dev/stdout" }

func (f *archiveFlags) open() (*outfile.File, error) {
	if f.toStdout() {
		if terminal.Is(os.Stdout) {
			return nil, usagef("an archive is not for a terminal; name a file with -f, or redirect the output")
		}
		return outfile.Stream(os.Stdout)
	}
	out, err := outfile.Create(f.file, f.force)
	if errors.Is(err, fs.ErrExist) {
		err = fmt.Errorf("%w; choose another name, or replace it with --force", err)
	}
	return out, err
}
