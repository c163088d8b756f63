package cli

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"millrace.dev/millrace/internal/importer"
	"millrace.dev/millrace/internal/manifest"
	"millrace.dev/millrace/runtime/component"
)

func importCommand(registry *component.Registry) *cobra.Command {
	var options importer.Options
	var dir string
	var force bool
	cmd := &cobra.Command{
		Use:   "import FILE",
		Short: "Write the manifests for a NiFi file",
		Long: `Write the manifests for a NiFi file to standard output or, as a Kustomize base,
to a folder. What is left to supply or fix goes to standard error. Sensitive
values are never written: the manifests refer to a Secret for them.`,
		Example: `  millrace import orders.json > orders.yaml
  millrace import orders.json --native --output-dir flows/orders`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			file, err := manifest.ReadFile(args[0], cmd.InOrStdin())
			if err != nil {
				return err
			}
			if valid := manifest.FlowName(options.Name); options.Name != "" && options.Name != valid {
				return fmt.Errorf("--name also names a Service, so %q will not do; try %q", options.Name, valid)
			}
			options.Name = cmp.Or(options.Name, manifest.FlowName(args[0]))
			result, err := importer.Import(cmd.Context(), file, options, registry)
			if err != nil {
				return fmt.Errorf("%s: %w", args[0], err)
			}
			if dir == "" {
				err = printManifests(cmd, result)
			} else {
				err = writeBase(cmd, result, dir, force)
			}
			if err == nil && len(result.Notes) > 0 {
				cmd.PrintErrln(escape(strings.Join(result.Notes, "\n"), "\n\t"))
			}
			return err
		},
	}
	cmd.Flags().StringVar(&options.Name, "name", "", "the FlowDefinition's `NAME`; by default, made from the file's")
	cmd.Flags().StringVar(&options.Group, "process-group", "", "take only this `GROUP` of the file, by name, path or id")
	cmd.Flags().BoolVar(&options.Native, "native", false, "write the flow as YAML processors, in place of the file")
	cmd.Flags().StringVarP(&dir, "output-dir", "o", "", "write a Kustomize base to this `FOLDER`")
	cmd.Flags().BoolVar(&force, "force", false, "replace files that the folder already has")
	return cmd
}

func printManifests(cmd *cobra.Command, result *importer.Result) error {
	data, err := result.Manifests()
	if err == nil {
		_, err = cmd.OutOrStdout().Write(data)
	}
	return err
}

// writeBase writes nothing if that would lose a file's content, unless forced to.
func writeBase(cmd *cobra.Command, result *importer.Result, dir string, force bool) error {
	files, err := result.Base()
	if err != nil {
		return err
	}
	names := slices.Sorted(maps.Keys(files))
	for _, name := range names {
		path := filepath.Join(dir, name)
		if old, err := os.ReadFile(path); err == nil && !force && !slices.Equal(old, files[name]) {
			return fmt.Errorf("%s already exists; choose another folder, or add --force to replace it", path)
		}
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	for _, name := range names {
		if err := os.WriteFile(filepath.Join(dir, name), files[name], 0o644); err != nil {
			return err
		}
		fmt.Fprintln(cmd.OutOrStdout(), "wrote", filepath.Join(dir, name))
	}
	return nil
}
