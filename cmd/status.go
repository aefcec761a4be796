package cmd

import (
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/deltagate/deltagate/api/client"
	"github.com/deltagate/deltagate/cli/view"
	"github.com/deltagate/deltagate/text/display"
)

func newStatus() *cobra.Command {
	cmd := &cobra.Command{
		Use:               "status",
		Short:             "Show the rates, backlog and errors of each source and sink",
		Args:              needs(0, 0, "no arguments"),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	format := outputFlag(cmd)
	asClient(cmd, func(cmd *cobra.Command, c *client.Client, _ []string) error {
		status, err := c.Status(cmd.Context(), "")
		switch {
		case err != nil:
			return err
		case *format == formatJSON:
			return display.WriteJSON(os.Stdout, status)
		}
		return view.Status(os.Stdout, status, time.Now())
	})
	return cmd
}
