package cmd

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/deltagate/deltagate/api"
	"github.com/deltagate/deltagate/text/display"
)

const (
	// A shell that waits for completions is frozen.
	completionTimeout = 2 * time.Second
	completionFiles   = 200
)

func completeFlags(cmd *cobra.Command, complete cobra.CompletionFunc, names ...string) {
	for _, name := range names {
		if err := cmd.RegisterFlagCompletionFunc(name, complete); err != nil {
			panic(err) // the flag is misspelt
		}
	}
}

func words(choices ...string) cobra.CompletionFunc {
	return cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)
}

// fromRecentFiles completes with what pick finds in the server's newest files.
func (f *clientFlags) fromRecentFiles(pick func(api.DeltaFile) []cobra.Completion) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, prefix string) (found []cobra.Completion, _ cobra.ShellCompDirective) {
		const directive = cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
		page, err := f.recentFiles(cmd)
		if err != nil {
			return cobra.AppendActiveHelp(nil, display.Line(err.Error())), directive
		}
		for _, file := range page.DeltaFiles {
			for _, completion := range pick(file) {
				value, _, _ := strings.Cut(completion, "\t")
				// Shells may expand what they are offered, and an import can bring any name.
				plain := !strings.ContainsFunc(value, func(r rune) bool { return !strings.ContainsRune(wordCharacters, r) })
				if plain && strings.HasPrefix(value, prefix) && !slices.Contains(args, value) && !slices.Contains(found, completion) {
					found = append(found, completion)
				}
			}
		}
		return found, directive
	}
}

const wordCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_."

func (f *clientFlags) recentFiles(cmd *cobra.Command) (*api.SearchResult, error) {
	if err := flagsFromEnv(cmd.Flags()); err != nil {
		return nil, err
	}
	c, err := f.connect()
	if err != nil {
		return nil, err
	}
	defer c.Close()
	ctx, cancel := context.WithTimeout(cmd.Context(), completionTimeout)
	defer cancel()
	return c.Search(ctx, api.SearchRequest{Limit: completionFiles})
}

func (f *clientFlags) completeDIDs() cobra.CompletionFunc {
	return f.fromRecentFiles(func(file api.DeltaFile) []cobra.Completion {
		description := strings.Map(func(r rune) rune {
			if strings.ContainsRune("$`\\", r) {
				return '_'
			}
			return r
		}, display.Line(file.Name))
		return []cobra.Completion{cobra.CompletionWithDesc(file.DID, description)}
	})
}

// completeOneDID is for a command whose first argument alone is a DID.
func (f *clientFlags) completeOneDID(cmd *cobra.Command, args []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return f.completeDIDs()(cmd, args, prefix)
}

func (f *clientFlags) completeDataSources() cobra.CompletionFunc {
	return f.fromRecentFiles(func(file api.DeltaFile) []cobra.Completion { return []cobra.Completion{file.DataSource} })
}

func (f *clientFlags) completeSinks() cobra.CompletionFunc {
	return f.fromRecentFiles(func(file api.DeltaFile) (sinks []cobra.Completion) {
		for _, delivery := range file.Deliveries {
			sinks = append(sinks, delivery.Sink)
		}
		return sinks
	})
}
