package cmd

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/deltagate/deltagate/text/argument"
)

// choice is a flag that takes one of a few words, in any letter case.
type choice struct {
	value   string
	allowed []string
}

func (c *choice) String() string { return c.value }
func (c *choice) Type() string   { return strings.Join(c.allowed, "|") }

func (c *choice) Set(text string) error {
	i := slices.IndexFunc(c.allowed, func(word string) bool { return strings.EqualFold(word, strings.ReplaceAll(text, "-", "_")) })
	if i < 0 {
		return fmt.Errorf("use one of %s", strings.Join(c.allowed, ", "))
	}
	c.value = c.allowed[i]
	return nil
}

const formatTable, formatJSON, formatDID = "table", "json", "did"

// outputFlag adds -o, with further formats beyond the two that every command has.
func outputFlag(cmd *cobra.Command, further ...string) *string {
	format := &choice{value: formatTable, allowed: append([]string{formatTable, formatJSON}, further...)}
	cmd.Flags().VarP(format, "output", "o", "what to print; json is one object per line")
	completeFlags(cmd, words(format.allowed...), "output")
	return &format.value
}

// pairsFlag adds a flag that collects KEY=VALUE in pairs.
func pairsFlag(flags *pflag.FlagSet, pairs map[string]string, name, shorthand, usage string) {
	flags.FuncP(name, shorthand, usage, func(text string) error { return argument.AddPair(pairs, text) })
}

// didArgs checks DIDs before any of them is acted on.
func didArgs(args ...string) ([]string, error) {
	dids, err := argument.DIDs(args...)
	if err != nil {
		return nil, usageError{err}
	}
	return dids, nil
}

// needs is cobra's RangeArgs, with an error that says what is missing.
func needs(least, most int, what string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least || len(args) > most {
			return fmt.Errorf("%s takes %s", cmd.Name(), what)
		}
		return nil
	}
}

// refuseEmpty is for an unset shell variable, which would leave a server without its
// Accounts, its TLS or its store, or have a sink listen on every interface.
func refuseEmpty(flags *pflag.FlagSet) error {
	for _, name := range []string{
		"config", "bundle", "data-dir", "dir", "file", "listen", "database-url", "object-store-url", "tls-cert", "tls-key", "tls-client-ca", "audit-log",
	} {
		if flag := flags.Lookup(name); flag != nil && flag.Changed && flag.Value.String() == "" {
			return usagef("--%s is empty", name)
		}
	}
	return nil
}
