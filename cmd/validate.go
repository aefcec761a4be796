package cmd

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/deltagate/deltagate/bundle/manifest"
	"github.com/deltagate/deltagate/text/display"
)

func newValidate() *cobra.Command {
	var config string
	cmd := &cobra.Command{
		Use:   "validate FILE_OR_DIR...",
		Short: "Check manifests as serve and a Kubernetes API server would",
		Long: "Check manifests as serve and a Kubernetes API server would.\n\n" +
			"All paths together are one configuration, and - is standard input.\n" +
			"The exit code is 1 if there are errors; warnings alone leave it 0.",
		Example: "  deltagate validate config/samples\n" +
			"  kubectl get deltagate,secrets -o yaml | deltagate validate -",
		RunE: func(cmd *cobra.Command, paths []string) error {
			// Arguments replace the path that the environment holds for serve.
			if config != "" && (len(paths) == 0 || config != os.Getenv("DELTAGATE_CONFIG")) {
				paths = append(paths, config)
			}
			if len(paths) == 0 {
				return usagef("name the manifests to check: a file, a directory, or - for standard input")
			}
			return validateManifests(readManifests(paths, cmd.InOrStdin()), cmd.OutOrStdout(), cmd.ErrOrStderr())
		},
	}
	cmd.Flags().StringVar(&config, "config", "", "manifest file or directory, as for serve")
	return cmd
}

// readManifests reads each file once, even if several paths lead to it.
func readManifests(paths []string, stdin io.Reader) []manifest.File {
	var files []manifest.File
	for _, path := range paths {
		if path == "-" {
			files = append(files, manifest.Read("<stdin>", stdin))
		} else {
			files = append(files, manifest.ReadPath(path)...)
		}
	}
	seen := map[string]bool{}
	return slices.DeleteFunc(files, func(file manifest.File) bool {
		again := seen[file.Name]
		seen[file.Name] = true
		return again
	})
}

func validateManifests(files []manifest.File, stdout, stderr io.Writer) error {
	if len(files) == 0 {
		return errors.New("found no *.yaml, *.yml or *.json file; subdirectories are not read")
	}
	b, problems := manifest.Load(files)
	errs := slices.DeleteFunc(slices.Clone(problems), manifest.Problem.Warning)
	for _, p := range problems {
		if p.Warning() {
			fmt.Fprintln(stderr, "warning:", p)
		}
	}
	for _, p := range errs {
		fmt.Fprintln(stderr, "error:", p)
	}
	warnings := ""
	if n := len(problems) - len(errs); n > 0 {
		warnings = " (" + countOf(n, "warning") + ")"
	}
	if len(errs) > 0 {
		return fmt.Errorf("not valid: %s%s", countOf(len(errs), "error"), warnings)
	}
	plane := ""
	if b.DataPlane != nil {
		plane = "1 DataPlane, "
	} else if !manifest.Usable(b) {
		return manifest.ErrNoResources
	}
	fmt.Fprintf(stdout, "valid: %s%s, %s, %s, %s%s\n", plane, countOf(len(b.DataSources), "DataSource"),
		countOf(len(b.EgressSinks), "EgressSink"), countOf(len(b.DataSinks), "DataSink"), countOf(len(b.Accounts), "Account"), warnings)
	return nil
}

func countOf(n int, noun string) string { return display.Count(n, noun, noun+"s") }
