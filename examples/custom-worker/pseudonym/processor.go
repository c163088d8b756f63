package pseudonym

import (
	"context"
	"fmt"

	"millrace.dev/millrace/runtime/component"
)

// Pseudonymize replaces an attribute's value by its pseudonym.
var Pseudonymize = &component.Definition{
	Type:    "com.example.Pseudonymize",
	Summary: "Replaces an attribute's value by its pseudonym.",
	Properties: []component.Property{
		{Name: "Attribute", Required: true, Validate: component.NonEmpty, Description: "The attribute to replace."},
		{Name: "Pseudonym Service", Required: true, Service: component.Interface[Service](), Description: "Where pseudonyms come from."},
	},
	Relationships: []component.Relationship{
		{Name: "success", Description: "FlowFiles that have the pseudonym."},
		{Name: "failure", Description: "FlowFiles that lack the attribute."},
	},
	NewTransformer: func(c *component.Config) (component.Transformer, error) {
		return &pseudonymizer{c.Text("Attribute"), component.Service[Service](c, "Pseudonym Service")}, nil
	},
}

type pseudonymizer struct {
	attribute string
	service   Service
}

func (p *pseudonymizer) Transform(_ context.Context, s component.Session, f *component.FlowFile) error {
	value, ok := f.Attribute(p.attribute)
	if !ok {
		return fmt.Errorf("there is no attribute %q", p.attribute)
	}
	f.Set(p.attribute, p.service.Pseudonym(value))
	s.Transfer(f, "success")
	return nil
}
