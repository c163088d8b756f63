package xml

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"

	"github.com/antchfx/xmlquery"
	"github.com/antchfx/xpath"

	"millrace.dev/millrace/runtime/component"
)

const toContent = "flowfile-content"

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
			// The library stops quietly at what it cannot read, unless it is waiting for a parenthesis.
			_, err := xpath.Compile(c.Text(name))
			if _, rest := xpath.Compile("(" + c.Text(name) + ")"); err == nil && rest != nil {
				err = errors.New("there is more after the end of the expression")
			}
			if err != nil && c.Known(name) {
				c.Unsupported(name, "is not XPath 1.0, which is what Millrace reads: %v", err)
			}
		}
	},
	Relationships: []component.Relationship{
		{Name: "matched", Description: "FlowFiles with their results."},
		{Name: "unmatched", Description: "FlowFiles in which a node was wanted and none was selected."},
		{Name: "failure", Description: "FlowFiles that are not XML, or in which one node was wanted and several were selected."},
	},
	NewTransformer: func(c *component.Config) (component.Transformer, error) {
		p := &evaluator{names: c.Dynamic(), toContent: c.Text("Destination") == toContent, allowDTD: c.Bool("Allow DTD")}
		p.nodes = c.Text("Return Type") == "nodeset" || c.Text("Return Type") == "auto-detect" && p.toContent
		for _, name := range p.names {
			source := c.Text(name)
			p.paths = append(p.paths, &sync.Pool{New: func() any { return xpath.MustCompile(source) }})
		}
		return p, nil
	},
}

type evaluator struct {
	names []string
	// A compiled expression keeps its place in a document, so tasks cannot share one.
	paths                      []*sync.Pool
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

func (p *evaluator) parse(content component.Content) (*xmlquery.Node, error) {
	if content.Size() > maxDocument {
		return nil, fmt.Errorf("the content is over %d MB, and XPath needs all of it in memory; split it first", maxDocument>>20)
	}
	if _, err := verify(content, 0, p.allowDTD); err != nil {
		return nil, err
	}
	return readTree(newDecoder(content))
}

func (p *evaluator) evaluate(pool *sync.Pool, document *xmlquery.Node) (text string, found bool, err error) {
	path := pool.Get().(*xpath.Expr)
	defer func() {
		// The library panics on an argument of the wrong type.
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
			return
		}
		pool.Put(path)
	}()
	switch value := path.Evaluate(xmlquery.CreateXPathNavigator(document)).(type) {
	case *xpath.NodeIterator:
		return p.first(value)
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64), true, nil
	default:
		return fmt.Sprint(value), true, nil
	}
}

func (p *evaluator) first(nodes *xpath.NodeIterator) (text string, found bool, err error) {
	if !nodes.MoveNext() {
		return "", !p.nodes, nil
	}
	// The library gives a union, or a reverse axis, out of document order.
	at := *nodes.Current().(*xmlquery.NodeNavigator)
	for nodes.MoveNext() {
		if p.nodes {
			return "", false, errors.New("it selects several nodes; add [1], or use SplitXml")
		}
		if next := nodes.Current().(*xmlquery.NodeNavigator); next.Current().LineNumber < at.Current().LineNumber {
			at = *next
		}
	}
	switch {
	case p.nodes && at.NodeType() == xpath.RootNode:
		text = declaration + standalone(at.Current().SelectElement("*"))
	case at.NodeType() == xpath.RootNode:
		text = at.Current().InnerText()
	case p.nodes && at.NodeType() == xpath.ElementNode:
		text = declaration + standalone(at.Current())
	default:
		text = at.Value()
	}
	return strings.Clone(text), true, nil
}

// standalone writes an element with the namespaces that its ancestors declared.
func standalone(element *xmlquery.Node) string {
	own := *element
	own.Attr = append([]xmlquery.Attr(nil), element.Attr...)
	declared := map[string]bool{}
	for n := element; n != nil; n = n.Parent {
		for _, a := range n.Attr {
			if key := qualified(a.Name); isNamespace(a.Name) && !declared[key] {
				if declared[key] = true; n != element {
					own.Attr = append(own.Attr, a)
				}
			}
		}
	}
	return own.OutputXMLWithOptions(xmlquery.WithOutputSelf(), xmlquery.WithPreserveSpace(), xmlquery.WithEmptyTagSupport())
}
