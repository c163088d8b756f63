package python

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/record"
)

// A class is what a processor declares.
type class struct {
	// Kind is "transform", "records" or "source".
	Name, Kind, Summary string
	Properties          []descriptor
	Dynamic             *descriptor
	Relationships       []component.Relationship
	// Validates says that it has customValidate.
	Validates bool
}

type descriptor struct {
	Name, DisplayName, Description string
	Default, Scope, Service        string
	Required, Sensitive            bool
	Choices, Validators            []string
	DependsOn                      []component.Dependency
	// Resource holds the fields of a ResourceDefinition.
	Resource map[string]bool
}

const (
	failure  = "failure"
	original = "original"
)

func (c *class) definition(prog *program) (*component.Definition, error) {
	d := &component.Definition{Type: component.PythonPrefix + c.Name, Summary: cmp.Or(c.Summary, "A Python processor.")}
	for _, declared := range c.Properties {
		p, err := declared.property()
		if err != nil {
			return nil, err
		}
		d.Properties = append(d.Properties, p)
	}
	for _, p := range d.Properties {
		for _, dependency := range p.DependsOn {
			if d.Property(dependency.Property) == nil {
				return nil, fmt.Errorf("the property %q depends on %q, which getPropertyDescriptors does not return", p.Name, dependency.Property)
			}
		}
	}
	if c.Dynamic != nil {
		p, err := c.Dynamic.property()
		if err != nil {
			return nil, err
		}
		d.Dynamic = &p
	}

	own := slices.Clone(d.Properties)
	build := func(config *component.Config) *pool { return newPool(prog, c, own, config) }
	relationships := slices.Concat(c.Relationships, []component.Relationship{
		{Name: original, Description: "Each input as it came, unless it failed.", Optional: true},
		{Name: failure, Description: "Inputs on which the processor raised an exception."},
	})
	switch c.Kind {
	case "source":
		relationships = c.Relationships
		d.Input, d.Period, d.Repeats = component.InputForbidden, time.Minute, component.Always
		d.NewProcessor = func(config *component.Config) (component.Processor, error) { return source{build(config)}, nil }
	case "records":
		d.Properties = slices.DeleteFunc(d.Properties, func(p component.Property) bool { return p.Name == "Record Reader" || p.Name == "Record Writer" })
		d.Properties = slices.Insert(d.Properties, 0, record.ReaderProperty(), record.WriterProperty())
		d.Attributes = record.Attributes()
		d.NewTransformer = func(config *component.Config) (component.Transformer, error) {
			return recordTransform{build(config), record.NewIO(config)}, nil
		}
	default:
		d.NewProcessor = func(config *component.Config) (component.Processor, error) {
			return &transform{pool: build(config)}, nil
		}
	}
	for _, r := range relationships {
		if !slices.ContainsFunc(d.Relationships, func(other component.Relationship) bool { return other.Name == r.Name }) {
			d.Relationships = append(d.Relationships, r)
		}
	}
	if c.Validates {
		d.Check = func(config *component.Config) { customValidate(prog, own, config) }
	}
	return d, nil
}

func (d *descriptor) property() (p component.Property, err error) {
	p = component.Property{
		Name: d.Name, Description: d.Description, Default: d.Default, Required: d.Required, Sensitive: d.Sensitive,
		Choices: component.OneOf(d.Choices...), DependsOn: d.DependsOn,
	}
	if d.DisplayName != d.Name && d.DisplayName != "" {
		p.Aliases = []string{d.DisplayName}
	}
	for _, scope := range []component.ExpressionScope{component.Environment, component.FlowFileAttributes} {
		if scope.String() == d.Scope {
			p.Expressions = scope
		}
	}
	for field, kind := range map[string]component.ResourceKind{
		"allow_file": component.File, "allow_directory": component.Directory, "allow_url": component.URL,
		"allow_text": component.Text, "allow_multiple": component.Many,
	} {
		if d.Resource[field] {
			p.Resource |= kind
		}
	}
	if p.Resource == 0 && slices.Contains(d.Validators, "FILE_EXISTS_VALIDATOR") {
		p.Resource = component.File | component.Directory
	}
	var validators []component.Validator
	for _, name := range d.Validators {
		validators = append(validators, component.StandardValidator(name))
	}
	p.Validate = func(text string) error {
		for _, validate := range validators {
			if err := validate(text); err != nil {
				return err
			}
		}
		return nil
	}
	if d.Service != "" {
		p.Service, err = serviceInterface(d.Service)
		if err != nil {
			err = fmt.Errorf("the property %q %w", d.Name, err)
		}
	}
	return p, err
}
