package jolt

import (
	"cmp"
	"slices"
	"strings"
)

// A defaultRule fills in what is missing or null under its key.
type defaultRule struct {
	written string
	// names are the key's alternatives. There are none for *.
	names []string
	// rank orders the rules: literals, then alternatives from the fewest, then *.
	rank int
	// array says that the key ends in [], and the children are indexes.
	array    bool
	children []*defaultRule
	// value is the default of a rule that is not a container.
	value     any
	container bool
}

const starRank = 1 << 30

func compileDefault(spec *Object) step {
	forObject := parseDefaultRule(rootKey, spec)
	var forArray *defaultRule
	notForArray := attempt(func() { forArray = parseDefaultRule(rootKey+"[]", spec) })
	return func(document any) any {
		root := forObject
		switch document.(type) {
		case nil:
			document = &Object{}
		case *Array:
			if root = forArray; notForArray != nil {
				failf(`the document is an array, but in the specification of default %w; put it under "*"`, notForArray)
			}
		}
		root.fill(document)
		return document
	}
}

func parseDefaultRule(key string, spec any) *defaultRule {
	r := &defaultRule{array: strings.HasSuffix(key, "[]"), value: spec}
	if r.array {
		key = strings.ReplaceAll(key, "[]", "")
	}
	switch r.written = key; {
	case key == "*":
		r.rank = starRank
	case strings.Contains(key, "*"):
		failf("%q cannot be a key of default, where * has to stand alone", key)
	case strings.Contains(key, "|"):
		r.names = alternatives(key)
		r.rank = 1 + len(r.names)
	default:
		r.names = []string{key}
	}
	object, ok := spec.(*Object)
	if r.container = ok; !ok {
		return r
	}
	for _, m := range object.members {
		child := parseDefaultRule(m.Key, m.Value)
		if r.array && slices.ContainsFunc(child.names, func(name string) bool { return position(name) < 0 }) {
			failf("the key %q is not an index", m.Key)
		}
		r.children = append(r.children, child)
	}
	slices.SortStableFunc(r.children, func(a, b *defaultRule) int {
		if a.rank == b.rank && a.rank > 0 {
			return compareText(a.written, b.written)
		}
		return cmp.Compare(a.rank, b.rank)
	})
	return r
}

// fill applies the children to a value. One of the wrong type is left alone.
func (r *defaultRule) fill(value any) {
	switch value := value.(type) {
	case *Object:
		if !r.array {
			r.fillObject(value)
		}
	case *Array:
		if r.array {
			r.fillArray(value)
		}
	}
}

func (r *defaultRule) fillObject(object *Object) {
	for _, child := range r.children {
		for _, name := range child.names {
			if old, present := object.Get(name); present || child.rank == 0 {
				object.Set(name, child.filled(old))
			}
		}
		if child.rank == starRank {
			for i := range object.members {
				value := child.filled(object.members[i].Value)
				object.members[i].Value = value
			}
		}
	}
}

func (r *defaultRule) fillArray(array *Array) {
	for _, child := range r.children {
		for _, name := range child.names {
			i := position(name)
			if child.rank == 0 {
				array.reach(i)
			}
			if i < len(array.Items) {
				value := child.filled(array.Items[i])
				array.Items[i] = value
			}
		}
		if child.rank == starRank {
			for i := range array.Items {
				value := child.filled(array.Items[i])
				array.Items[i] = value
			}
		}
	}
}

func (r *defaultRule) filled(value any) any {
	switch {
	case value != nil:
	case r.container:
		value = newContainer(r.array)
	default:
		return clone(r.value)
	}
	r.fill(value)
	return value
}
