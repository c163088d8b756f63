package avro

import (
	"fmt"
	"slices"
	"strings"

	"millrace.dev/millrace/runtime/jsonpath"
)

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
