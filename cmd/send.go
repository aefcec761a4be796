package cmd

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"mime"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/deltagate/deltagate/api/client"
	"github.com/deltagate/deltagate/cli/send"
	"github.com/deltagate/deltagate/cli/terminal"
	"github.com/deltagate/deltagate/dataplane/deltafile"
	"github.com/deltagate/deltagate/dataplane/ingest"
	"github.com/deltagate/deltagate/text/argument"
	"github.com/deltagate/deltagate/text/display"
)

const (
	// Each request in flight holds a pack in memory.
	maxParallel = 16
	// More retries could outlast the idempotency key.
	maxRetries = 100
)

type sendFlags struct {
	send.Options
	metadataFile string
	format       *string
}

func newSend() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "send [PATH...]",
		Short: "Send files, directories or standard input",
		Long: "Send files, directories or standard input, and print each file's DID once it is durable.\n\n" +
			"A directory's files are named by their paths within it; among several arguments,\n" +
			"its own name comes first. - or no argument is standard input, which needs --name.\n" +
			"Requests that fail are repeated in a way that stores no file twice.",
		Example: "  deltagate send report.csv\n" +
			"  deltagate send --data-source orders -m env=prod outbox/\n" +
			"  pg_dump shop | deltagate send --name shop.sql",
	}
	f, flags := &sendFlags{Options: send.Options{Metadata: map[string]string{}, Backoff: 500 * time.Millisecond}}, cmd.Flags()
	flags.StringVarP(&f.DataSource, "data-source", "s", "default", "the data `source` to send to")
	flags.StringVarP(&f.Name, "name", "n", "", "`name` to store a single file under")
	flags.StringVarP(&f.MediaType, "media-type", "t", "", "media `type` of every file (default: by its extension)")
	pairsFlag(flags, f.Metadata, "metadata", "m", "`KEY=VALUE` for every file; repeatable")
	flags.StringVar(&f.metadataFile, "metadata-file", "", "`file` with a JSON object of metadata, which --metadata overrides")
	flags.BoolVarP(&f.FollowLinks, "follow-links", "L", false, "follow the symbolic links in directories")
	flags.IntVarP(&f.Parallel, "parallel", "p", 4, "`number` of requests at a time")
	flags.IntVar(&f.Retries, "retries", 5, "`number` of times to repeat a request that may yet succeed")
	f.format = outputFlag(cmd, formatDID)
	completeFlags(cmd, asClient(cmd, f.run).completeDataSources(), "data-source")
	completeFlags(cmd, words("application/json", "application/octet-stream", "application/xml", "text/csv", "text/plain"), "media-type")
	completeFlags(cmd, cobra.NoFileCompletions, "name", "metadata", "parallel", "retries")
	return cmd
}

func (f *sendFlags) check(paths []string) error {
	info, err := os.Stat(paths[0])
	switch {
	case f.Name != "" && (len(paths) > 1 || paths[0] != send.Stdin && err == nil && info.IsDir()):
		return usagef("--name is for a single file")
	case f.Name == "" && slices.Contains(paths, send.Stdin):
		return usagef("name the files to send, or send standard input alone and with --name")
	case f.DataSource == "":
		return usagef("--data-source is empty")
	case f.Parallel < 1 || f.Parallel > maxParallel:
		return usagef("--parallel must be from 1 to %d", maxParallel)
	case f.Retries < 0 || f.Retries > maxRetries:
		return usagef("--retries must be from 0 to %d", maxRetries)
	}
	if essence, _, err := mime.ParseMediaType(f.MediaType); f.MediaType != "" && (err != nil || !strings.Contains(essence, "/")) {
		return usagef("--media-type %.100q is not like text/csv", f.MediaType)
	}
	return nil
}

func (f *sendFlags) readMetadata() error {
	if f.metadataFile != "" {
		text, err := argument.TextFile(f.metadataFile)
		if err != nil {
			return usagef("--metadata-file: %w", err)
		}
		saved, err := ingest.ParseMetadata(f.metadataFile, text)
		if err != nil {
			return usagef("--metadata-file: %w", err)
		}
		if saved != nil {
			maps.Copy(saved, f.Metadata)
			f.Metadata = saved
		}
	}
	return deltafile.CheckMetadata(deltafile.TextBytes(f.Metadata))
}

func (f *sendFlags) run(cmd *cobra.Command, c *client.Client, args []string) error {
	paths, err := pathsOrStdin(args, "the files or directories to send")
	if err != nil {
		return err
	}
	if err := cmp.Or(f.check(paths), f.readMetadata()); err != nil {
		return err
	}
	typing := paths[0] == send.Stdin && terminal.Is(os.Stdin)
	report := &send.Report{Progress: terminal.NewProgress("Sending", !typing), JSON: *f.format == formatJSON, DIDsOnly: *f.format == formatDID}
	ctx, cancel := context.WithCancel(cmd.Context())
	var measuring sync.WaitGroup
	if report.Shown() {
		measuring.Go(func() { send.Measure(ctx, paths, f.FollowLinks, report.Expect) })
	}
	began := time.Now()
	err = send.Send(ctx, c, paths, f.Options, report)
	cancel()
	measuring.Wait()
	report.End()
	return f.conclude(report, err, time.Since(began))
}

func (f *sendFlags) conclude(report *send.Report, stopped error, took time.Duration) (err error) {
	if *f.format == formatTable && (report.Stored > 0 || stopped == nil && report.Failed == 0) {
		fmt.Fprintf(os.Stderr, "Sent %s (%s) in %s.\n", display.Files(report.Stored), display.Size(report.Bytes), took.Round(time.Millisecond))
	}
	switch {
	case stopped != nil:
		err = fmt.Errorf("stopped sending: %w", stopped)
	case report.Failed > 0:
		err = reported{display.Files(report.Failed) + " failed", report.FirstFailure}
	}
	if err != nil && report.Stored > 0 {
		return partialError{err}
	}
	return err
}
