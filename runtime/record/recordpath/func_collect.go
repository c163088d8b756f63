package recordpath

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"millrace.dev/millrace/runtime/record"
)

func collectionFunctions() map[string]function {
	return map[string]function{
		"concat": gathering("concat", 1, unlimited, func(all []Field) record.Value {
			var joined strings.Builder
			for _, f := range all {
				joined.WriteString(textOrNull(f.Value))
			}
			return record.StringValue(joined.String())
		}),
		"count": gathering("count", 1, 1, func(all []Field) record.Value { return record.LongValue(int64(len(all))) }),
		"arrayOf": gathering("arrayOf", 1, unlimited, func(all []Field) record.Value {
			if len(all) == 0 {
				return record.Value{}
			}
			elements := make([]record.Value, len(all))
			for i, f := range all {
				elements[i] = f.Value
			}
			return record.ArrayValue(elements)
		}),
		"mapOf": paired("mapOf", func(entries []record.Entry, _ []*record.Type) record.Value {
			for i, entry := range entries {
				entries[i].Value = record.StringValue(entry.Value.String())
			}
			return record.MapValue(entries)
		}),
		"recordOf": paired("recordOf", func(entries []record.Entry, types []*record.Type) record.Value {
			r := recordOf(entries)
			for i, t := range types {
				if t != nil && !t.Kind.IsContainer() {
					// The schema is new, and not yet in use.
					r.Schema().Fields[i].Type = t
				}
			}
			return record.NestedValue(r)
		}),
		"join":     {least: 2, most: unlimited, build: join},
		"coalesce": {least: 1, most: unlimited, build: coalesce},
		"anchored": {least: 2, most: 2, build: func(args []operand) (node, error) {
			return then(args[0].node, func(_ scope, anchor Field, dst []Field) ([]Field, error) {
				if r := anchor.Value.Record(); r != nil {
					return args[1].node(scope{root: r}, dst)
				}
				return dst, nil
			}), nil
		}},
	}
}

func textOrNull(v record.Value) string {
	if v.IsNull() {
		return "null"
	}
	return text(v)
}

func selectAll(args []operand, s scope, dst []Field) (_ []Field, err error) {
	for i := 0; i < len(args) && err == nil; i++ {
		dst, err = args[i].node(s, dst)
	}
	return dst, err
}

// gathering makes one value, unless that is missing, of all that the arguments select.
func gathering(name string, least, most int, combine func([]Field) record.Value) function {
	return function{least: least, most: most, build: func(args []operand) (node, error) {
		return func(s scope, dst []Field) ([]Field, error) {
			all, err := selectAll(args, s, dst)
			if err != nil {
				return nil, err
			}
			if v := combine(all[len(dst):]); !v.IsMissing() {
				return append(all[:len(dst)], computed(name, v)), nil
			}
			return dst, nil
		}, nil
	}}
}

// paired makes one value of arguments that are names and values in turn.
func paired(name string, combine func([]record.Entry, []*record.Type) record.Value) function {
	return function{least: 2, most: unlimited, build: func(args []operand) (node, error) {
		if len(args)%2 != 0 {
			return nil, errors.New("it takes a value after each name")
		}
		return func(s scope, dst []Field) ([]Field, error) {
			var entries []record.Entry
			var types []*record.Type
			for i := 0; i < len(args); i += 2 {
				key, found, keyErr := first(args[i].node, s, dst)
				value, _, valueErr := first(args[i+1].node, s, dst)
				if err := errors.Join(keyErr, valueErr); err != nil {
					return nil, err
				} else if !found {
					return nil, fmt.Errorf("%s: argument %d selects no name", name, i+1)
				}
				if value.Value.IsNull() {
					value.Value = record.NullValue()
				}
				entry := record.Entry{Key: key.Value.String(), Value: value.Value}
				if at := slices.IndexFunc(entries, func(e record.Entry) bool { return e.Key == entry.Key }); at >= 0 {
					entries[at], types[at] = entry, value.Type
				} else {
					entries, types = append(entries, entry), append(types, value.Type)
				}
			}
			return append(dst, computed(name, combine(entries, types))), nil
		}, nil
	}}
}

// recordOf returns a record with a field of its own type for each entry.
func recordOf(entries []record.Entry) *record.Record {
	fields, values := make([]record.Field, len(entries)), make([]record.Value, len(entries))
	for i, entry := range entries {
		fields[i], values[i] = record.Field{Name: entry.Key, Type: record.TypeOf(entry.Value)}, entry.Value
	}
	return record.New(record.NewSchema(fields...), values...)
}

func join(args []operand) (node, error) {
	var flatten func(parts []string, v record.Value) []string
	flatten = func(parts []string, v record.Value) []string {
		if v.Kind() != record.Array {
			return append(parts, textOrNull(v))
		}
		for _, element := range v.Elements() {
			parts = flatten(parts, element)
		}
		return parts
	}
	return func(s scope, dst []Field) ([]Field, error) {
		separator, _, separatorErr := first(args[0].node, s, dst)
		all, err := selectAll(args[1:], s, dst)
		if err = errors.Join(separatorErr, err); err != nil {
			return nil, err
		}
		var parts []string
		for _, f := range all[len(dst):] {
			parts = flatten(parts, f.Value)
		}
		return append(all[:len(dst)], computed("join", record.StringValue(strings.Join(parts, text(separator.Value))))), nil
	}, nil
}

func coalesce(args []operand) (node, error) {
	return func(s scope, dst []Field) ([]Field, error) {
		for _, arg := range args {
			if f, _, err := first(arg.node, s, dst); err != nil || !f.Value.IsNull() {
				return append(dst, f), err
			}
		}
		return dst, nil
	}, nil
}
