package flow

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/expression"
)

// An Export is a NiFi file made ready for Git: it holds no sensitive value.
type Export struct {
	// Spec does what the file does, once Secrets are supplied.
	Spec Spec
	// Redacted reports that Spec.Source is not the file as it was given, because
	// that held sensitive values.
	Redacted bool
	// Secrets are the sensitive values that the flow needs.
	Secrets []Secret
	// Parameters names the other parameters that the flow uses, sorted.
	Parameters []string
	// Problems are those of the file as it was given.
	Problems component.Problems
}

// A Secret is a parameter, or else a property, that has to come from a Secret.
type Secret struct {
	Parameter string
	// Key is that of the property's component in [Spec.Processors] or, if
	// Service is set, in [Spec.Services].
	Key, Property string
	Service       bool
}

// NewExport exports one group of a NiFi file, or all of it if group is "". A
// native export has no Source: its processors, services and connections are
// written out, so that it compiles to the same plan but for the IDs.
func NewExport(file []byte, group string, native bool, registry *component.Registry) (*Export, error) {
	c := newCompiler(Spec{Source: append([]byte{}, file...), Group: group}, registry)
	_, problems := c.run()
	if c.parameters == nil {
		return nil, errors.New(problems[0].Message)
	}
	e := &exporter{compiler: c, native: native, secret: map[string]bool{}, uses: map[string]map[string]*use{}}
	e.Problems = problems
	eachSaved(c.file.Root, e.findSecretParameters)

	// Writing the flow out is also what finds the parameters and secrets that it needs.
	e.Spec = e.writeOut()
	e.settleParameters()
	if native {
		e.Problems = append(e.Problems, c.limitsLeftOut()...)
		return &e.Export, nil
	}
	e.Spec = Spec{Source: file, Group: group}
	if e.redact(); e.Redacted {
		var err error
		if e.Spec.Source, err = c.file.Write(); err != nil {
			return nil, fmt.Errorf("write the flow without its sensitive values: %w", err)
		}
	}
	return &e.Export, nil
}

type exporter struct {
	*compiler
	Export
	native bool
	// secret holds the names of the parameters that feed a sensitive property.
	secret map[string]bool
	// uses holds the parameters that are referred to, by name and then by context.
	uses map[string]map[string]*use
}

// A use is a parameter as the units of one context see it.
type use struct {
	parameter
	// owner is the context that defines it.
	owner string
	units []*unit
}

// refer notes the parameters in a text of u's, and returns the text.
func (e *exporter) refer(u *unit, text string) string {
	for _, r := range expression.ParameterReferences(text, true) {
		ref := reference{context: u.context(), name: r.Name}
		if e.uses[r.Name] == nil {
			e.uses[r.Name] = map[string]*use{}
		}
		if e.uses[r.Name][ref.context] == nil {
			_, owner := e.parameters.definition(ref)
			e.uses[r.Name][ref.context] = &use{parameter: e.parameters.lookup(ref), owner: owner}
		}
		found := e.uses[r.Name][ref.context]
		found.units = append(found.units, u)
	}
	return text
}

// settleParameters gives each parameter its value or its Secret. One that means
// different things in different contexts is written as Context/Name.
func (e *exporter) settleParameters() {
	variables := map[string]string{}
	for _, u := range slices.Concat(e.nodes, e.ordered) {
		maps.Copy(variables, u.settings.Variables)
	}
	for _, name := range sortedKeys(e.uses) {
		if name == hadoopParameter {
			continue // The environment supplies it.
		}
		uses := e.uses[name]
		secret := func(p *use) bool {
			return p.value.Sensitive || e.secret[name] && (p.value.Text != "" || p.value.Unknown)
		}
		// A plain name would also override the variable of that name.
		_, qualify := variables[name]
		first := uses[sortedKeys(uses)[0]]
		for _, p := range uses {
			qualify = qualify || p.value != first.value || p.valueless != first.valueless || secret(p) && p.owner != first.owner
		}
		for _, context := range sortedKeys(uses) {
			p, key := uses[context], name
			if qualify && context != "" {
				key = context + "/" + name
				e.enterContext(p.units, context)
			}
			switch {
			case secret(p):
				if slices.ContainsFunc(p.units, (*unit).inPlan) && !slices.Contains(e.Secrets, Secret{Parameter: key}) {
					e.Secrets = append(e.Secrets, Secret{Parameter: key})
				}
				continue
			case p.valueless:
				e.Spec.Optional = append(e.Spec.Optional, key)
			case !p.value.Unknown:
				e.Spec.Parameters[key] = p.value
			}
			e.Parameters = append(e.Parameters, key)
		}
	}
	e.Spec.Optional = slices.Compact(e.Spec.Optional)
	e.Parameters = slices.Compact(slices.Sorted(slices.Values(e.Parameters)))
}

func (e *exporter) enterContext(units []*unit, context string) {
	for _, u := range units {
		if u.kind == service {
			spec := e.Spec.Services[u.name]
			spec.ParameterContext = context
			e.Spec.Services[u.name] = spec
		} else {
			spec := e.Spec.Processors[u.name]
			spec.ParameterContext = context
			e.Spec.Processors[u.name] = spec
		}
	}
}

// inPlan reports whether the plan holds the unit's settings.
func (u *unit) inPlan() bool {
	if u.kind == service {
		return u.needed || !u.broken
	}
	return !u.node.Disabled
}

// withhold notes that a property has to come from a Secret. A reference to a
// missing Secret blocks the flow, so a unit that does not run gets none.
func (e *exporter) withhold(u *unit, property string) {
	keys, key := e.nodeKeys, u.name
	if u.kind == service {
		keys = e.serviceKeys
	}
	if !e.native && len(keys[key]) > 1 {
		key = u.id
	}
	if u.inPlan() {
		e.Secrets = append(e.Secrets, Secret{Key: key, Property: property, Service: u.kind == service})
	}
}
