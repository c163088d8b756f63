package jolt

import (
	"cmp"
	"math/bits"
	"slices"
	"strconv"
	"strings"
)

// The cardinalities.
const (
	one  = "ONE"
	many = "MANY"
)

// A cardinalityRule makes the value of its key an array or a single value, and
// then applies its children to that.
type cardinalityRule struct {
	*element
	// want is one, many or "". Beside children it is given under the key @.
	want     string
	children []*cardinalityRule
}

func compileCardinality(spec *Object) step {
	root := parseCardinalityRule(rootKey, spec)
	return func(document any) any {
		root.apply(document, false)
		return document
	}
}

func parseCardinalityRule(key string, spec any) *cardinalityRule {
	r := &cardinalityRule{element: parseWildcard(key)}
	object, nested := spec.(*Object)
	switch {
	case strings.Contains(key, "@") && (key != "@" || nested):
		failf("the key %q cannot hold @, which stands alone before ONE or MANY", key)
	case spec == one || spec == many:
		r.want = text(spec)
		return r
	case !nested || len(object.members) == 0:
		failf(`the value of %q must be "ONE", "MANY" or an object with keys`, key)
	}
	for _, m := range object.members {
		if child := parseCardinalityRule(m.Key, m.Value); m.Key == "@" {
			r.want = child.want
		} else {
			r.children = append(r.children, child)
		}
	}
	slices.SortFunc(r.children, func(a, b *cardinalityRule) int { return comparePrecedence(a.element, b.element) })
	return r
}

func (r *cardinalityRule) child(key string) *cardinalityRule {
	for _, child := range r.children {
		if _, ok := child.matches(key); ok {
			return child
		}
	}
	return nil
}

// apply returns what takes the place of value, which only an object can change.
func (r *cardinalityRule) apply(value any, inObject bool) any {
	array, isArray := value.(*Array)
	if !inObject && (r.want == many || r.want == one && isArray) {
		failf("cardinality cannot make %s of %q, because it is not in an object", r.want, r.text)
	}
	switch {
	case r.want == many && value == nil:
		return &Array{}
	case r.want == many && !isArray:
		value = &Array{[]any{value}}
	case r.want == one && !isArray:
		return value
	case r.want == one && len(array.Items) == 0:
		return nil
	case r.want == one:
		value = array.Items[0]
	}
	if len(r.children) == 0 {
		return value
	}
	switch value := value.(type) {
	case *Object:
		r.applyToObject(value)
	case *Array:
		for i, item := range value.Items {
			if child := r.child(strconv.Itoa(i)); child != nil {
				child.apply(item, false)
			}
		}
	}
	return value
}

// applyToObject also moves the members that it wraps in an array to the end, in
// the order of the hash table through which Jolt visits them.
func (r *cardinalityRule) applyToObject(object *Object) {
	type move struct {
		Member
		bucket uint32
	}
	var moves []move
	buckets := uint32(1) << bits.Len(uint(max(len(object.members), 12)*4+2)/3-1) //nolint:gosec // A length is not negative.
	members := make([]Member, 0, len(object.members))
	for _, m := range object.members {
		child := r.child(m.Key)
		if child == nil {
			members = append(members, m)
		} else if _, isArray := m.Value.(*Array); child.want != many || isArray || m.Value == nil {
			members = append(members, Member{m.Key, child.apply(m.Value, true)})
		} else {
			hash := uint32(m.hashCode(0)) //nolint:gosec // A hash wraps.
			moves = append(moves, move{Member{m.Key, child.apply(m.Value, true)}, (hash ^ hash>>16) % buckets})
		}
	}
	slices.SortStableFunc(moves, func(a, b move) int { return cmp.Compare(a.bucket, b.bucket) })
	for _, moved := range moves {
		members = append(members, moved.Member)
	}
	*object = Object{members: members}
}
