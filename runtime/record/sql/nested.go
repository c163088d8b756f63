package sql

import (
	"strings"

	"millrace.dev/millrace/runtime/jsonpath"
	"millrace.dev/millrace/runtime/record"
)

func addNested(all map[string]function) {
	all["ARRAY[]"] = function{1, many, func(c call) expr {
		element, elements := unify(c.args), make(row, len(c.args))
		if element == nil {
			element = anyScalar()
		}
		return expr{typ: &record.Type{Kind: record.Array, Element: element, NullElements: true}, eval: func(row row) value {
			for i := range elements {
				elements[i] = c.args[i].eval(row)
			}
			return record.ArrayValue(elements).Clone()
		}}
	}}
	all["[]"] = function{2, 2, index}
	all["CARDINALITY"] = strictly(1, 1, record.Int, func(v row) value {
		return record.IntValue(int32(len(v[0].Elements()) + len(v[0].Entries())))
	})
	all["JSON_EXISTS"] = readingJSON(record.Boolean, func(v jsonpath.Value) value { return record.BoolValue(v.Kind() != jsonpath.Missing) })
	all["JSON_VALUE"] = readingJSON(record.String, func(v jsonpath.Value) value {
		if kind := v.Kind(); kind == jsonpath.Boolean || kind == jsonpath.Number || kind == jsonpath.String {
			return record.StringValue(v.Text())
		}
		return null
	})
}

// index takes an element of an array, counting from 1, or a member by its name.
func index(c call) expr {
	container := c.args[0]
	if c.args[1].constant && c.args[1].kind().IsText() {
		return member(container, c.constant(1).Text())
	}
	return c.strict(within(container.typ, ""), func(v row) value {
		if v[0].Kind() != record.Array {
			return v[0].Member(v[1].Text())
		}
		if i := integer(v[1]); i >= 1 && i <= len(v[0].Elements()) {
			return v[0].Elements()[i-1]
		}
		return null
	})
}

func member(e expr, name string) expr {
	if e.kind() == record.Nested && e.typ.Schema.Index(name) < 0 {
		for _, known := range e.typ.Schema.Names() {
			if strings.EqualFold(known, name) {
				name = known
			}
		}
	}
	return e.mapped(within(e.typ, name), func(v value) value { return v.Member(name) })
}

// within returns the type of a container's elements, or of its field with a name.
func within(container *record.Type, name string) (typ *record.Type) {
	if container == nil {
		return nil
	}
	for _, option := range container.Options() {
		if typ = record.MergeTypes(typ, option.Element); option.Kind == record.Nested {
			for _, field := range option.Schema.Fields {
				if name == "" || field.Name == name {
					typ = record.MergeTypes(typ, field.Type)
				}
			}
		}
	}
	return typ
}

// readingJSON gives null for text that is not JSON, as Calcite does by default.
func readingJSON(kind record.Kind, result func(jsonpath.Value) value) function {
	return function{2, 2, func(c call) expr {
		compiled := latest(func(path string) (*jsonpath.Path, error) {
			return jsonpath.Compile(strings.TrimPrefix(strings.TrimPrefix(path, "lax "), "strict "))
		})
		return c.strict(record.Of(kind), func(v row) value {
			document, err := jsonpath.Parse(v[0].Text())
			if err != nil {
				return null
			}
			found, err := compiled(v[1].Text()).Read(document)
			if err != nil {
				found = jsonpath.Value{}
			}
			return result(found)
		})
	}}
}
