// Package cmd wires the commands of the deltagate binary to the packages that do the work.
package cmd

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/deltagate/deltagate/text/display"
)

// Execute runs the command line and returns the exit code.
func Execute() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// The first signal asks for a graceful stop; a second one ends the process.
	context.AfterFunc(ctx, stop)

	root, ran := newRoot(), false
	beforeEachRun(root, func() { ran = true })
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	if !ran {
		err = usageError{err} // cobra's own errors have no type
	}
	code, advice := judge(err, cmd)
	fmt.Fprintln(os.Stderr, "deltagate:", display.Lines(strings.TrimSpace(err.Error()+"\n"+advice)))
	return code
}

func beforeEachRun(cmd *cobra.Command, before func()) {
	if run := cmd.RunE; run != nil {
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			before()
			return run(cmd, args)
		}
	}
	for _, child := range cmd.Commands() {
		beforeEachRun(child, before)
	}
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:   "deltagate",
		Short: "Take files over HTTP, keep them durably and deliver them onward",
		Long: "Take files over HTTP, keep them durably and deliver them onward.\n\n" +
			"Every flag can also be set in the environment: --data-dir as DELTAGATE_DATA_DIR.",
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			return cmp.Or(refuseEmpty(cmd.Flags()), flagsFromEnv(cmd.Flags()))
		},
	}
	addGroup(root, "Run a server:", newSink(), newServe(), newOperator(), newValidate())
	addGroup(root, "Work with a server's files:", newSend(), newList(), newShow(), newCat(), newAnnotate(), newExport(), newImport(),
		newResume(), newCancel(), newAck(), newReplay(), newDelete(), newStatus(), newPull())
	addGroup(root, "Look after a store:", newVerify(), newBackup(), newRestore(), newMigrate())
	root.AddCommand(newVersion())
	root.SetVersionTemplate("deltagate {{.Version}}\n")
	return root
}

func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, cmd := range commands {
		cmd.GroupID = title
	}
	root.AddCommand(commands...)
}
