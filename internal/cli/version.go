package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"millrace.dev/millrace/internal/version"
	"millrace.dev/millrace/runtime/component"
)

func versionCommand(*component.Registry) *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := fmt.Fprintln(cmd.OutOrStdout(), "millrace", version.Version)
			return err
		},
	}
}
