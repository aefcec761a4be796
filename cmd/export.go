package cmd

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/deltagate/deltagate/api"
	"github.com/deltagate/deltagate/api/client"
	"github.com/deltagate/deltagate/cli/terminal"
	"github.com/deltagate/deltagate/text/display"
)

type exportFlags struct {
	archive        archiveFlags
	all, errors    bool
	errorSelection api.ExportErrorsRequest
	filter         *filterFlags
	format         *string
}

func newExport() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "export [DID...]",
		Short: "Save files and their records as a TAR that deltagate and DeltaFi can import",
		Long: "Save files and their records as a TAR that deltagate and DeltaFi can import.\n\n" +
			"Choose them by DID, by a filter, with --errors or with --all.",
		Example: "  deltagate export $DID -f one.tar\n" +
			"  deltagate export --data-source orders --created-after 3d -f orders.tar.gz\n" +
			"  deltagate export --errors --acknowledge --reason 'sent to support' -f errors.tar",
	}
	f, flags := &exportFlags{}, cmd.Flags()
	f.archive.register(flags)
	flags.BoolVar(&f.all, "all", false, "export every file")
	flags.BoolVar(&f.errors, "errors", false, "export unacknowledged errors, oldest first")
	f.errorSelection.MaxCount = flags.Int("max-count", 100, "with --errors: at most this `number`")
	flags.BoolVar(&f.errorSelection.Acknowledge, "acknowledge", false, "with --errors: acknowledge them once they are sent")
	flags.StringVar(&f.errorSelection.Reason, "reason", "", "with --acknowledge: `text` to store with the acknowledgement")
	f.filter, f.format = newFilterFlags(cmd), outputFlag(cmd)
	server := asClient(cmd, f.run)
	f.filter.complete(cmd, server)
	completeFlags(cmd, cobra.NoFileCompletions, "max-count", "reason")
	cmd.ValidArgsFunction = server.completeDIDs()
	return cmd
}

func (f *exportFlags) check(flags *pflag.FlagSet, dids []string) error {
	ways := 0
	for _, chosen := range []bool{len(dids) > 0, f.filter.typed(), f.errors, f.all} {
		if chosen {
			ways++
		}
	}
	switch {
	case ways != 1:
		return usagef("choose what to export in one way: DIDs, filter flags, --errors or --all")
	case !f.errors && (typed(flags.Lookup("acknowledge")) || typed(flags.Lookup("max-count"))):
		return usagef("--acknowledge and --max-count go with --errors")
	case !f.errorSelection.Acknowledge && typed(flags.Lookup("reason")):
		return usagef("--reason goes with --acknowledge")
	case *f.errorSelection.MaxCount < 1:
		return usagef("--max-count must be at least 1")
	}
	return nil
}

func (f *exportFlags) run(cmd *cobra.Command, c *client.Client, args []string) error {
	dids, err := didArgs(args...)
	if err != nil {
		return err
	}
	if err := f.check(cmd.Flags(), dids); err != nil {
		return err
	}
	// Before the request, since the server acknowledges what it has sent.
	out, err := f.archive.open()
	if err != nil {
		return err
	}
	defer out.Close()
	summary := os.Stdout
	if f.archive.toStdout() {
		summary = os.Stderr
	}

	progress := terminal.NewProgress("Exporting", true)
	done, err := f.export(cmd.Context(), c, dids, io.MultiWriter(out, progress))
	if err == nil {
		err = out.Commit()
	}
	progress.End()
	acknowledged := f.errors && f.errorSelection.Acknowledge
	_, unanswered := errors.AsType[*client.ConnectionError](err)
	switch {
	case err != nil && acknowledged && client.Status(err) == 0 && (done.Count > 0 || !unanswered):
		return fmt.Errorf("%w\nThe errors may be acknowledged all the same; `deltagate export --stage ERROR --acknowledged` exports them again", err)
	case err != nil:
		return err
	case *f.format == formatJSON:
		return display.WriteJSON(summary, done)
	case acknowledged:
		_, err = fmt.Fprintf(summary, "Exported and acknowledged %s (%s).\n", display.Files(done.Count), display.Size(done.Bytes))
	default:
		_, err = fmt.Fprintf(summary, "Exported %s (%s).\n", display.Files(done.Count), display.Size(done.Bytes))
	}
	return err
}

func (f *exportFlags) export(ctx context.Context, c *client.Client, dids []string, out io.Writer) (client.Exported, error) {
	switch {
	case f.errors:
		return c.ExportErrors(ctx, out, f.errorSelection)
	case len(dids) > 0:
		return c.Export(ctx, out, dids...)
	case f.all:
		return c.ExportMatching(ctx, out, api.Filter{})
	}
	return c.ExportMatching(ctx, out, f.filter.Filter)
}
