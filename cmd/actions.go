package cmd

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/deltagate/deltagate/api"
	"github.com/deltagate/deltagate/api/client"
	"github.com/deltagate/deltagate/cli/terminal"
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

func newAction(action client.Action, done string, cmd *cobra.Command) *cobra.Command {
	var request api.ActionRequest
	cmd.Flags().BoolVar(&request.DryRun, "dry-run", false, "only count the files")
	if action == client.Acknowledge {
		cmd.Flags().StringVar(&request.Reason, "reason", "", "`text` to store with the acknowledgement")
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
		request.Filter.DIDs = append(request.Filter.DIDs, dids...)
		result, err := c.Act(cmd.Context(), action, request)
		switch {
		case err != nil:
			return err
		case *format == formatJSON:
			return terminal.WriteJSON(os.Stdout, result)
		case request.DryRun:
			done = "Would " + string(action)
		}
		_, err = fmt.Fprintf(os.Stdout, "%s %s.\n", done, terminal.Files(result.Count))
		return err
	})
	filter.complete(cmd, server)
	cmd.ValidArgsFunction = server.completeDIDs()
	return cmd
}
