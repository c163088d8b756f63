package xpath

import (
	"encoding/xml"
	"errors"
	"io"
	"slices"
	"strings"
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
}

// Read returns the root of a document, which the caller has found to be well formed.
func Read(d *xml.Decoder) (*Node, error) {
	root := &Node{}
	at, count := root, int32(0)
	add := func(to *[]*Node, kind Kind, name xml.Name, text string) *Node {
		count++
		n := &Node{Kind: kind, name: name, text: text, parent: at, order: count, index: int32(len(*to))}
		*to = append(*to, n)
		return n
	}
	for text := []byte(nil); ; {
		token, err := d.RawToken()
		if errors.Is(err, io.EOF) {
			return root, nil
		} else if err != nil {
			return nil, err
		}
		if more, ok := token.(xml.CharData); ok {
			text = append(text, more...)
			continue
		}
		if len(text) > 0 && at != root {
			add(&at.children, Text, xml.Name{}, string(text))
		}
		text = text[:0]
		switch t := token.(type) {
		case xml.StartElement:
			at = add(&at.children, Element, t.Name, "")
			for _, a := range t.Attr {
				if n := add(&at.attributes, Attribute, a.Name, a.Value); IsDeclaration(a.Name) {
					n.Kind = declaration
				}
			}
		case xml.EndElement:
			at = at.parent
		case xml.Comment:
			add(&at.children, Comment, xml.Name{}, string(t))
		case xml.ProcInst:
			if t.Target != "xml" {
				add(&at.children, Instruction, xml.Name{Local: t.Target}, string(t.Inst))
			}
		}
	}
}

// IsDeclaration reports whether an attribute, with its prefix in Space, declares a namespace.
func IsDeclaration(name xml.Name) bool {
	return name.Space == "xmlns" || name == xml.Name{Local: "xmlns"}
}

// Qualified returns a name as it was written, given its prefix in Space.
func Qualified(name xml.Name) string {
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
