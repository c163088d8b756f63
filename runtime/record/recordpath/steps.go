package recordpath

import (
	"fmt"
	"slices"

	"millrace.dev/millrace/runtime/record"
)

// A step appends what it selects from one field.
type step func(s scope, from Field, dst []Field) ([]Field, error)

func rootNode(s scope, dst []Field) ([]Field, error) { return append(dst, Root(s.root)), nil }

func currentNode(s scope, dst []Field) ([]Field, error) {
	if s.current == nil {
		return rootNode(s, dst)
	}
	return append(dst, *s.current), nil
}

// then applies a step to each field that source selects.
func then(source node, next step) node {
	return func(s scope, dst []Field) ([]Field, error) {
		start := len(dst)
		dst, err := source(s, dst)
		end := len(dst)
		for i := start; i < end && err == nil; i++ {
			dst, err = next(s, dst[i], dst)
		}
		if err != nil {
			return nil, err
		}
		return dst[:start+copy(dst[start:], dst[end:])], nil
	}
}

// first returns the first field that n selects, using the space after dst.
func first(n node, s scope, dst []Field) (f Field, found bool, err error) {
	fields, err := n(s, dst)
	if err != nil || len(fields) == len(dst) {
		return Field{}, false, err
	}
	return fields[len(dst)], true, nil
}

func fieldAt(r *record.Record, i int, parent *Field) Field {
	field := &r.Schema().Fields[i]
	return Field{Value: r.At(i), Name: field.Name, Type: field.Type, owner: r, parent: parent, place: inRecord}
}

// appendNamed fills the field in where it is, since a Field is large enough for copies to show.
func appendNamed(dst []Field, r *record.Record, name string, parent *Field) []Field {
	dst = append(dst, Field{})
	f := &dst[len(dst)-1]
	f.Name, f.owner, f.parent, f.place = name, r, parent, inRecord
	if i := r.Schema().Index(name); i >= 0 {
		field := &r.Schema().Fields[i]
		f.Value, f.Name, f.Type = r.At(i), field.Name, field.Type
	}
	return dst
}

// topLevel is the commonest path, /name, in one step.
func topLevel(name string) node {
	return func(s scope, dst []Field) ([]Field, error) { return appendNamed(dst, s.root, name, nil), nil }
}

func child(name string) step {
	return func(_ scope, from Field, dst []Field) ([]Field, error) {
		if r := from.Value.Record(); r != nil {
			return appendNamed(dst, r, name, from.asParent()), nil
		}
		return append(dst, Field{Name: name, owner: from.owner, parent: from.asParent()}), nil
	}
}

func children(_ scope, from Field, dst []Field) ([]Field, error) {
	if r := from.Value.Record(); r != nil {
		parent := from.asParent()
		for i := range r.Values() {
			if !r.At(i).IsNull() {
				dst = append(dst, fieldAt(r, i, parent))
			}
		}
	}
	return dst, nil
}

// descendants selects the fields of a name at any depth, or all of them for "*".
func descendants(name string, all bool) step {
	var walk func(from Field, dst []Field) []Field
	walk = func(from Field, dst []Field) []Field {
		r := from.Value.Record()
		if r == nil {
			return dst
		}
		parent := from.asParent()
		for i, field := range r.Schema().Fields {
			f := fieldAt(r, i, parent)
			if !f.Value.IsNull() && (all || field.Name == name || slices.Contains(field.Aliases, name)) {
				dst = append(dst, f)
			}
			if dst = walk(f, dst); f.Value.Kind() == record.Array {
				array := f.asParent()
				for j := range f.Value.Elements() {
					dst = walk(element(array, j), dst)
				}
			}
			// NiFi selects the entries of every map, whatever the name. They can be read, but not changed.
			for _, entry := range f.Value.Entries() {
				dst = append(dst, computed(from.Name, entry.Value))
			}
		}
		return dst
	}
	return func(_ scope, from Field, dst []Field) ([]Field, error) { return walk(from, dst), nil }
}

func parentStep(_ scope, from Field, dst []Field) ([]Field, error) {
	if parent, ok := from.Parent(); ok {
		dst = append(dst, parent)
	}
	return dst, nil
}

func member(container *Field, v record.Value, at place) Field {
	f := Field{Value: v, Name: container.Name, owner: container.owner, parent: container, place: at}
	if container.Type != nil {
		if t := container.Type.Option(container.Value.Kind()); t != nil {
			f.Type = t.Element
		}
	}
	if f.Type == nil {
		f.Type = record.TypeOf(v)
	}
	return f
}

func element(array *Field, i int) Field {
	f := member(array, array.Value.Elements()[i], inArray)
	f.index = i
	return f
}

func entry(m *Field, key string, v record.Value) Field {
	f := member(m, v, inMap)
	f.key = key
	return f
}

func everyMember(_ scope, from Field, dst []Field) ([]Field, error) {
	container := from.asParent()
	for i := range from.Value.Elements() {
		dst = append(dst, element(container, i))
	}
	for _, e := range from.Value.Entries() {
		dst = append(dst, entry(container, e.Key, e.Value))
	}
	return dst, nil
}

// A span is the indexes from one to another. Negative ones count from the end.
type span struct{ from, to int }

func indexes(spans []span, single bool) step {
	return func(_ scope, from Field, dst []Field) ([]Field, error) {
		n, array := len(from.Value.Elements()), from.asParent()
		for _, s := range spans {
			if s.from < 0 {
				s.from += n
			}
			if s.to < 0 {
				s.to += n
			}
			if s.from < 0 && single && from.Value.Kind() == record.Array {
				return nil, fmt.Errorf("the index %d is before the start of %q, which has %d elements", s.from-n, from.Name, n)
			}
			for i := s.from; i >= 0 && i <= s.to && i < n; i++ {
				dst = append(dst, element(array, i))
			}
		}
		return dst, nil
	}
}

func keys(names []string) step {
	return func(_ scope, from Field, dst []Field) ([]Field, error) {
		if from.Value.Kind() == record.Map {
			m := from.asParent()
			for _, name := range names {
				dst = append(dst, entry(m, name, from.Value.Member(name)))
			}
		}
		return dst, nil
	}
}

// where keeps the fields for which a test gives true at least once.
func where(test node) step {
	return func(s scope, from Field, dst []Field) ([]Field, error) {
		// The field waits in dst, where pointing to it costs no allocation.
		with := append(dst, from)
		results, err := test(scope{s.root, &with[len(dst)]}, with)
		if err == nil && slices.ContainsFunc(results[len(with):], func(f Field) bool { return f.Value.Bool() }) {
			return results[:len(with)], nil
		}
		return with[:len(dst)], err
	}
}
