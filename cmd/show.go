package cmd

import (
	"fmt"
	"math"
	"os"

	"github.com/spf13/cobra"

	"github.com/deltagate/deltagate/api/client"
	"github.com/deltagate/deltagate/cli/view"
	"github.com/deltagate/deltagate/text/display"
)

func newShow() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "show DID...",
		Short: "Show a file's record: metadata, annotations and deliveries",
		Args:  needs(1, math.MaxInt, "one DID or more; `deltagate list` shows them"),
	}
	format := outputFlag(cmd)
	cmd.ValidArgsFunction = asClient(cmd, func(cmd *cobra.Command, c *client.Client, args []string) error {
		dids, err := didArgs(args...)
		if err != nil {
			return err
		}
		for i, did := range dids {
			file, err := c.Get(cmd.Context(), did)
			switch {
			case err != nil:
			case *format == formatJSON:
				err = display.WriteJSON(os.Stdout, file)
			case i > 0:
				fmt.Fprintln(os.Stdout)
				fallthrough
			default:
				err = view.Record(os.Stdout, file)
			}
			if err != nil {
				return err
			}
		}
		return nil
	}).completeDIDs()
	return cmd
}
