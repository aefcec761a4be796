package cmd

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/deltagate/deltagate/dataplane/backend"
	"github.com/deltagate/deltagate/dataplane/upkeep"
)

func newMigrate() *cobra.Command {
	var location backend.Location
	cmd := &cobra.Command{
		Use:   "migrate",
		Short: "Move an embedded store to PostgreSQL and S3",
		Long: "Move an embedded store to PostgreSQL and S3, and verify the copy. Stop its server first.\n\n" +
			"If it is interrupted, run it again. The original is retired, not deleted.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			damaged, err := withSteps(func(progress upkeep.Progress) ([]upkeep.Damage, error) {
				return upkeep.Migrate(cmd.Context(), location, progress)
			})
			if err != nil {
				return err
			}
			fmt.Fprintln(cmd.OutOrStdout(), "Migrated. Serve the store with the same --database-url and --object-store-url.")
			// Old damage is told but is no failure, or a Job would repeat a migration that is done.
			if err := reportDamage(cmd.OutOrStdout(), damaged); err != nil {
				fmt.Fprintf(cmd.OutOrStdout(), "As in the original, %v.\n", err)
			}
			return nil
		},
	}
	registerLocation(cmd.Flags(), &location)
	return cmd
}
