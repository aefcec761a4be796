package cmd

import (
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/deltagate/deltagate/dataplane/backend"
	"github.com/deltagate/deltagate/dataplane/store"
	"github.com/deltagate/deltagate/dataplane/upkeep"
	"github.com/deltagate/deltagate/text/display"
)

func newVerify() *cobra.Command {
	var location backend.Location
	var prune bool
	cmd := &cobra.Command{
		Use:   "verify",
		Short: "Check all content against its records, and list objects that no record names",
		Args:  cobra.NoArgs,
	}
	registerLocation(cmd.Flags(), &location)
	cmd.Flags().BoolVar(&prune, "prune", false, "delete the objects that no record names; beside a server, or in S3, those a day old")
	minAge := cmd.Flags().Duration("min-age", store.PruneAge, "with --prune on a shared store: the least `age`; lower it only with every replica stopped")
	format := outputFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		b, err := location.Open(cmd.Context(), backend.Visit)
		if err != nil {
			return err
		}
		defer b.Close()
		var pruneBefore time.Time
		switch {
		case !prune:
		case location.Shared():
			pruneBefore = time.Now().Add(-*minAge)
		case b.Dir.Lock() == nil:
			pruneBefore = time.Now() // no server runs, or can start
		default:
			pruneBefore = time.Now().Add(-store.PruneAge)
		}
		report, err := withSteps(func(progress upkeep.Progress) (*upkeep.Report, error) {
			return upkeep.Verify(cmd.Context(), b, pruneBefore, progress)
		})
		if err != nil {
			return err
		}
		if *format == formatJSON {
			return errors.Join(display.WriteJSON(cmd.OutOrStdout(), report), reportDamage(io.Discard, report.Damaged))
		}
		for _, stray := range report.Strays {
			fmt.Fprintf(cmd.OutOrStdout(), "%s  %s  %s  %s\n", map[bool]string{false: "unknown", true: "pruned "}[stray.Pruned],
				stray.Name, stray.Modified.Format(time.RFC3339), display.Size(stray.Size))
		}
		err = reportDamage(cmd.OutOrStdout(), report.Damaged)
		fmt.Fprintf(cmd.OutOrStdout(), "Read %s: %d damaged, %d unknown objects.\n", display.Size(report.Bytes), len(report.Damaged), len(report.Strays))
		return err
	}
	return cmd
}
