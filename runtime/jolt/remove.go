package jolt

import (
	"slices"

	"millrace.dev/millrace/runtime/java"
)

// A removal is one object of a remove specification.
type removal struct {
	// doomed are the keys to remove, and nested those to go into.
	doomed []*element
	nested []nestedRemoval
}

type nestedRemoval struct {
	*element
	removal
}

func compileRemove(spec *Object) step {
	root := parseRemoval(spec)
	return func(document any) any {
		root.apply(document)
		return document
	}
}

func parseRemoval(spec *Object) (r removal) {
	for _, m := range spec.members {
		for _, key := range alternatives(m.Key) {
			if object, ok := m.Value.(*Object); ok {
				r.nested = append(r.nested, nestedRemoval{parseWildcard(key), parseRemoval(object)})
			} else if s, ok := m.Value.(string); ok && java.Trim(s) == "" {
				r.doomed = append(r.doomed, parseWildcard(key))
			} else {
				failf(`the value of %q must be "" or an object`, key)
			}
		}
	}
	return r
}

func (r *removal) apply(value any) {
	switch value := value.(type) {
	case *Object:
		for _, child := range r.nested {
			for _, m := range value.members {
				if _, ok := child.matches(m.Key); ok {
					child.apply(m.Value)
				}
			}
		}
		value.deleteFunc(func(m Member) bool {
			return slices.ContainsFunc(r.doomed, func(e *element) bool { _, ok := e.matches(m.Key); return ok })
		})
	case *Array:
		for _, child := range r.nested {
			for i, item := range value.Items {
				if child.selects(i) {
					child.apply(item)
				}
			}
		}
		kept := value.Items[:0]
		for i, item := range value.Items {
			if !slices.ContainsFunc(r.doomed, func(e *element) bool { return e.selects(i) }) {
				kept = append(kept, item)
			}
		}
		value.Items = kept
	}
}

// selects reports whether a key of remove names an index.
func (e *element) selects(index int) bool {
	return e.kind == everything || e.kind == literal && position(e.text) == index
}
