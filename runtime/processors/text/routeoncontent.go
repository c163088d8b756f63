package text

import (
	"context"
	"fmt"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/expression"
	"millrace.dev/millrace/runtime/java"
)

// RouteOnContent routes by the regular expressions that the content matches.
var RouteOnContent = &component.Definition{
	Type:    "org.apache.nifi.processors.standard.RouteOnContent",
	Summary: "Sends a FlowFile to each relationship whose regular expression the start of its content matches.",
	Properties: []component.Property{
		{
			Name: "Match Requirement", Required: true, Default: "content must match exactly",
			Choices:     component.OneOf("content must match exactly", "content must contain match"),
			Description: "Whether an expression has to match all of the content, or any part.",
		},
		characterSetProperty,
		{
			Name: "Content Buffer Size", Required: true, Default: "1 MB", Validate: component.DataSize,
			Description: "How much of the content is looked at.",
		},
	},
	Dynamic: &component.Property{
		Name: "A relationship's name", Expressions: component.FlowFileAttributes, Validate: component.RegularExpression,
		Description: "Its regular expression. What an expression puts into it is matched literally.",
	},
	Relationships: []component.Relationship{{Name: "unmatched", Description: "FlowFiles that match nothing."}},
	Routes:        dynamicRoutes,
	Attributes:    map[string]string{"RouteOnContent.Route": "The relationship that the FlowFile took."},
	NewTransformer: func(c *component.Config) (component.Transformer, error) {
		r := &contentRouter{charset: charsetOf(c), limit: c.Size("Content Buffer Size"), names: c.Dynamic(), test: (*java.Regex).Contains}
		if c.Text("Match Requirement") == "content must match exactly" {
			r.test = (*java.Regex).Matches
		}
		for _, name := range r.names {
			r.patterns = append(r.patterns, quotingRegex(c, name))
		}
		return r, nil
	},
}

func dynamicRoutes(c *component.Config) (routes []component.Relationship) {
	for _, name := range c.Dynamic() {
		if name != "unmatched" {
			routes = append(routes, component.Relationship{Name: name, Description: "What the property of this name matches."})
		}
	}
	return routes
}

// quotingRegex returns a property's regular expression, in which attributes stay text.
func quotingRegex(c *component.Config, name string) func(*component.FlowFile) (*java.Regex, error) {
	if c.Known(name) {
		return component.PerFlowFile(c, name, component.ParseRegex)
	}
	template := c.Expression(name)
	return func(f *component.FlowFile) (*java.Regex, error) {
		pattern, err := template.EvalScope(expression.Scope{Attributes: f, Decorate: java.QuoteRegex})
		if err != nil {
			return nil, err
		}
		return component.ParseRegex(pattern)
	}
}

type contentRouter struct {
	charset  charset
	limit    int64
	names    []string
	patterns []func(*component.FlowFile) (*java.Regex, error)
	test     func(*java.Regex, string) (bool, error)
}

func (r *contentRouter) Transform(_ context.Context, s component.Session, f *component.FlowFile) error {
	text, err := r.charset.read(f.Content.Slice(0, min(r.limit, f.Content.Size())))
	if err != nil {
		return err
	}
	route := "unmatched"
	for i, name := range r.names {
		pattern, err := r.patterns[i](f)
		matches := false
		if err == nil {
			matches, err = r.test(pattern, text)
		}
		switch {
		case err != nil:
			return fmt.Errorf("property %q: %w", name, err)
		case matches && route == "unmatched":
			route = name
		case matches:
			clone := f.Clone()
			clone.Set("RouteOnContent.Route", name)
			s.Transfer(clone, name)
		}
	}
	f.Set("RouteOnContent.Route", route)
	s.Transfer(f, route)
	return nil
}
