package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"millrace.dev/millrace/internal/manifest"
	"millrace.dev/millrace/runtime/component"
)

const pathsHelp = `A PATH is a manifest file, a folder of them, a NiFi file, or - for standard
input. ConfigMaps and Secrets are taken from the same PATHs.`

// flowFlags are the flags of the commands that take flows from PATHs.
type flowFlags struct {
	params      []string
	name, group string
	systemRoots bool
}

func (f *flowFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&f.params, "param", nil, "set a parameter, as `NAME=VALUE`; wins over the manifests")
	cmd.Flags().StringVar(&f.name, "flow", "", "take only the flow with this `NAME` or NAMESPACE/NAME")
	cmd.Flags().StringVar(&f.group, "process-group", "", "take only this `GROUP` of the NiFi file, by name, path or id")
	cmd.Flags().BoolVar(&f.systemRoots, "system-roots", true, "let the Default SSL Context Service trust the system's roots too")
}

// flows returns the flows of set that the flags select.
func (f *flowFlags) flows(set *manifest.Set) ([]manifest.Flow, error) {
	set.Environment.NoSystemRoots = !f.systemRoots
	all := set.Flows()
	flows := slices.DeleteFunc(slices.Clone(all), func(flow manifest.Flow) bool {
		return f.name != "" && f.name != flow.Definition.Name && f.name != flowName(flow)
	})
	if len(flows) == 0 && len(all) > 0 {
		return nil, fmt.Errorf("there is no flow %q; choose one of %s", f.name, flowNames(all))
	}
	for _, flow := range flows {
		if f.group == "" {
			break
		}
		if flow.Definition.Spec.Source == nil {
			return nil, fmt.Errorf("--process-group is for a NiFi file, and the flow %s has no source", flowName(flow))
		}
		flow.Definition.Spec.Source.ProcessGroup = f.group
	}
	return flows, nil
}

// compile compiles one flow, with the flags' parameters.
func (f *flowFlags) compile(cmd *cobra.Command, registry *component.Registry, flow manifest.Flow, options manifest.Options) (*manifest.Compiled, error) {
	var err error
	if options.Parameters, err = assignments("--param", f.params); err != nil {
		return nil, err
	}
	resolution, err := manifest.Resolve(cmd.Context(), flow.Getter, flow.Definition, options)
	if err != nil {
		return nil, err
	}
	return resolution.Compile(registry), nil
}

// compileOne compiles the one flow of paths that the flags select, to run on
// this host with its files in filesDir. It prints the problems to stderr, and
// fails if any is an error.
func (f *flowFlags) compileOne(cmd *cobra.Command, registry *component.Registry, paths []string, filesDir string) (*manifest.Compiled, error) {
	set := manifest.Load(paths, cmd.InOrStdin())
	if err := printProblems(cmd, set.Problems); err != nil {
		return nil, err
	}
	flows, err := f.flows(set)
	switch {
	case err != nil:
		return nil, err
	case len(flows) == 0:
		return nil, errNoFlow(paths)
	case len(flows) > 1:
		return nil, fmt.Errorf("there are several flows; choose one of %s with --flow", flowNames(flows))
	}
	compiled, err := f.compile(cmd, registry, flows[0], manifest.Options{FilesDir: filesDir})
	if err != nil {
		return nil, err
	}
	return compiled, printProblems(cmd, compiled.Problems)
}

func errNoFlow(paths []string) error {
	return fmt.Errorf("there is no FlowDefinition and no NiFi file in %s; folders inside a folder are not searched", strings.Join(paths, ", "))
}

// printProblems prints problems to stderr, and returns errReported if any is an error.
func printProblems(cmd *cobra.Command, problems component.Problems) error {
	for _, p := range problems {
		cmd.PrintErrln(problemLine(p))
	}
	if problems.HasErrors() {
		return errReported
	}
	return nil
}

// problemLine keeps the line breaks of a message, which may be a Python traceback.
func problemLine(p component.Problem) string {
	line := fmt.Sprintf("%s: %v", p.Severity, p)
	if p.Severity == component.Error {
		line += fmt.Sprintf(" [%s]", p.Code)
	}
	return escape(line, "\n\t")
}

func flowName(flow manifest.Flow) string {
	return strings.TrimPrefix(flow.Definition.Namespace+"/"+flow.Definition.Name, "/")
}

func flowNames(flows []manifest.Flow) string {
	names := make([]string, len(flows))
	for i, flow := range flows {
		names[i] = flowName(flow)
	}
	return strings.Join(names, ", ")
}
