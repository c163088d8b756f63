package avro

import (
	"fmt"
	"slices"
	"strings"

	"millrace.dev/millrace/runtime/jsonpath"
)

// A shape is the Avro type that holds every value seen so far: a union of its
// branches, in the order in which they were first seen.
type shape struct{ branches []*branch }

type branch struct {
	// kind is the name of an Avro type.
	kind string
	// exact marks a long that a double would round, so that the two stay apart.
	exact bool
	items shape
	// seen counts the records that fields describe.
	seen   int
	fields []*field
	byName map[string]*field
	doc    string
}

type field struct {
	name, example string
	shape
	// seen counts the records that have the field, and last numbers the latest.
	seen, last int
}

// branch returns the branch of a kind, and adds it if it is new.
func (s *shape) branch(kind string) *branch {
	if at := slices.IndexFunc(s.branches, func(b *branch) bool { return b.kind == kind }); at >= 0 {
		return s.branches[at]
	}
	s.branches = append(s.branches, &branch{kind: kind})
	return s.branches[len(s.branches)-1]
}

// widened returns the branches with the widest kind of number in place of the first.
func (s *shape) widened() []*branch {
	numbers := []string{"int", "long", "double"}
	var branches []*branch
	first := -1
	for _, b := range s.branches {
		rank := slices.Index(numbers, b.kind)
		switch {
		case rank < 0:
			branches = append(branches, b)
		case first < 0:
			first, branches = len(branches), append(branches, b)
		case b.kind == "double" && branches[first].exact:
			branches = append(branches, b)
		case b.exact && branches[first].kind == "double":
			// A writer takes the first branch that accepts a number, so the long goes first.
			branches = slices.Insert(branches, first, b)
		case rank > slices.Index(numbers, branches[first].kind):
			branches[first] = b
		}
	}
	return branches
}

// A printer writes shapes as Avro's own library writes schemas.
type printer struct {
	text  []byte
	root  string
	names map[string]bool
}

func (p *printer) write(parts ...string) {
	for _, part := range parts {
		p.text = append(p.text, part...)
	}
}

func (p *printer) member(key, value string) {
	p.write(`,"`, key, `":`)
	p.text = jsonpath.AppendString(p.text, value)
}

// shape writes s. Its records are named by path, the keys that lead to them
// with the innermost first, and stand in a record of the namespace outer.
func (p *printer) shape(s *shape, optional bool, path, outer string) {
	branches := s.widened()
	if optional || len(branches) == 0 {
		branches = slices.DeleteFunc(branches, func(b *branch) bool { return b.kind == "null" })
		branches = slices.Insert(branches, 0, &branch{kind: "null"})
	}
	if len(branches) == 1 {
		p.branch(branches[0], path, outer)
		return
	}
	separator := "["
	for _, b := range branches {
		p.write(separator)
		p.branch(b, path, outer)
		separator = ","
	}
	p.write("]")
}

func (p *printer) branch(b *branch, path, outer string) {
	switch b.kind {
	case "array":
		p.write(`{"type":"array","items":`)
		p.shape(&b.items, false, path, outer)
		p.write("}")
	case "record":
		p.record(b, path, outer)
	default:
		p.write(`"`, b.kind, `"`)
	}
}

func (p *printer) record(b *branch, path, outer string) {
	namespace, name := p.name(path)
	p.write(`{"type":"record"`)
	if p.member("name", name); namespace != outer {
		p.member("namespace", namespace)
	}
	if b.doc != "" {
		p.member("doc", b.doc)
	}
	p.write(`,"fields":[`)
	for i, f := range b.fields {
		if i > 0 {
			p.write(",")
		}
		optional := f.seen < b.seen
		p.write(`{"name":"`, f.name, `","type":`)
		p.shape(&f.shape, optional, strings.TrimSuffix(f.name+"."+path, "."), namespace)
		if p.member("doc", "Type inferred from '"+f.example+"'"); optional {
			p.write(`,"default":null`)
		}
		p.write("}")
	}
	p.write("]}")
}

// name returns a name for the record at path that no other type has.
func (p *printer) name(path string) (namespace, name string) {
	if path == "" {
		path = p.root
	}
	primitives := []string{"null", "boolean", "int", "long", "float", "double", "bytes", "string"}
	dot := strings.LastIndexByte(path, '.')
	full := path
	for n := 2; p.names[full] || slices.Contains(primitives, full[dot+1:]); n++ {
		full = fmt.Sprintf("%s_%d", path, n)
	}
	p.names[full] = true
	return full[:max(dot, 0)], full[dot+1:]
}

const namingRule = "an Avro name has only letters, digits and _, and does not start with a digit"

func validName(name string) bool {
	const letters, digits = "_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ", "0123456789"
	return name != "" && strings.Trim(name, letters+digits) == "" && !strings.Contains(digits, name[:1])
}
