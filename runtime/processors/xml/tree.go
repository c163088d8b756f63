package xml

import (
	"encoding/xml"
	"errors"
	"io"

	"github.com/antchfx/xmlquery"
)

// readTree makes a tree of a verified document. xmlquery's own parser keeps
// CDATA in nodes that XPath reads as empty, and loses prefixes in any encoding
// but UTF-8. A node's LineNumber is its place in document order.
func readTree(d *xml.Decoder) (*xmlquery.Node, error) {
	document := &xmlquery.Node{Type: xmlquery.DocumentNode}
	at, count := document, 0
	add := func(n *xmlquery.Node) *xmlquery.Node {
		count++
		n.LineNumber = count
		xmlquery.AddChild(at, n)
		return n
	}
	for text := []byte(nil); ; {
		token, err := d.RawToken()
		if errors.Is(err, io.EOF) {
			return document, nil
		} else if err != nil {
			return nil, err
		}
		if more, ok := token.(xml.CharData); ok {
			text = append(text, more...)
			continue
		}
		if len(text) > 0 && at != document {
			add(&xmlquery.Node{Type: xmlquery.TextNode, Data: string(text)})
		}
		text = text[:0]
		switch t := token.(type) {
		case xml.StartElement:
			at = add(&xmlquery.Node{Type: xmlquery.ElementNode, Data: t.Name.Local, Prefix: t.Name.Space})
			setAttributes(at, t.Attr)
		case xml.EndElement:
			at = at.Parent
		case xml.Comment:
			add(&xmlquery.Node{Type: xmlquery.CommentNode, Data: string(t)})
		case xml.ProcInst:
			// The library takes one for an element, so before the root it would be /*.
			if at != document {
				add(&xmlquery.Node{Type: xmlquery.ProcessingInstruction, Data: t.Target, ProcInst: &xmlquery.ProcInstData{Target: t.Target, Inst: string(t.Inst)}})
			}
		}
	}
}

func setAttributes(element *xmlquery.Node, attributes []xml.Attr) {
	for _, a := range attributes {
		element.Attr = append(element.Attr, xmlquery.Attr{Name: a.Name, Value: a.Value})
	}
	element.NamespaceURI = namespaceOf(element, element.Prefix)
	for i, a := range attributes {
		if a.Name.Space != "" && !isNamespace(a.Name) {
			element.Attr[i].NamespaceURI = namespaceOf(element, a.Name.Space)
		}
	}
}

func namespaceOf(n *xmlquery.Node, prefix string) string {
	name := xml.Name{Space: "xmlns", Local: prefix}
	if prefix == "" {
		name = xml.Name{Local: "xmlns"}
	}
	for ; n != nil; n = n.Parent {
		for _, a := range n.Attr {
			if a.Name == name {
				return a.Value
			}
		}
	}
	return ""
}
