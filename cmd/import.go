package cmd

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/deltagate/deltagate/api"
	"github.com/deltagate/deltagate/api/client"
	"github.com/deltagate/deltagate/cli/terminal"
	"github.com/deltagate/deltagate/text/display"
)

// refusalsShown keeps a repeated import of a large archive from filling the screen.
const refusalsShown = 10

func newImport() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "import [ARCHIVE...]",
		Short: "Load exported archives, plain or gzipped",
		Long: "Load exported archives, plain or gzipped; - or no argument is standard input.\n\n" +
			"Files keep their DIDs and are not delivered. One that exists already is refused.",
		Example: "  deltagate import orders.tar.gz\n  deltagate export --all --url $OLD | deltagate import --url $NEW",
	}
	format := outputFlag(cmd)
	asClient(cmd, func(cmd *cobra.Command, c *client.Client, args []string) error {
		paths, err := pathsOrStdin(args, "the archives to import")
		if err != nil {
			return err
		}
		return importAll(cmd.Context(), c, paths, *format)
	})
	return cmd
}

// pathsOrStdin makes no arguments mean standard input, unless a person would have to type it.
func pathsOrStdin(args []string, what string) ([]string, error) {
	if len(args) == 0 && terminal.Is(os.Stdin) {
		return nil, usagef("name %s, or pipe to standard input", what)
	}
	if i := slices.Index(args, "-"); i >= 0 && slices.Contains(args[i+1:], "-") {
		return nil, usagef("standard input can be read only once")
	}
	if len(args) == 0 {
		return []string{"-"}, nil
	}
	return args, nil
}

func importAll(ctx context.Context, c *client.Client, paths []string, format string) error {
	var imported, refused, failed int
	var failure error
	for _, path := range paths {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		result, err := importOne(ctx, c, path)
		if err != nil {
			failed, failure = failed+1, cmp.Or(failure, err)
		} else {
			imported, refused = imported+result.Count, refused+len(result.Errors)
		}
		if err := printImport(path, result, err, format); err != nil {
			return err
		}
	}
	switch {
	case failed > 0:
		failure = reported{countOf(failed, "archive") + " failed", failure}
	case refused > 0:
		failure = fmt.Errorf("the server refused %s", display.Files(refused))
	}
	if failure != nil && imported > 0 {
		return partialError{failure}
	}
	return failure
}

func importOne(ctx context.Context, c *client.Client, path string) (result *api.ImportResult, err error) {
	archive := os.Stdin
	if path != "-" {
		if archive, err = os.Open(path); err != nil {
			return nil, err
		}
		defer archive.Close()
	}
	info, err := archive.Stat()
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return importStream(ctx, c, archive)
	}
	progress := terminal.NewProgress("Importing", true)
	defer progress.End()
	progress.Expect(info.Size())
	return c.Import(ctx, io.TeeReader(archive, progress))
}

// importStream draws no bar, since whatever feeds the stream may have one. It
// reads through a pipe of its own, which Ctrl-C can interrupt.
func importStream(ctx context.Context, c *client.Client, stream io.Reader) (*api.ImportResult, error) {
	in, out := io.Pipe()
	defer in.Close()
	defer context.AfterFunc(ctx, func() { out.CloseWithError(context.Cause(ctx)) })()
	go func() {
		_, err := io.Copy(out, stream)
		out.CloseWithError(err)
	}()
	return c.Import(ctx, in)
}

func printImport(path string, result *api.ImportResult, failure error, format string) error {
	line := struct {
		Path string `json:"path"`
		*api.ImportResult
		Error string `json:"error,omitempty"`
	}{Path: path, ImportResult: result}
	if failure != nil {
		line.Error = failure.Error()
		fmt.Fprintln(os.Stderr, display.Line("failed "+path+": "+line.Error))
	}
	if format == formatJSON {
		return display.WriteJSON(os.Stdout, line)
	}
	if result == nil {
		return nil
	}
	for i, refusal := range result.Errors {
		if i == refusalsShown {
			fmt.Fprintf(os.Stderr, "and %d more; -o json lists them all\n", len(result.Errors)-i)
			break
		}
		fmt.Fprintln(os.Stderr, display.Line(refusal))
	}
	if path == "-" {
		path = "standard input"
	}
	_, err := fmt.Fprintf(os.Stdout, "Imported %s (%s) from %s.\n", display.Files(result.Count), display.Size(result.Bytes), display.Line(path))
	return err
}
