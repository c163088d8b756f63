package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"millrace.dev/millrace/api/v1alpha1"
	"millrace.dev/millrace/internal/manifest"
	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/flow"
	"millrace.dev/millrace/runtime/python"
	"millrace.dev/millrace/runtime/revision"
)

func validateCommand(registry *component.Registry) *cobra.Command {
	v := validation{}
	var output string
	var noPython bool
	cmd := &cobra.Command{
		Use:   "validate PATH...",
		Short: "Report everything that would keep flows from running",
		Long: `Report everything that would keep flows from running, as the operator would.
It opens no connection, and exits with 1 if there is an error. It imports the
flows' Python processors to check them, unless given --no-python.

` + pathsHelp,
		Example: `  millrace validate orders.json --param "Batch Size=500"
  kubectl kustomize overlays/prod | millrace validate --cluster -`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, paths []string) error {
			write := map[string]func(*cobra.Command) error{"text": v.writeText, "json": v.writeJSON, "plan": v.writePlans}[output]
			if write == nil {
				return fmt.Errorf("there is no output format %q; choose text, json or plan", output)
			}
			if v.registry = registry.WithPython(python.Loader{Inspect: true}.Load); noPython {
				v.registry = registry.WithPython(nil)
			}
			// Scripts get a report whatever went wrong.
			if err := v.check(cmd, paths); err != nil {
				v.add("", component.Problem{Severity: component.Error, Code: component.Malformed, Message: err.Error()})
			}
			if err := write(cmd); err != nil {
				return err
			}
			if v.count(component.Error) > 0 {
				return errReported
			}
			return nil
		},
	}
	v.flags.register(cmd)
	cmd.Flags().StringVarP(&output, "output", "o", "text", "print the problems as text or json, or the compiled flow as a plan")
	cmd.Flags().BoolVar(&noPython, "no-python", false, "run none of the flows' code, and leave Python processors unchecked")
	cmd.Flags().BoolVar(&v.cluster, "cluster", false, "check as for a pod, which needs a lasting volume wherever the flow writes")
	return cmd
}

// A validation is one run of the command.
type validation struct {
	registry *component.Registry
	flags    flowFlags
	cluster  bool

	checked  []string
	plans    []*flow.Plan
	findings []finding
}

type finding struct {
	component.Problem
	// Flow is set where several flows are checked.
	Flow string `json:"flow,omitempty"`
}

func (v *validation) add(flow string, problems ...component.Problem) {
	for _, p := range problems {
		v.findings = append(v.findings, finding{p, flow})
	}
}

func (v *validation) check(cmd *cobra.Command, paths []string) error {
	set := manifest.Load(paths, cmd.InOrStdin())
	v.add("", set.Problems...)
	flows, err := v.flags.flows(set)
	if err != nil {
		return err
	}
	for _, f := range flows {
		compiled, err := v.flags.compile(cmd, v.registry, f, manifest.Options{FilesDir: revision.SecretDir, Cluster: v.cluster, Preview: true})
		if err != nil {
			return err
		}
		label := ""
		if len(flows) > 1 {
			label = flowName(f)
		}
		v.add(label, compiled.Problems...)
		v.checked = append(v.checked, flowName(f))
		if compiled.Plan != nil {
			v.plans = append(v.plans, compiled.Plan)
		}
	}
	if v.flags.name == "" {
		if err := checkAlone[*v1alpha1.ProcessorConfig](cmd, v, set, manifest.CheckProcessorConfig); err != nil {
			return err
		}
		if err := checkAlone[*v1alpha1.ControllerService](cmd, v, set, manifest.CheckControllerService); err != nil {
			return err
		}
	}
	if len(v.checked) == 0 && !set.Problems.HasErrors() {
		return errNoFlow(paths)
	}
	return nil
}

// checkAlone checks the objects of one kind by themselves, and adds the
// problems that no flow has already shown.
func checkAlone[T metav1.Object](cmd *cobra.Command, v *validation, set *manifest.Set,
	check func(context.Context, manifest.Getter, T, *component.Registry) (*manifest.Checked, error),
) error {
	type complaint struct{ property, message string }
	shown := map[complaint]bool{}
	for _, f := range v.findings {
		if f.Component != "" {
			shown[complaint{f.Property, f.Message}] = true
		}
	}
	for _, object := range manifest.Objects[T](set) {
		checked, err := check(cmd.Context(), set.In(object.GetNamespace()), object, v.registry)
		if err != nil {
			return err
		}
		v.checked = append(v.checked, object.GetName())
		v.add("", slices.DeleteFunc(checked.Problems, func(p component.Problem) bool { return shown[complaint{p.Property, p.Message}] })...)
	}
	return nil
}

func (v *validation) count(severity component.Severity) (n int) {
	for _, f := range v.findings {
		if f.Severity == severity {
			n++
		}
	}
	return n
}

func (v *validation) writeJSON(cmd *cobra.Command) error {
	encoder := json.NewEncoder(cmd.OutOrStdout())
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(map[string][]finding{"problems": append([]finding{}, v.findings...)})
}

func (v *validation) writeText(cmd *cobra.Command) error {
	summary := "valid: " + strings.Join(v.checked, ", ")
	if errors := v.count(component.Error); errors > 0 {
		summary = counted(errors, "error")
	}
	if warnings := v.count(component.Warning); warnings > 0 {
		summary += "; " + counted(warnings, "warning")
	}
	_, err := fmt.Fprintln(cmd.OutOrStdout(), v.lines()+summary)
	return err
}

// writePlans leaves stdout to the plans, so that two of them can be compared.
func (v *validation) writePlans(cmd *cobra.Command) error {
	cmd.PrintErr(v.lines())
	for i, plan := range v.plans {
		if i > 0 {
			fmt.Fprintln(cmd.OutOrStdout(), "---")
		}
		if err := plan.Describe(cmd.OutOrStdout()); err != nil {
			return err
		}
	}
	return nil
}

func (v *validation) lines() string {
	var b strings.Builder
	for _, f := range v.findings {
		if f.Flow != "" {
			b.WriteString(f.Flow + ": ")
		}
		b.WriteString(problemLine(f.Problem) + "\n")
	}
	return b.String()
}
