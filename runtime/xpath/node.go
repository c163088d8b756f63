package xpath

import (
	"encoding/xml"
	"errors"
	"io"
	"slices"
	"strings"

	"millrace.dev/millrace/runtime/xmlscan"
)

// A Kind is a type of node.
type Kind uint8

// The kinds of node.
const (
	Root Kind = iota
	Element
	Attribute
	Text
	Comment
	Instruction
	// declaration is an xmlns attribute, which no axis reaches.
	declaration
)

// A Node is part of a document. It does not change once the document is read.
type Node struct {
	// name has its prefix, not its namespace, in Space.
	name                 xml.Name
	text                 string
	parent               *Node
	children, attributes []*Node
	// order is the place in the document, and index the place among the siblings.
	order, index int32
	Kind         Kind
	// defaulted says that an element is in the scope of a default namespace.
	defaulted bool
}

// Read returns the root of a document.
func Read(d *xmlscan.Document) (*Node, error) {
	root := &Node{}
	at, count := root, int32(0)
	var spare []Node
	add := func(to *[]*Node, kind Kind, name, text []byte) *Node {
		if count++; len(spare) == 0 {
			spare = make([]Node, min(16+count/2, 256))
		}
		n := &spare[0]
		*n = Node{Kind: kind, name: nameOf(string(name)), text: string(text), parent: at, order: count, index: int32(len(*to))}
		spare, *to = spare[1:], append(*to, n)
		return n
	}
	for text := []byte(nil); ; {
		kind, err := d.Next()
		switch {
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, err
		case kind == xmlscan.Text:
			text = append(text, d.Text...)
			continue
		case len(text) > 0:
			add(&at.children, Text, nil, text)
			text = text[:0]
		}
		switch kind {
		case xmlscan.Start:
			at = add(&at.children, Element, d.Name, nil)
			at.defaulted = at.parent.defaulted
			for _, a := range d.Attributes {
				if n := add(&at.attributes, Attribute, a.Name, a.Value); xmlscan.IsDeclaration(a.Name) {
					if n.Kind = declaration; n.name.Space == "" {
						at.defaulted = n.text != ""
					}
				}
			}
		case xmlscan.End:
			at = at.parent
		case xmlscan.Comment:
			add(&at.children, Comment, nil, d.Text)
		default:
			add(&at.children, Instruction, d.Name, d.Text)
		}
	}
}

func nameOf(written string) xml.Name {
	if prefix, local, prefixed := strings.Cut(written, ":"); prefixed {
		return xml.Name{Space: prefix, Local: local}
	}
	return xml.Name{Local: written}
}

// qualified returns a name as it was written.
func qualified(name xml.Name) string {
	if name.Space == "" {
		return name.Local
	}
	return name.Space + ":" + name.Local
}

// String returns the node's text, which for an element is all the text within it.
func (n *Node) String() string {
	switch {
	case n.Kind != Root && n.Kind != Element:
		return n.text
	case len(n.children) == 1 && n.children[0].Kind == Text:
		return n.children[0].text
	}
	var all strings.Builder
	descendants(n, func(d *Node) bool {
		if d.Kind == Text {
			all.WriteString(d.text)
		}
		return true
	})
	return all.String()
}

func (n *Node) namespace() string {
	name := xml.Name{Space: "xmlns", Local: n.name.Space}
	switch {
	case n.name.Space == "xml":
		return "http://www.w3.org/XML/1998/namespace"
	case n.name.Space == "" && n.Kind != Element:
		return ""
	case n.name.Space == "":
		name = xml.Name{Local: "xmlns"}
	}
	for ; n != nil; n = n.parent {
		if i := slices.IndexFunc(n.attributes, func(a *Node) bool { return a.name == name }); i >= 0 {
			return n.attributes[i].text
		}
	}
	return ""
}
