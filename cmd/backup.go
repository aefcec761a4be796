package cmd

import (
	"fmt"
	"io"
	"os"

	"github.com/klauspost/compress/gzip"
	"github.com/spf13/cobra"

	"github.com/deltagate/deltagate/cli/outfile"
	"github.com/deltagate/deltagate/dataplane/upkeep"
	"github.com/deltagate/deltagate/text/display"
)

func newBackup() *cobra.Command {
	var dataDir string
	var archive archiveFlags
	cmd := &cobra.Command{
		Use:     "backup",
		Short:   "Copy an embedded store as it is at one instant, while its server runs",
		Example: "  deltagate backup -f store.tar\n  kubectl exec deploy/deltagate -- deltagate backup > store.tar",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			out, err := archive.open()
			if err != nil {
				return err
			}
			defer out.Close()
			manifest, err := withSteps(func(progress upkeep.Progress) (*upkeep.Manifest, error) {
				return upkeep.Backup(cmd.Context(), dataDir, out, progress)
			})
			if err == nil {
				err = out.Commit()
			}
			if err != nil {
				return err
			}
			fmt.Fprintf(os.Stderr, "Backed up the catalog and %s of content.\n", display.Size(manifest.Bytes))
			if manifest.Missing > 0 {
				return partialError{fmt.Errorf("the store had lost %d objects already; deltagate verify names their files", manifest.Missing)}
			}
			return nil
		},
	}
	registerDataDir(cmd.Flags(), &dataDir)
	archive.register(cmd.Flags())
	return cmd
}

func newRestore() *cobra.Command {
	var dataDir string
	cmd := &cobra.Command{
		Use:   "restore FILE",
		Short: "Make an embedded store from a backup; - is standard input",
		Args:  needs(1, 1, "a backup, or - for standard input"),
		RunE: func(cmd *cobra.Command, args []string) error {
			backup, size, err := openBackup(args[0])
			if err != nil {
				return err
			}
			defer backup.Close()
			report, err := withSteps(func(progress upkeep.Progress) (*upkeep.Report, error) {
				return upkeep.Restore(cmd.Context(), dataDir, backup, size, progress)
			})
			if err != nil {
				return err
			}
			fmt.Fprintf(cmd.OutOrStdout(), "Restored and verified %s of content in %s.\n", display.Size(report.Bytes), dataDir)
			return reportDamage(cmd.OutOrStdout(), report.Damaged)
		},
	}
	registerDataDir(cmd.Flags(), &dataDir)
	return cmd
}

func openBackup(name string) (_ io.ReadCloser, size int64, err error) {
	file := os.Stdin
	if name != "-" {
		if file, err = os.Open(name); err != nil {
			return nil, 0, err
		}
	}
	if outfile.Gzipped(name) {
		inflated, err := gzip.NewReader(file)
		if err != nil {
			return nil, 0, fmt.Errorf("read %s: %w", name, err)
		}
		return inflated, 0, nil
	}
	info, err := file.Stat()
	if err != nil {
		return nil, 0, err
	}
	return file, info.Size(), nil
}
