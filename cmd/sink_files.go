package cmd

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/deltagate/deltagate/dataplane/egresssink"
)

func newSinkLs(dir *string) *cobra.Command {
	var recursive bool
	cmd := &cobra.Command{
		Use:   "ls [PATH]",
		Short: "List a sink's files, with their sizes and times",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			root, err := os.OpenRoot(*dir)
			if err != nil {
				return err
			}
			defer root.Close()
			return listSink(cmd.OutOrStdout(), root.FS(), path.Join(append([]string{"."}, args...)...), recursive)
		},
	}
	cmd.Flags().BoolVarP(&recursive, "recursive", "R", false, "list subdirectories too")
	return cmd
}

func listSink(out io.Writer, files fs.FS, start string, recursive bool) error {
	return fs.WalkDir(files, start, func(name string, entry fs.DirEntry, err error) error {
		var info fs.FileInfo
		if err == nil {
			info, err = entry.Info()
		}
		switch {
		case name != start && errors.Is(err, fs.ErrNotExist):
			return nil // a consumer took it meanwhile
		case err != nil:
			return err
		case name == egresssink.PrivateDir:
			return fs.SkipDir
		case name == start && info.IsDir():
			return nil
		}
		size := strconv.FormatInt(info.Size(), 10)
		if info.IsDir() {
			size, name = "-", name+"/"
		}
		if quoted := strconv.Quote(name); quoted[1:len(quoted)-1] != name {
			name = quoted
		}
		_, err = fmt.Fprintf(out, "%12s  %s  %s\n", size, info.ModTime().UTC().Format(time.RFC3339), name)
		if err == nil && info.IsDir() && !recursive {
			return fs.SkipDir
		}
		return err
	})
}

func newSinkCat(dir *string) *cobra.Command {
	return &cobra.Command{
		Use:   "cat PATH",
		Short: "Print one of a sink's files",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			file, err := os.OpenInRoot(*dir, args[0])
			if err != nil {
				return err
			}
			defer file.Close()
			_, err = io.Copy(cmd.OutOrStdout(), file)
			return err
		},
	}
}
