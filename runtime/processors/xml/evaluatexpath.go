package xml

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/xmlscan"
	"millrace.dev/millrace/runtime/xpath"
)

const (
	toContent = "flowfile-content"
	// maxDocument is the most that is made into a tree, which takes ten times as much.
	maxDocument = 64 << 20
)

// EvaluateXPath takes parts of an XML document.
var EvaluateXPath = &component.Definition{
	Type:    "org.apache.nifi.processors.standard.EvaluateXPath",
	Summary: "Puts what XPath 1.0 expressions select into attributes, or makes it the content.",
	Properties: []component.Property{
		{
			Name: "Destination", Required: true, Default: toContent, Choices: component.OneOf(toContent, "flowfile-attribute"),
			Description: "Whether the one expression's result replaces the content, or each goes in an attribute.",
		},
		{
			Name: "Return Type", Required: true, Default: "auto-detect", Choices: component.OneOf("auto-detect", "nodeset", "string"),
			Description: "Whether a result is its text, or its one node as XML. auto-detect is text for attributes and XML for content.",
		},
		{
			Name: "Allow DTD", Aliases: []string{"Validate DTD"}, Required: true, Default: "false", Validate: component.Boolean,
			Description: "Whether a document may have a DOCTYPE. Its entities are never expanded.",
		},
	},
	Dynamic: &component.Property{Name: "An attribute's name", Validate: component.NonEmpty, Description: "An XPath expression."},
	Check: func(c *component.Config) {
		if n := len(c.Dynamic()); c.Text("Destination") == toContent && n != 1 {
			c.Invalid("Destination", "is %s, which takes exactly one expression, and there are %d", toContent, n)
		}
		for _, name := range c.Dynamic() {
			if _, err := xpath.Compile(c.Text(name)); err != nil && c.Known(name) {
				c.Unsupported(name, "is not XPath 1.0, which is what Millrace reads: %v", err)
			}
		}
	},
	Relationships: []component.Relationship{
		{Name: "matched", Description: "FlowFiles with their results."},
		{Name: "unmatched", Description: "FlowFiles in which a node was wanted and none was selected."},
		{Name: "failure", Description: "FlowFiles that are not XML, on which an expression fails, or in which one node was wanted and several were selected."},
	},
	NewTransformer: func(c *component.Config) (component.Transformer, error) {
		p := &evaluator{names: c.Dynamic(), toContent: c.Text("Destination") == toContent, allowDTD: c.Bool("Allow DTD")}
		p.nodes = c.Text("Return Type") == "nodeset" || c.Text("Return Type") == "auto-detect" && p.toContent
		for _, name := range p.names {
			p.paths = append(p.paths, component.Parsed(c, name, xpath.Compile))
		}
		return p, nil
	},
}

type evaluator struct {
	names                      []string
	paths                      []*xpath.Expr
	toContent, nodes, allowDTD bool
}

func (p *evaluator) Transform(_ context.Context, s component.Session, f *component.FlowFile) error {
	document, err := p.parse(f.Content)
	if err != nil {
		return err
	}
	result := *f
	for i, name := range p.names {
		text, found, err := p.evaluate(p.paths[i], document)
		switch {
		case err != nil:
			return fmt.Errorf("property %q: %w", name, err)
		case !found:
			s.Transfer(f, "unmatched")
			return nil
		case p.toContent:
			result.Content = component.ContentOf([]byte(text))
		default:
			result.Set(name, text)
		}
	}
	if len(p.names) == 0 {
		s.Transfer(f, "unmatched")
	} else {
		s.Transfer(&result, "matched")
	}
	return nil
}

func (p *evaluator) parse(content component.Content) (*xpath.Node, error) {
	if content.Size() > maxDocument {
		return nil, fmt.Errorf("the content is over %d MB, and XPath needs all of it in memory; split it first", maxDocument>>20)
	}
	document, err := xmlscan.OpenDocument(content.Reader(), p.allowDTD)
	if err != nil {
		return nil, err
	}
	return xpath.Read(document)
}

func (p *evaluator) evaluate(path *xpath.Expr, document *xpath.Node) (text string, found bool, err error) {
	value, err := path.Evaluate(document)
	if err != nil {
		return "", false, err
	}
	if nodes, ok := value.([]*xpath.Node); p.nodes {
		switch {
		case !ok:
			return "", false, errors.New("it gives a value, not a node; set Return Type to string")
		case len(nodes) == 0:
			return "", false, nil
		case len(nodes) > 1:
			return "", false, errors.New("it selects several nodes; add [1], or use SplitXml")
		case nodes[0].Kind == xpath.Text:
			return declaration + nodes[0].XML(), true, nil
		case nodes[0].Kind != xpath.Attribute:
			return declaration + "\n" + nodes[0].XML() + "\n", true, nil
		}
	}
	// A part of a long text must not keep all of it in memory.
	return strings.Clone(xpath.String(value)), true, nil
}
