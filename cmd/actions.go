package cmd

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/deltagate/deltagate/api"
	"github.com/deltagate/deltagate/api/client"
	"github.com/deltagate/deltagate/cli/terminal"
	"github.com/deltagate/deltagate/cli/view"
	"github.com/deltagate/deltagate/text/display"
)

func newResume() *cobra.Command {
	return newAction(client.Resume, "Resumed", &cobra.Command{
		Use:     "resume [DID...]",
		Short:   "Try failed and waiting deliveries again now; complete ones are not repeated",
		Example: "  deltagate resume $DID\n  deltagate resume --sink archive --error-cause 'permission denied'",
	})
}

func newCancel() *cobra.Command {
	return newAction(client.Cancel, "Cancelled", &cobra.Command{
		Use:     "cancel [DID...]",
		Short:   "End failed and waiting deliveries for good; the files stay stored",
		Example: "  deltagate cancel --sink retired --dry-run",
	})
}

func newAck() *cobra.Command {
	return newAction(client.Acknowledge, "Acknowledged", &cobra.Command{
		Use:     "ack [DID...]",
		Aliases: []string{"acknowledge"},
		Short:   "Mark errors as dealt with",
		Example: "  deltagate ack --data-source orders --reason 'the sender will resend'",
	})
}

func newReplay() *cobra.Command {
	return newAction(client.Replay, "Replayed", &cobra.Command{
		Use:   "replay [DID...]",
		Short: "Send files again as new ones, along today's routes or to one sink",
		Example: "  deltagate replay $DID --to archive\n" +
			"  deltagate replay --data-source orders --created-after 6h --dry-run",
	})
}

func newDelete() *cobra.Command {
	return newAction(client.Delete, "Deleted", &cobra.Command{
		Use:     "delete [DID...]",
		Aliases: []string{"rm"},
		Short:   "Delete files with their content for good, delivered or not",
		Example: "  deltagate delete $DID\n  deltagate delete --stage complete --created-before 30d",
	})
}

func newAction(action client.Action, done string, cmd *cobra.Command) *cobra.Command {
	var request api.ActionRequest
	cmd.Flags().BoolVar(&request.DryRun, "dry-run", false, "only count the files")
	ask := false
	switch action {
	case client.Acknowledge:
		cmd.Flags().StringVar(&request.Reason, "reason", "", "`text` to store with the acknowledgement")
	case client.Replay:
		cmd.Flags().Func("to", "send only to this `sink`", func(name string) error {
			if request.To = api.SinkName(name); name == "" {
				return errors.New("it is empty") // an unset variable must not mean every sink
			}
			return nil
		})
	case client.Delete:
		ask = terminal.Is(os.Stdin) && terminal.Is(os.Stderr)
		cmd.Flags().BoolP("yes", "y", false, "on a terminal, delete by filter without asking")
	}
	filter, format := newFilterFlags(cmd), outputFlag(cmd)
	server := asClient(cmd, func(cmd *cobra.Command, c *client.Client, args []string) error {
		dids, err := didArgs(args...)
		if err != nil {
			return err
		}
		if len(dids) == 0 && !filter.typed() {
			return usagef("say which files, by DID or with filter flags")
		}
		request.Filter = filter.Filter
		if len(dids) > 0 && !typed(cmd.Flags().Lookup("did")) {
			request.Filter.DIDs = nil // DELTAGATE_DID must not add a file to those that were named
		}
		request.Filter.DIDs = append(request.Filter.DIDs, dids...)
		if yes, _ := cmd.Flags().GetBool("yes"); ask && !yes && !request.DryRun && len(request.Filter.DIDs) == 0 {
			if err := confirmDelete(cmd.Context(), c, &request); err != nil {
				return err
			}
		}
		result, err := c.Act(cmd.Context(), action, request)
		switch {
		case err != nil:
			return err
		case *format == formatJSON:
			return display.WriteJSON(os.Stdout, result)
		case request.DryRun:
			done = "Would " + string(action)
		}
		_, err = fmt.Fprintf(os.Stdout, "%s %s.\n", done, view.Outcome(result))
		return err
	})
	filter.complete(cmd, server)
	if action == client.Replay {
		completeFlags(cmd, server.completeSinks(), "to")
	}
	cmd.ValidArgsFunction = server.completeDIDs()
	return cmd
}

// confirmDelete asks with a count, and narrows request to the files that were there by then.
func confirmDelete(ctx context.Context, c *client.Client, request *api.ActionRequest) error {
	newest, err := c.Search(ctx, api.SearchRequest{Filter: request.Filter, Limit: 1})
	if err != nil {
		return err
	}
	if len(newest.DeltaFiles) == 0 {
		request.Filter.DIDs = []string{}
		return nil
	}
	request.Filter.CreatedBefore = newest.DeltaFiles[0].Created.Add(time.Millisecond)
	count, err := c.Act(ctx, client.Delete, api.ActionRequest{Filter: request.Filter, DryRun: true})
	if err != nil {
		return err
	}
	if !terminal.Confirm(ctx, "Delete "+view.Outcome(count)+"?") {
		return errors.New("nothing was deleted")
	}
	return nil
}
