package cmd

import (
	"bufio"
	"cmp"
	"fmt"
	"iter"
	"os"

	"github.com/spf13/cobra"

	"github.com/deltagate/deltagate/api"
	"github.com/deltagate/deltagate/api/client"
	"github.com/deltagate/deltagate/cli/view"
	"github.com/deltagate/deltagate/text/display"
)

// tableLimit is for people only: a script must not be given part of a list unasked.
const tableLimit = 50

func newList() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   "List the files that match a filter, newest first",
		Example: "  deltagate list --data-source orders --created-after 2h\n" +
			"  deltagate list --name '*.csv' --metadata env=prod -o json",
		Args:              needs(0, 0, "no arguments; look for a name with --name"),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	filter := newFilterFlags(cmd)
	limit := cmd.Flags().Int("limit", 0, "list at most this `number` of files, or all with 0 (default 50 in a table, else all)")
	format := outputFlag(cmd, formatDID)
	filter.complete(cmd, asClient(cmd, func(cmd *cobra.Command, c *client.Client, _ []string) error {
		if *limit < 0 {
			return usagef("--limit must not be negative")
		}
		if *format == formatTable && !cmd.Flags().Changed("limit") {
			*limit = tableLimit
		}
		search := api.SearchRequest{Filter: filter.Filter, Limit: api.MaxSearchLimit}
		if *limit > 0 && *limit < search.Limit {
			search.Limit = *limit + 1 // one more tells whether the list is whole
		}
		return printFiles(c.Files(cmd.Context(), search), *format, *limit)
	}))
	completeFlags(cmd, cobra.NoFileCompletions, "limit")
	return cmd
}

func printFiles(files iter.Seq2[*api.DeltaFile, error], format string, limit int) (err error) {
	out := bufio.NewWriter(os.Stdout)
	table, count, more := view.NewTable(out), 0, false
	for file, searchErr := range files {
		if err, more = searchErr, limit > 0 && count == limit; err != nil || more {
			break
		}
		switch count++; format {
		case formatJSON:
			err = display.WriteJSON(out, file)
		case formatDID:
			_, err = fmt.Fprintln(out, display.Line(file.DID))
		default:
			table.File(file)
		}
		if err != nil {
			break
		}
	}
	if err = cmp.Or(err, table.Flush(), out.Flush()); err != nil || format != formatTable {
		return err
	}
	if more {
		fmt.Fprintf(os.Stderr, "These are the newest %d; --limit 0 lists all.\n", limit)
	} else if count == 0 {
		fmt.Fprintln(os.Stderr, "No files match.")
	}
	return nil
}
