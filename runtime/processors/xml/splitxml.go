package xml

import (
	"context"
	"encoding/xml"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/xpath"
)

// SplitXML makes a document of each element at some depth.
var SplitXML = &component.Definition{
	Type:    "org.apache.nifi.processors.standard.SplitXml",
	Summary: "Makes a document of each element at some depth, with the namespaces that it inherits. It streams.",
	Properties: []component.Property{{
		Name: "Split Depth", Required: true, Default: "1", Validate: component.PositiveInteger,
		Description: "1 takes the root's children, 2 their children, and so on.",
	}},
	Relationships: []component.Relationship{
		{Name: "split", Description: "The elements."},
		{Name: "original", Description: "FlowFiles that were split."},
		{Name: "failure", Description: "FlowFiles that are not XML, or have a DOCTYPE."},
	},
	Attributes: map[string]string{
		"fragment.*":                "The identifier of the set, the element's index from 0, and their count.",
		"segment.original.filename": "The original's filename.",
	},
	NewTransformer: func(c *component.Config) (component.Transformer, error) {
		return &splitter{c.Host, c.Int("Split Depth")}, nil
	},
}

type splitter struct {
	host  *component.Host
	depth int
}

func (p *splitter) Transform(_ context.Context, s component.Session, f *component.FlowFile) error {
	count, err := verify(f.Content, p.depth, false)
	if err != nil {
		return err
	}
	shared := p.host.Fragment(f, count)
	s.Transfer(f, "original")

	var ancestors []xml.StartElement
	for d, index := newDecoder(f.Content), 0; index < count && err == nil; {
		var token xml.Token
		token, err = d.RawToken()
		switch t := token.(type) {
		case xml.EndElement:
			ancestors = ancestors[:len(ancestors)-1]
		case xml.StartElement:
			if len(ancestors) < p.depth {
				ancestors = append(ancestors, t)
				continue
			}
			piece, w := shared.Child(), s.NewWriter()
			piece.Set("fragment.index", strconv.Itoa(index))
			index++
			copyErr := copyElement(w, d, inherit(t, ancestors))
			piece.Content, err = w.Finish()
			if err = errors.Join(copyErr, err); err == nil {
				s.Transfer(piece, "split")
				err = s.Publish()
			}
		}
	}
	return component.Retry(err)
}

// inherit adds the nearest declaration of each namespace to an element.
func inherit(element xml.StartElement, ancestors []xml.StartElement) xml.StartElement {
	for _, ancestor := range slices.Backward(ancestors) {
		for _, a := range ancestor.Attr {
			if xpath.IsDeclaration(a.Name) && !slices.ContainsFunc(element.Attr, func(own xml.Attr) bool { return own.Name == a.Name }) {
				element.Attr = append(element.Attr, a)
			}
		}
	}
	return element
}

// encoding/xml's encoder would rename the prefixes, and escape every line break.
var (
	textEscaper      = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "\r", "&#13;")
	attributeEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", `"`, "&quot;", "\r", "&#13;", "\n", "&#10;", "\t", "&#9;")
)

// copyElement writes the element that start begins. Errors in writing stay in w.
func copyElement(w io.StringWriter, d *xml.Decoder, start xml.StartElement) (err error) {
	write := func(parts ...string) {
		for _, part := range parts {
			_, _ = w.WriteString(part)
		}
	}
	write(declaration)
	for token, depth := xml.Token(start), 0; err == nil; token, err = d.RawToken() {
		switch t := token.(type) {
		case xml.StartElement:
			write("<", xpath.Qualified(t.Name))
			for _, a := range t.Attr {
				write(" ", xpath.Qualified(a.Name), `="`, attributeEscaper.Replace(a.Value), `"`)
			}
			write(">")
			depth++
		case xml.EndElement:
			write("</", xpath.Qualified(t.Name), ">")
			if depth--; depth == 0 {
				return nil
			}
		case xml.CharData:
			write(textEscaper.Replace(string(t)))
		case xml.Comment:
			write("<!--", string(t), "-->")
		case xml.ProcInst:
			write("<?", t.Target, " ", string(t.Inst), "?>")
		}
	}
	return err
}
