package sql

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"millrace.dev/millrace/runtime/record"
	"millrace.dev/millrace/runtime/record/recordpath"
)

func addRecordPaths(all map[string]function) {
	all["RPATH"] = function{2, 2, func(c call) expr {
		selected := selector(c)
		return c.strict(selectedType(c), func(v row) value {
			if values := selected(v); len(values) > 1 {
				return record.ArrayValue(slices.Clone(values))
			} else if len(values) == 1 {
				return values[0]
			}
			return null
		})
	}}
	// As in NiFi, RPATH_DATE gives milliseconds since 1970.
	for name, kind := range map[string]record.Kind{
		"RPATH_STRING": record.String, "RPATH_INT": record.Int, "RPATH_LONG": record.Long,
		"RPATH_DATE": record.Long, "RPATH_FLOAT": record.Float, "RPATH_DOUBLE": record.Double,
	} {
		all[name] = function{2, 2, func(c call) expr {
			selected := selector(c)
			return c.strict(record.Of(kind), func(v row) value {
				switch values := slices.DeleteFunc(selected(v), value.IsNull); {
				case len(values) == 0:
					return null
				case len(values) > 1:
					panic(failure("%s gives one value, and %s selects %d; narrow the path", name, v[1].Text(), len(values)))
				case kind == record.String:
					return record.StringValue(values[0].Text())
				default:
					return convert(values[0], record.Of(kind))
				}
			})
		}}
	}
}

// selector returns what evaluates a path against a record, a map, or each record
// of an array. Its result is good until the next call.
func selector(c call) func(arguments row) row {
	compiled := latest(recordpath.Compile)
	if c.args[1].constant {
		compiled(c.constant(1).Text())
	}
	var fields []recordpath.Field
	var values row
	return func(arguments row) row {
		path, subjects := compiled(arguments[1].Text()), arguments[:1]
		if arguments[0].Kind() == record.Array {
			subjects = arguments[0].Elements()
		}
		fields, values = fields[:0], values[:0]
		for _, subject := range subjects {
			var err error
			switch subject.Kind() {
			case record.Null:
			case record.Nested:
				fields, err = path.Select(subject.Record(), fields)
			case record.Map:
				holder := record.New(record.NewSchema(record.Field{Name: "root", Type: record.TypeOf(subject)}), subject)
				fields, err = path.SelectFrom(holder, &recordpath.Field{Value: subject, Name: "root", Type: record.TypeOf(subject)}, fields)
			default:
				panic(failure("%s reads a record, a map or an array of them, not a %s", c.Text, subject.Kind()))
			}
			must(err)
		}
		for i := range fields {
			values = append(values, fields[i].Value)
		}
		return values
	}
}

var plainPath = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(/\w+)+$`) })

// selectedType is exact for a path of plain names. Any other may select a value
// from anywhere inside its subject, or several.
func selectedType(c call) *record.Type {
	subject := c.args[0].typ
	if c.args[1].constant && plainPath().MatchString(c.constant(1).Text()) {
		typ := subject
		for _, name := range strings.Split(c.constant(1).Text(), "/")[1:] {
			if typ == nil || typ.Kind != record.Nested {
				typ = nil
				break
			}
			typ = within(typ, name)
		}
		if typ != nil {
			return typ
		}
	}
	types := []*record.Type{anyScalar()}
	var gather func(*record.Type)
	gather = func(t *record.Type) {
		if t == nil || slices.Contains(types, t) {
			return
		}
		if t.Kind.IsContainer() || t.Kind.IsTemporal() {
			types = append(types, t)
		}
		gather(t.Element)
		for _, option := range t.Choices {
			gather(option)
		}
		for i := 0; t.Schema != nil && i < len(t.Schema.Fields); i++ {
			gather(t.Schema.Fields[i].Type)
		}
	}
	gather(subject)
	one := record.ChoiceOf(types...)
	return record.ChoiceOf(&record.Type{Kind: record.Array, Element: one, NullElements: true}, one)
}
