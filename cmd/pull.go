package cmd

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/deltagate/deltagate/api/client"
)

func newPull() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "pull DATA_SOURCE",
		Short: "Have a data source fetch now, ahead of its schedule",
		Args:  needs(1, 1, "the name of a data source that has a pull"),
	}
	cmd.ValidArgsFunction = asClient(cmd, func(cmd *cobra.Command, c *client.Client, args []string) error {
		if err := c.Pull(cmd.Context(), strings.ToLower(strings.TrimSpace(args[0]))); err != nil {
			return err
		}
		_, err := fmt.Fprintln(os.Stdout, "The pull will run now; `deltagate status` shows how it went.")
		return err
	}).completeDataSources()
	return cmd
}
