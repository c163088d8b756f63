package json

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/jsonpath"
)

// EvaluateJSONPath copies parts of JSON content into attributes, or makes one part the content.
var EvaluateJSONPath = &component.Definition{
	Type:    "org.apache.nifi.processors.standard.EvaluateJsonPath",
	Summary: "Reads JSON paths from the content, and puts the results in attributes or makes one result the new content.",
	Properties: []component.Property{
		{
			Name: "Destination", Required: true, Default: toContent, Choices: component.OneOf(toContent, toAttribute),
			Description: "Where results go. The content takes exactly one path.",
		},
		{
			Name: "Return Type", Required: true, Default: "auto-detect", Choices: component.OneOf("auto-detect", "json", "scalar"),
			Description: "With scalar, a path that gives an array or an object is a failure. " +
				"auto-detect means scalar for attributes and json for the content.",
		},
		{
			Name: "Path Not Found Behavior", Required: true, Default: "ignore", DependsOn: component.When("Destination", toAttribute),
			Description: "What a path that is not in the document does to its attribute.",
			Choices: []component.Choice{
				{Value: "warn", Description: "Sets it to the empty string, and logs a warning."},
				{Value: "ignore", Description: "Sets it to the empty string."},
				{Value: "skip", Description: "Leaves it as it is."},
			},
		},
		nullRepresentation,
		maxStringLength,
	},
	Dynamic: &component.Property{Name: "Attribute name", Validate: validPath, Description: "A JSON path, such as $.order.id."},
	Check: func(c *component.Config) {
		if n := len(c.Dynamic()); c.Text("Destination") == toContent && n != 1 {
			c.Invalid("Destination", "is %s, which takes exactly one JSON path, and there are %d; keep one, or use %s",
				toContent, n, toAttribute)
		}
	},
	Relationships: []component.Relationship{
		{Name: "matched", Description: "FlowFiles with their results."},
		{Name: "unmatched", Description: "FlowFiles that lack the path whose result was to be the content."},
		{Name: "failure", Description: "FlowFiles that are not JSON, or whose result is not of the Return Type."},
	},
	NewTransformer: newEvaluator,
}

type evaluator struct {
	reading
	names                 []string
	paths                 *jsonpath.Group
	toContent, scalarOnly bool
	notFound              string
	log                   *slog.Logger
}

func newEvaluator(c *component.Config) (component.Transformer, error) {
	e := &evaluator{
		reading: newReading(c), names: c.Dynamic(), log: c.Log,
		toContent: c.Text("Destination") == toContent, notFound: c.Text("Path Not Found Behavior"),
	}
	e.scalarOnly = c.Text("Return Type") == "scalar" || c.Text("Return Type") == "auto-detect" && !e.toContent
	var paths []*jsonpath.Path
	for _, name := range e.names {
		paths = append(paths, component.Parsed(c, name, jsonpath.Compile))
	}
	e.paths = jsonpath.NewGroup(paths...)
	return e, nil
}

func (e *evaluator) Transform(_ context.Context, s component.Session, f *component.FlowFile) error {
	var onStack [16]jsonpath.Value
	results := slices.Grow(onStack[:0], len(e.names))[:len(e.names)]
	d, err := e.load(f.Content, e.paths, results)
	if err != nil {
		return err
	}
	relationship := "matched"
	for i, result := range results {
		switch name, missing := e.names[i], result.Kind() == jsonpath.Missing; {
		case e.scalarOnly && result.IsContainer():
			return fmt.Errorf("the path of %q gives %s; set Return Type to json to accept that", name, result.Kind())
		case e.toContent && missing:
			relationship = "unmatched"
		case e.toContent:
			f.Content = e.content(result, d.source)
		case missing && e.notFound == "skip":
		case missing && e.notFound == "warn":
			e.log.Warn("the JSON path is not in the document", "attribute", name, "uuid", f.ID.String())
			fallthrough
		default:
			// A clone, so that the attribute does not keep the document in memory.
			f.Set(name, strings.Clone(e.text(result)))
		}
	}
	s.Transfer(f, relationship)
	return nil
}
