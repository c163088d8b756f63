package flow

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/expression"
)

// Complete returns a copy of the plan in which nothing is [Unchecked]. It does
// what the compiler could not do without the definitions, and so runs the
// flow's Python. Property values are left for the engine to validate.
func (p *Plan) Complete(registry *component.Registry) (*Plan, error) {
	done := *p
	done.Services, done.Nodes = slices.Clone(p.Services), slices.Clone(p.Nodes)
	var errs []error
	note := func(c *Component, err error) {
		if err != nil {
			errs = append(errs, fmt.Errorf("%s (%s): %w", c.Name, component.ShortType(c.Type), err))
		}
	}
	// One that nothing uses does not keep the flow from running.
	done.Services = slices.DeleteFunc(done.Services, func(s Service) bool {
		d, _ := registry.Find(s.Type)
		return s.Unchecked != nil && s.OnDemand && d == nil
	})
	for i := range done.Services {
		if s := &done.Services[i]; s.Unchecked != nil {
			note(&s.Component, s.complete(registry, true))
			s.OnDemand = s.OnDemand && s.Definition != nil && !s.Definition.Standalone
		}
	}
	for i := range done.Nodes {
		if n := &done.Nodes[i]; n.Unchecked != nil {
			note(&n.Component, n.completeNode(registry, p.Connections))
		}
	}
	return &done, errors.Join(errs...)
}

// UsesPython reports whether the flow needs a Python interpreter.
func (p *Plan) UsesPython() bool {
	return slices.ContainsFunc(p.Nodes, func(n Node) bool { return n.Python != nil })
}

func (c *Component) findDefinition(registry *component.Registry) (d *component.Definition, class string, err error) {
	if load := registry.Python(); c.Python != nil && load != nil {
		d, err = load(component.ShortType(c.Type), c.Python, sortedKeys(c.Properties))
		return d, c.Type, err
	}
	if d, class = registry.Find(c.Type); d == nil {
		err = errors.New("this worker has no such type; check its spelling, and set spec.image to a worker that includes it")
	}
	return d, class, err
}

func (c *Component) complete(registry *component.Registry, service bool) error {
	d, class, err := c.findDefinition(registry)
	switch {
	case err != nil:
		return err
	case d.IsService() && !service:
		return errors.New("is a service, not a processor; move it under services")
	case !d.IsService() && service:
		return errors.New("is a processor, not a service; move it under processors")
	}

	properties, parameters := component.Properties{}, maps.Clone(c.Parameters)
	for key, value := range c.Properties {
		p := d.Describe(key)
		if id, ok := c.Unchecked.Services[key]; ok && p != nil && p.Service != nil {
			value.Text = id
		}
		inExpression := func(r expression.Reference) bool { return r.InExpression }
		if p != nil && p.Expressions == component.NoExpressions && slices.ContainsFunc(expression.ParameterReferences(value.Text, true), inExpression) {
			// What the compiler took for an expression is plain text.
			value.Text = expression.SubstituteParameters(value.Text, false, func(name string) (string, bool) { return parameters[name].Text, true })
		}
		value.Withheld = false
		properties[key] = value
	}
	properties = d.Migrated(class, properties)
	for key, value := range properties {
		if p := d.Describe(key); p != nil && p.Sensitive {
			value.Sensitive = true
			properties[key] = value
		}
	}
	c.Type, c.Definition, c.Unchecked, c.Properties = d.Type, d, nil, properties
	return nil
}

func (n *Node) completeNode(registry *component.Registry, connections []Connection) error {
	defaultPeriod := n.Unchecked.DefaultPeriod
	if err := n.complete(registry, false); err != nil {
		return err
	}
	d := n.Definition
	if defaultPeriod {
		n.Schedule.Period = d.Period
	}
	n.Schedule.PrimaryOnly = n.Schedule.PrimaryOnly || d.PrimaryOnly

	var names []string
	for _, r := range d.Relationships {
		names = append(names, r.Name)
	}
	fed := false
	for _, c := range connections {
		fed = fed || c.To == n.ID && c.From != n.ID
		for _, name := range c.Relationships {
			if c.From == n.ID && d.Routes == nil && !slices.Contains(names, name) {
				return fmt.Errorf("the connection %q takes the relationship %q, which this processor does not have; it has %s", c.Name, name, quoted(names))
			}
		}
	}
	switch {
	case fed && d.Input == component.InputForbidden:
		return errors.New("takes no incoming connections; remove them")
	case !fed && d.Input == component.InputRequired:
		return errors.New("needs an incoming connection; add one, or set disabled: true")
	}
	return nil
}
