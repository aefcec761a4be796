package cmd

import (
	"fmt"
	"math"
	"net/http"
	"os"

	"github.com/spf13/cobra"

	"github.com/deltagate/deltagate/api/client"
	"github.com/deltagate/deltagate/text/argument"
	"github.com/deltagate/deltagate/text/display"
)

func newAnnotate() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "annotate DID KEY=VALUE...",
		Short:   "Add annotations to a file",
		Example: "  deltagate annotate $DID reviewed=yes ticket=OPS-12",
		Args:    needs(2, math.MaxInt, "a DID and at least one KEY=VALUE"),
	}
	overwrite := cmd.Flags().Bool("overwrite", false, "replace the value of a key that has one")
	format := outputFlag(cmd)
	cmd.ValidArgsFunction = asClient(cmd, func(cmd *cobra.Command, c *client.Client, args []string) error {
		dids, err := didArgs(args[0])
		if err != nil {
			return err
		}
		added := struct {
			DID         string            `json:"did"`
			Annotations map[string]string `json:"annotations"`
		}{dids[0], map[string]string{}}
		for _, pair := range args[1:] {
			if err := argument.AddPair(added.Annotations, pair); err != nil {
				return usageError{err}
			}
		}
		switch err := c.Annotate(cmd.Context(), added.DID, added.Annotations, *overwrite); {
		case client.Status(err) == http.StatusConflict:
			return fmt.Errorf("%w\nOn the command line, allowOverwrites is --overwrite", err)
		case err != nil:
			return err
		case *format == formatJSON:
			return display.WriteJSON(os.Stdout, added)
		}
		_, err = fmt.Fprintf(os.Stdout, "Set %s on %s.\n", countOf(len(added.Annotations), "annotation"), added.DID)
		return err
	}).completeOneDID
	return cmd
}
