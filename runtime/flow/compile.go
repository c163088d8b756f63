// Package flow compiles a flow. The operator, the webhook, the worker and the
// CLI all use it, so they cannot disagree about what a flow means.
//
// [Compile] turns a [Spec], which is a NiFi file and the manifests layered over
// it, into a flat [Plan]. It works in passes, each in a file of its own, over a
// graph of units (processors, ports, funnels and services) and links
// (connections). A pass records a problem on the unit that has it and goes on.
// Only the last pass decides whether those problems block the flow, because that
// depends on whether the unit has to run.
package flow

import (
	"fmt"
	"time"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/nifi"
	"millrace.dev/millrace/runtime/suggest"
)

// Compile validates a flow and returns its plan, with every problem that it has.
// The plan is never nil, but is fit to run only if no problem is an error.
//
// It is deterministic, and opens no file, connection or environment variable
// that the flow names.
func Compile(spec Spec, registry *component.Registry) (*Plan, component.Problems) {
	return newCompiler(spec, registry).run()
}

type compiler struct {
	spec       Spec
	registry   *component.Registry
	file       *nifi.Flow
	parameters *parameters

	// root is the group that is compiled, and groups those inside it, parents first.
	root   *scope
	groups []*scope
	nodes  []*unit
	links  []*link
	// services are the flow's own. ordered holds those and the ones from outside
	// that were referred to, each after the services that it refers to.
	services, ordered []*unit

	groupsByPath     map[string]*scope
	nodeKeys         directory[*unit]
	serviceKeys      directory[*unit]
	sharedKeys       directory[*unit]
	substitutedBytes int
	hints            suggest.Budget

	// problems are those that belong to no unit.
	problems component.Problems
}

func newCompiler(spec Spec, registry *component.Registry) *compiler {
	return &compiler{spec: spec, registry: registry, file: &nifi.Flow{Root: &nifi.Group{}}}
}

func (c *compiler) run() (*Plan, component.Problems) {
	plan := &Plan{Name: c.spec.Name, TimeZone: c.spec.TimeZone}
	if !c.loadSource() {
		return plan, c.problems
	}
	c.parameters = newParameters(c.spec, c.file.Contexts)
	c.applyOverrides()
	c.indexShared()

	for _, service := range c.services {
		c.configure(service)
	}
	for _, node := range c.nodes {
		c.configure(node)
		c.schedule(node)
		c.route(node)
	}
	for _, l := range c.links {
		c.sizeQueue(l)
	}
	c.checkFlow()
	c.assemble(plan)
	return plan, c.problems
}

func (c *compiler) checkFlow() {
	if _, err := time.LoadLocation(c.spec.TimeZone); err != nil {
		c.invalid("", `timeZone %q is not an IANA time zone, such as "Europe/Berlin" or "UTC"`, c.spec.TimeZone)
	}
	if len(c.nodes) == 0 {
		c.report(component.Warning, component.Invalid, "", "the flow has no processors; give it a source, or add some under processors")
	}
	c.problems = append(c.problems, c.parameters.problems()...)
}

func (c *compiler) invalid(name, format string, args ...any) {
	c.report(component.Error, component.Invalid, name, format, args...)
}

func (c *compiler) report(severity component.Severity, code component.Code, name, format string, args ...any) {
	c.problems = append(c.problems, component.Problem{
		Severity: severity, Code: code, Component: name, Message: fmt.Sprintf(format, args...),
	})
}
