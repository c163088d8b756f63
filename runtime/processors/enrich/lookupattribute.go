package enrich

import (
	"context"
	"fmt"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/expression"
	"millrace.dev/millrace/runtime/java"
	"millrace.dev/millrace/runtime/record"
	"millrace.dev/millrace/runtime/services/lookup"
)

// LookupAttribute sets attributes from a lookup service.
var LookupAttribute = &component.Definition{
	Type:    "org.apache.nifi.processors.standard.LookupAttribute",
	Summary: "Sets attributes to the values that a lookup service has for some keys.",
	Properties: []component.Property{
		{
			Name: "Lookup Service", Aliases: []string{"lookup-service"}, Required: true, Service: component.Interface[lookup.StringService](),
			Description: "A service that gives text for one key.",
		},
		{
			Name: "Include Empty Values", Aliases: []string{"include-empty-values"}, Default: "true", Choices: component.OneOf("true", "false"),
			Description: "Whether a blank value gives an empty attribute, and an unknown key the text null. Both then count as matches.",
		},
	},
	Dynamic: &component.Property{Name: "An attribute", Expressions: component.FlowFileAttributes, Description: "The key whose value it is set to."},
	Check:   needsDynamic,
	Relationships: []component.Relationship{
		{Name: "matched", Description: "FlowFiles on which any attribute was set."},
		{Name: "unmatched", Description: "FlowFiles on which none was."},
		{Name: "failure", Description: "FlowFiles for which a lookup failed."},
	},
	NewTransformer: func(c *component.Config) (component.Transformer, error) {
		p := &attributeLookup{service: component.Service[lookup.StringService](c, "Lookup Service"), keepEmpty: c.Bool("Include Empty Values"), names: c.Dynamic()}
		for _, name := range p.names {
			p.keys = append(p.keys, c.Expression(name))
		}
		p.coordinate = onlyKey(c, p.service)
		return p, nil
	},
}

func needsDynamic(c *component.Config) {
	if len(c.Dynamic()) == 0 {
		c.Invalid("Lookup Service", "has nothing to look up; add a property that gives a key")
	}
}

func onlyKey(c *component.Config, service lookup.Service) string {
	if service == nil || len(service.Keys()) != 1 {
		c.Invalid("Lookup Service", "has to be one that takes exactly one key")
		return ""
	}
	return service.Keys()[0]
}

type attributeLookup struct {
	service    lookup.Service
	coordinate string
	keepEmpty  bool
	names      []string
	keys       []*expression.Template
}

func (p *attributeLookup) Transform(ctx context.Context, s component.Session, f *component.FlowFile) error {
	arrived, route := *f, "unmatched"
	for i, name := range p.names {
		key, err := p.keys[i].Eval(&arrived)
		var found record.Value
		if err == nil {
			found, err = p.service.Lookup(ctx, lookup.Coordinates{{Key: p.coordinate, Value: record.StringValue(key)}}, &arrived)
		}
		text := found.String()
		switch {
		case err != nil:
			return fmt.Errorf("property %q: %w", name, err)
		case java.IsBlank(found.Text()) && !p.keepEmpty:
			continue
		case java.IsBlank(text):
			text = ""
		}
		f.Set(name, text)
		route = "matched"
	}
	s.Transfer(f, route)
	return nil
}
