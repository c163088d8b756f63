package attributes

import (
	"context"
	"fmt"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/expression"
)

const (
	routingStrategy = "Routing Strategy"
	routeByName     = "Route to Property name"
	routeIfAll      = "Route to 'match' if all match"
	routeIfAny      = "Route to 'match' if any matches"
	routeAttribute  = "RouteOnAttribute.Route"
)

// RouteOnAttribute routes FlowFiles by conditions on their attributes.
var RouteOnAttribute = &component.Definition{
	Type:    "org.apache.nifi.processors.standard.RouteOnAttribute",
	Summary: "Routes each FlowFile by conditions on its attributes.",
	Properties: []component.Property{{
		Name: routingStrategy, Required: true, Default: routeByName,
		Description: "How the conditions choose a relationship.",
		Choices: []component.Choice{
			{Value: routeByName, Description: "Each condition is a relationship, and every one that holds gets a copy."},
			{Value: routeIfAll, Aliases: []string{"Route to 'matched' if all match"}, Description: "To matched if every condition holds."},
			{Value: routeIfAny, Aliases: []string{"Route to 'matched' if any matches"}, Description: "To matched if any condition holds."},
		},
	}},
	Dynamic: &component.Property{
		Name: "Relationship name", Expressions: component.FlowFileAttributes,
		Description: "A condition, such as ${amount:gt(100)}.",
	},
	Check:         func(c *component.Config) { compileRoutes(c) },
	Relationships: []component.Relationship{{Name: "unmatched", Description: "FlowFiles that take no other route."}},
	Routes:        routeRelationships,
	Attributes:    map[string]string{routeAttribute: "The relationship that the FlowFile took."},
	NewTransformer: func(c *component.Config) (component.Transformer, error) {
		return &router{c.Text(routingStrategy), compileRoutes(c)}, nil
	},
}

func routeRelationships(c *component.Config) (routes []component.Relationship) {
	if c.Text(routingStrategy) != routeByName {
		return []component.Relationship{{Name: "matched", Description: "FlowFiles that meet the conditions."}}
	}
	for _, name := range c.Dynamic() {
		if name != "unmatched" {
			routes = append(routes, component.Relationship{Name: name, Description: "FlowFiles that meet this condition."})
		}
	}
	return routes
}

type route struct {
	name string
	condition
}

func compileRoutes(c *component.Config) (routes []route) {
	for _, name := range c.Dynamic() {
		template := c.Expression(name)
		if _, constant := template.Constant(); constant && !c.Known(name) {
			continue // It waits for a parameter that the deployment has yet to supply.
		}
		condition, err := compileCondition(c, template.Source())
		if err != nil {
			c.Invalid(name, "%v", err)
		}
		routes = append(routes, route{name, condition})
	}
	return routes
}

type router struct {
	strategy string
	routes   []route
}

func (r *router) Transform(_ context.Context, s component.Session, f *component.FlowFile) error {
	var onStack [8]string
	taken := onStack[:0]
	for _, route := range r.routes {
		holds, err := route.holds(expression.Scope{Attributes: f})
		if err != nil {
			return component.Retry(fmt.Errorf("route %q: %w", route.name, err))
		}
		if holds {
			taken = append(taken, route.name)
		}
	}
	switch {
	case r.strategy == routeIfAll && len(taken) == len(r.routes), r.strategy == routeIfAny && len(taken) > 0:
		send(s, f, "matched")
	case r.strategy != routeByName || len(taken) == 0:
		send(s, f, "unmatched")
	default:
		for _, name := range taken[1:] {
			send(s, f.Clone(), name)
		}
		send(s, f, taken[0])
	}
	return nil
}

func send(s component.Session, f *component.FlowFile, relationship string) {
	f.Set(routeAttribute, relationship)
	s.Transfer(f, relationship)
}
