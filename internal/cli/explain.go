package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"millrace.dev/millrace/internal/reference"
	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/suggest"
)

func explainCommand(registry *component.Registry) *cobra.Command {
	var install bool
	cmd := &cobra.Command{
		Use:     "explain [TYPE]",
		Short:   "Describe a processor or controller service, or list them all",
		Example: "  millrace explain PutFile\n  millrace explain processors/Redact.py",
		Args:    cobra.MaximumNArgs(1),
		ValidArgsFunction: func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
			return registry.Names(), cobra.ShellCompDirectiveNoFileComp
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				_, err := fmt.Fprint(cmd.OutOrStdout(), reference.TextIndex(registry))
				return err
			}
			if class, code := pythonFile(args[0]); code != nil {
				code.Install = install
				definition, err := localPython(class, code, nil)
				if err == nil {
					_, err = fmt.Fprint(cmd.OutOrStdout(), reference.Text(registry, definition))
				}
				return err
			}
			names := registry.Names()
			i := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, args[0]) })
			if i < 0 {
				return fmt.Errorf("Millrace does not support %q%s", args[0], //nolint:staticcheck // A proper noun.
					cmp.Or(suggest.Type(args[0], names), "; override its type in the FlowDefinition with one that `"+cmd.CommandPath()+"` lists"))
			}
			definition, _ := registry.Find(names[i])
			_, err := fmt.Fprint(cmd.OutOrStdout(), reference.Text(registry, definition))
			return err
		},
	}
	installFlag(cmd, &install)
	return cmd
}
