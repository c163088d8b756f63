package xpath

import (
	"cmp"
	"slices"
	"strings"
)

// XML writes a node other than an attribute. An element has the namespaces that its ancestors declared.
func (n *Node) XML() string {
	own := *n
	own.attributes = slices.Clone(n.attributes)
	for above := n.parent; above != nil; above = above.parent {
		for _, a := range above.attributes {
			if a.Kind == declaration && !slices.ContainsFunc(own.attributes, func(b *Node) bool { return a.name == b.name }) {
				own.attributes = append(own.attributes, a)
			}
		}
	}
	var out strings.Builder
	own.write(&out)
	return out.String()
}

var (
	inText      = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "\r", "&#xD;")
	inAttribute = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", `"`, "&#34;", "\r", "&#xD;", "\n", "&#xA;", "\t", "&#x9;")
)

func (n *Node) write(out *strings.Builder) {
	switch name := qualified(n.name); n.Kind {
	case Text:
		out.WriteString(inText.Replace(n.text))
	case Comment:
		out.WriteString("<!--" + n.text + "-->")
	case Instruction:
		out.WriteString("<?" + name + " " + n.text + "?>")
	case Attribute, declaration:
		out.WriteString(" " + name + `="` + inAttribute.Replace(n.text) + `"`)
	case Root:
		writeAll(out, n.children)
	case Element:
		out.WriteString("<" + name)
		// As in NiFi, declarations come first, and each kind is in the order of its names.
		attributes := slices.SortedFunc(slices.Values(n.attributes), func(a, b *Node) int {
			return cmp.Or(cmp.Compare(b.Kind, a.Kind), strings.Compare(qualified(a.name), qualified(b.name)))
		})
		if writeAll(out, attributes); len(n.children) == 0 {
			out.WriteString("/>")
			return
		}
		out.WriteString(">")
		writeAll(out, n.children)
		out.WriteString("</" + name + ">")
	}
}

func writeAll(out *strings.Builder, nodes []*Node) {
	for _, n := range nodes {
		n.write(out)
	}
}
