package cmd

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"

	"github.com/spf13/cobra"

	"github.com/deltagate/deltagate/api"
	"github.com/deltagate/deltagate/api/client"
	"github.com/deltagate/deltagate/cli/terminal"
	"github.com/deltagate/deltagate/text/display"
)

var rangePattern = regexp.MustCompile(`^(\d+-\d*|-\d+)?$`)

func newCat() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "cat DID",
		Short: "Write a file's content to standard output",
		Long: "Write a file's content to standard output.\n\n" +
			"A terminal is shown no control characters; a file or a pipe gets the exact bytes.\n" +
			"--flow, --action and --content pick a place in the history of a file imported from DeltaFi.",
		Example: "  deltagate cat $DID > report.csv\n  deltagate cat $DID --range 0-1023\n  deltagate cat $DID --flow 1 --action 0",
		Args:    needs(1, 1, "one DID; `deltagate list` shows them"),
	}
	var which api.ContentRequest
	flags := cmd.Flags()
	byteRange := flags.StringP("range", "r", "", "only these `bytes`: 0-99 are the first 100, 100- the rest, -100 the last 100")
	flags.IntVar(&which.FlowNumber, "flow", 0, "the flow's `number`; 0 is ingress")
	action := flags.Int("action", 0, "`index` of the action whose output to read (default: the flow's input)")
	flags.IntVar(&which.ContentIndex, "content", 0, "`index` among the contents there")
	completeFlags(cmd, cobra.NoFileCompletions, "range", "flow", "action", "content")
	cmd.ValidArgsFunction = asClient(cmd, func(cmd *cobra.Command, c *client.Client, args []string) error {
		dids, err := didArgs(args...)
		if err != nil {
			return err
		}
		if !rangePattern.MatchString(*byteRange) {
			return usagef("--range must be FIRST-LAST, FIRST- or -COUNT, in bytes from 0")
		}
		if which.DID = dids[0]; flags.Changed("action") {
			which.ActionIndex = action
		}
		content, err := c.Content(cmd.Context(), which, *byteRange)
		if client.Status(err) == http.StatusRequestedRangeNotSatisfiable {
			return fmt.Errorf("the content has no bytes %s; `deltagate show` gives its size", *byteRange)
		} else if err != nil {
			return err
		}
		defer content.Close()
		return printContent(content)
	}).completeOneDID
	return cmd
}

func printContent(content *client.Content) error {
	// At the end of a pipe may be a pager, which a bar would draw over.
	info, err := os.Stdout.Stat()
	progress := terminal.NewProgress("Downloading", err == nil && info.Mode().IsRegular())
	defer progress.End()
	progress.Expect(content.Size)
	_, err = io.Copy(os.Stdout, printable(io.TeeReader(content, progress)))
	return err
}

// printable leaves content as it is, unless standard output is a terminal.
func printable(content io.Reader) io.Reader {
	if terminal.Is(os.Stdout) {
		return display.Harmless(content)
	}
	return content
}
