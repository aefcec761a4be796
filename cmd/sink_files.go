package cmd

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/deltagate/deltagate/dataplane/egresssink"
)

// listChunk is how many names are sorted together. The listing runs in the
// sink's own container, so it must not hold a huge directory in memory.
const listChunk = 100_000

func newSinkLs(dir *string) *cobra.Command {
	var l sinkLister
	cmd := &cobra.Command{
		Use:   "ls [PATH]",
		Short: "List a sink's files, with their sizes and times",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return inSink(*dir, filepath.Join(args...), func(root *os.Root, name string) error {
				info, err := root.Stat(name)
				if err != nil {
					return err
				}
				l.root, l.out = root, bufio.NewWriter(cmd.OutOrStdout())
				if info.IsDir() {
					err = l.list(name)
				} else {
					err = l.show(name)
				}
				return errors.Join(err, l.out.Flush())
			})
		},
	}
	cmd.Flags().BoolVarP(&l.recursive, "recursive", "R", false, "list subdirectories too")
	return cmd
}

func newSinkCat(dir *string) *cobra.Command {
	return &cobra.Command{
		Use:   "cat PATH",
		Short: "Print one of a sink's files",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return inSink(*dir, args[0], func(root *os.Root, name string) error {
				file, err := root.Open(name)
				if err != nil {
					return err
				}
				defer file.Close()
				_, err = io.Copy(cmd.OutOrStdout(), printable(file))
				return err
			})
		},
	}
}

// inSink calls use with the sink's directory and the name of path in it. The
// path is relative to that directory, or absolute.
func inSink(dir, path string, use func(root *os.Root, name string) error) error {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	name := filepath.Clean(path)
	if filepath.IsAbs(name) {
		name, err = filepath.Rel(dir, name)
	}
	if err != nil || !filepath.IsLocal(name) {
		return fmt.Errorf("%q is outside the sink's directory, %s", path, dir)
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return fmt.Errorf("--dir: %w", err)
	}
	defer root.Close()
	return use(root, name)
}

type sinkLister struct {
	root      *os.Root
	out       *bufio.Writer
	recursive bool
}

func (l *sinkLister) list(dir string) error {
	file, err := l.root.Open(dir)
	if err != nil {
		return err
	}
	defer file.Close()
	for {
		names, err := file.Readdirnames(listChunk)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		slices.Sort(names)
		for _, name := range names {
			// A consumer may take a file meanwhile.
			if err := l.show(filepath.Join(dir, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
	}
}

func (l *sinkLister) show(name string) error {
	info, err := l.root.Lstat(name)
	if err != nil || name == egresssink.PrivateDir {
		return err
	}
	size, shown := strconv.FormatInt(info.Size(), 10), name
	if info.IsDir() {
		size, shown = "-", name+"/"
	}
	if quoted := strconv.Quote(shown); quoted[1:len(quoted)-1] != shown {
		shown = quoted
	}
	_, err = fmt.Fprintf(l.out, "%12s  %s  %s\n", size, info.ModTime().UTC().Format(time.RFC3339), shown)
	if err == nil && info.IsDir() && l.recursive {
		return l.list(name)
	}
	return err
}
