package manifest

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"millrace.dev/millrace/api/v1alpha1"
	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/flow"
)

// Compiled is the outcome of compiling a FlowDefinition.
type Compiled struct {
	Checked
	// Plan may run only if Problems has no errors. It is nil if the source is missing.
	Plan *flow.Plan
	// Files holds what belongs in [Options.FilesDir], by file name.
	Files map[string][]byte
}

// WriteFiles puts Files in dir, for a flow that runs on this host.
func (c *Compiled) WriteFiles(dir string) error {
	for name, data := range c.Files {
		if err := os.WriteFile(filepath.Join(dir, name), data, 0o600); err != nil {
			return err
		}
	}
	return nil
}

// Compile compiles the flow. Of the namespace's ControllerServices, only those
// that it uses contribute files, references and problems.
func (r *Resolution) Compile(registry *component.Registry) *Compiled {
	c := &Compiled{Files: maps.Clone(r.own.files)}
	c.Problems = slices.Clone(r.Problems)
	// Without the source, every override would be taken for a mistake.
	if !r.sourceMissing {
		var problems component.Problems
		c.Plan, problems = flow.Compile(r.withEnvironment(c), registry)
		c.Problems = append(c.Problems, r.withoutUnconfigured(c.Plan, problems)...)
		r.checkInbound(c)
		if len(c.Plan.Nodes) > 0 {
			c.Problems = append(c.Problems, monitor(r.definition, c.Plan)...)
		}
	}

	refs := maps.Clone(r.own.refs)
	if c.Plan != nil {
		for _, service := range c.Plan.Services {
			if shared := r.shared[service.Shared]; shared != nil {
				refs[Ref{v1alpha1.KindControllerService, service.Shared}] = true
				maps.Copy(refs, shared.refs)
				maps.Copy(c.Files, shared.files)
			} else if service.Shared == flow.DefaultSSL {
				refs[Ref{v1alpha1.KindControllerService, service.Shared}] = true
				r.supplyTrust(c, service)
			}
		}
	}
	c.Refs = sortedRefs(refs)
	return c
}

// Err reports a failure of the Getter during Compile, which reads the
// environment only if the flow turns out to need it. The outcome is then void.
func (r *Resolution) Err() error { return r.own.err }

// withoutUnconfigured drops the problems of the processors that cannot be judged
// until their ProcessorConfig is there. A key is an id, or any end of a path.
func (r *Resolution) withoutUnconfigured(plan *flow.Plan, problems component.Problems) component.Problems {
	byID := map[string]bool{}
	for _, n := range plan.Nodes {
		byID[n.Name] = r.unconfigured[n.ID]
	}
	return slices.DeleteFunc(problems, func(p component.Problem) bool {
		for rest, more := p.Component, true; more; _, rest, more = strings.Cut(rest, "/") {
			if r.unconfigured[rest] {
				return true
			}
		}
		return byID[p.Component]
	})
}
