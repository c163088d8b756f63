package xml

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/record"
	"millrace.dev/millrace/runtime/xmlscan"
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

// Transform reads the content twice, because the first piece carries the count.
func (p *splitter) Transform(_ context.Context, s component.Session, f *component.FlowFile) error {
	count := 0
	if err := p.each(f.Content, func(*xmlscan.Document, []binding) error { count++; return nil }); err != nil {
		return err
	}
	shared := p.host.Fragment(f, count)
	s.Transfer(f, "original")

	index := 0
	return component.Retry(p.each(f.Content, func(d *xmlscan.Document, inherited []binding) (err error) {
		piece := shared.Child()
		piece.Set("fragment.index", strconv.Itoa(index))
		index++
		if piece.Content, err = component.Write(s, func(w io.Writer) error { return copyElement(w, d, inherited) }); err != nil {
			return err
		}
		s.Transfer(piece, "split")
		return s.Publish()
	}))
}

// A binding is the declaration of a namespace, by an element at some depth.
type binding struct {
	xmlscan.Attribute
	depth int
}

// each visits the start of each piece, with its ancestors' declarations from the outermost on.
func (p *splitter) each(content component.Content, visit func(*xmlscan.Document, []binding) error) error {
	var bindings []binding
	d, err := xmlscan.OpenDocument(content.Reader(), false)
	for err == nil {
		var kind xmlscan.Kind
		if kind, err = d.Next(); kind != xmlscan.Start || d.Depth()-1 > p.depth {
			continue
		}
		for len(bindings) > 0 && bindings[len(bindings)-1].depth >= d.Depth() {
			bindings = bindings[:len(bindings)-1]
		}
		if d.Depth()-1 == p.depth {
			err = visit(d, bindings)
			continue
		}
		for _, a := range d.Attributes {
			if xmlscan.IsDeclaration(a.Name) {
				bindings = append(bindings, binding{xmlscan.Attribute{Name: bytes.Clone(a.Name), Value: bytes.Clone(a.Value)}, d.Depth()})
			}
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// copyElement writes the element that has just started, with the nearest declaration of each namespace.
func copyElement(w io.Writer, d *xmlscan.Document, inherited []binding) (err error) {
	own := len(d.Attributes)
	for _, b := range slices.Backward(inherited) {
		if !slices.ContainsFunc(d.Attributes, func(a xmlscan.Attribute) bool { return bytes.Equal(a.Name, b.Name) }) {
			d.Attributes = append(d.Attributes, b.Attribute)
		}
	}
	slices.SortFunc(d.Attributes[own:], func(a, b xmlscan.Attribute) int { return bytes.Compare(a.Name, b.Name) })
	const chunk = 32 << 10
	out, outside := append(make([]byte, 0, 512), declaration...), d.Depth()-1
	for kind := xmlscan.Start; err == nil; kind, err = d.Next() {
		if out = appendToken(out, kind, d); d.Depth() == outside || len(out) > chunk {
			if _, err := w.Write(out); err != nil || d.Depth() == outside {
				return err
			}
			out = out[:0]
		}
	}
	return err
}

func appendToken(out []byte, kind xmlscan.Kind, d *xmlscan.Document) []byte {
	switch kind {
	case xmlscan.Start:
		out = append(append(out, '<'), d.Name...)
		for _, a := range d.Attributes {
			out = append(append(append(out, ' '), a.Name...), `="`...)
			out = append(append(out, attributeEscaper.Replace(record.View(a.Value))...), '"')
		}
		return append(out, '>')
	case xmlscan.End:
		return append(append(append(out, "</"...), d.Name...), '>')
	case xmlscan.Text:
		return append(out, textEscaper.Replace(record.View(d.Text))...)
	case xmlscan.Comment:
		return fmt.Appendf(out, "<!--%s-->", d.Text)
	default:
		return fmt.Appendf(out, "<?%s %s?>", d.Name, d.Text)
	}
}

// xml.EscapeText would escape every line break.
var (
	textEscaper      = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", `"`, "&quot;", "'", "&apos;", "\r", "&#13;")
	attributeEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", `"`, "&quot;", "'", "&apos;", "\r", "&#13;", "\n", "&#10;", "\t", "&#9;")
)
