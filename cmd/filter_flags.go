package cmd

import (
	"errors"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/deltagate/deltagate/api"
	"github.com/deltagate/deltagate/dataplane/deltafile"
	"github.com/deltagate/deltagate/text/argument"
)

// filterFlags fill in an api.Filter.
type filterFlags struct {
	api.Filter
	stage choice
	flags *pflag.FlagSet
}

func newFilterFlags(cmd *cobra.Command) *filterFlags {
	f := &filterFlags{flags: pflag.NewFlagSet("filter", pflag.ContinueOnError)}
	f.Metadata, f.Annotations, f.flags.SortFlags = map[string]string{}, map[string]string{}, false
	for _, stage := range deltafile.Stages {
		f.stage.allowed = append(f.stage.allowed, string(stage))
	}
	f.condition("did", "", "only these `DIDs`; repeat it, or use commas", func(text string) error {
		dids, err := argument.DIDs(strings.Split(text, ",")...)
		f.DIDs = append(f.DIDs, dids...)
		return err
	})
	f.condition("data-source", "s", "only these data `sources`; repeat it, or use commas", func(text string) error {
		for name := range strings.SplitSeq(text, ",") {
			f.DataSources = append(f.DataSources, strings.TrimSpace(name))
		}
		return nil
	})
	f.condition("created-after", "", "only files newer than this `time`: RFC 3339, a date, or an age such as 2h or 3d", setTime(&f.CreatedAfter))
	f.condition("created-before", "", "only files older than this `time`", setTime(&f.CreatedBefore))
	f.condition("name", "n", "only this whole name, or a `glob` with *, ? and [...]", setText(&f.Name))
	f.condition("stage", "", "only this `stage`: "+strings.Join(f.stage.allowed, ", "), func(text string) error {
		err := f.stage.Set(text)
		f.Stage = f.stage.value
		return err
	})
	f.condition("sink", "", "only files routed to this `sink`", setText(&f.Sink))
	f.condition("error-cause", "", "only errors whose message holds this `text`", setText(&f.ErrorCause))
	f.flags.Func("exact-cause", "only errors whose first line is this `cause`, as status shows it", func(text string) error {
		f.ExactCause = &text
		return nil
	})
	f.flags.BoolFunc("acknowledged", "only acknowledged errors; with =false, only files that are not", setBool(&f.Acknowledged))
	f.flags.BoolFunc("imported", "only imported files; with =false, only files that are not", setBool(&f.Imported))
	pairsFlag(f.flags, f.Metadata, "metadata", "m", "only files with this `KEY=VALUE` in their metadata; repeatable")
	pairsFlag(f.flags, f.Annotations, "annotation", "a", "only files with this `KEY=VALUE` in their annotations; repeatable")
	cmd.Flags().AddFlagSet(f.flags)
	return f
}

// condition refuses an empty value: from an unset shell variable, it would select every file.
func (f *filterFlags) condition(name, shorthand, usage string, set func(string) error) {
	f.flags.FuncP(name, shorthand, usage, func(text string) error {
		if text == "" {
			return errors.New("it is empty")
		}
		return set(text)
	})
}

func setText(field *string) func(string) error {
	return func(text string) error {
		*field = text
		return nil
	}
}

func setBool(field **bool) func(string) error {
	return func(text string) (err error) {
		*field, err = argument.Bool(text)
		return err
	}
}

func setTime(field *time.Time) func(string) error {
	return func(text string) (err error) {
		*field, err = argument.Time(text, time.Now())
		return err
	}
}

// typed reports whether any condition is on the command line itself.
func (f *filterFlags) typed() (found bool) {
	f.flags.VisitAll(func(flag *pflag.Flag) { found = found || typed(flag) })
	return found
}

func (f *filterFlags) complete(cmd *cobra.Command, server *clientFlags) {
	completeFlags(cmd, server.completeDIDs(), "did")
	completeFlags(cmd, server.completeDataSources(), "data-source")
	completeFlags(cmd, server.completeSinks(), "sink")
	completeFlags(cmd, words(f.stage.allowed...), "stage")
	completeFlags(cmd, words("15m", "1h", "1d", "7d"), "created-after", "created-before")
	completeFlags(cmd, cobra.NoFileCompletions, "name", "error-cause", "exact-cause", "metadata", "annotation")
}
