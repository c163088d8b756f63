package jsonpath

import (
	"cmp"
	"math/big"
	"slices"
	"strings"

	"millrace.dev/millrace/runtime/java"
)

// A condition is a filter's test of the current value.
type condition interface {
	holds(s *scope, current Value) bool
}

type (
	allOf      []condition
	anyOf      []condition
	not        struct{ condition }
	exists     struct{ operand }
	comparison struct {
		left, right operand
		operator    func(left, right Value) bool
	}
	regexMatch struct {
		operand
		regex *java.Regex
	}
)

func (cs allOf) holds(s *scope, v Value) bool {
	return !slices.ContainsFunc(cs, func(c condition) bool { return !c.holds(s, v) })
}

func (cs anyOf) holds(s *scope, v Value) bool {
	return slices.ContainsFunc(cs, func(c condition) bool { return c.holds(s, v) })
}

func (c not) holds(s *scope, v Value) bool { return !c.condition.holds(s, v) }

func (c exists) holds(s *scope, v Value) bool { return c.value(s, v).Kind() != Missing }

func (c comparison) holds(s *scope, v Value) bool {
	return c.operator(c.left.value(s, v), c.right.value(s, v))
}

// holds matches the whole of a scalar's text, or of any element's.
func (c regexMatch) holds(s *scope, v Value) bool {
	return slices.ContainsFunc(flatten([]Value{c.value(s, v)}), func(v Value) bool {
		text := ""
		if v.Kind() > Null && !v.IsContainer() {
			text = v.Text()
		}
		matches, err := c.regex.Matches(text)
		if err != nil {
			s.failure = err
		}
		return matches
	})
}

// An operand is a path or a literal, in a filter or as a function's argument.
type operand struct {
	path    *Path
	literal Value
	strict  bool
}

// value returns the operand's value, which is Missing if its path fails.
func (o operand) value(s *scope, current Value) Value {
	if o.path == nil {
		return o.literal
	}
	if o.path.relative {
		v, _ := o.path.read(s, current, o.strict)
		return v
	}
	v, known := s.absolute[o.path]
	if !known {
		v, _ = o.path.read(s, s.root, o.strict)
		if s.absolute == nil {
			s.absolute = map[*Path]Value{}
		}
		s.absolute[o.path] = v
	}
	return v
}

// operator returns the comparison that a symbol or a lower-case word names, or nil.
func operator(name string) func(a, b Value) bool {
	switch name {
	case "==":
		return equal
	case "!=":
		return func(a, b Value) bool { return !equal(a, b) }
	case "===":
		return identical
	case "!==":
		return func(a, b Value) bool { return !identical(a, b) }
	case "<":
		return ordered(-1, -1)
	case "<=":
		return ordered(-1, 0)
	case ">":
		return ordered(1, 1)
	case ">=":
		return ordered(0, 1)
	case "in":
		return in
	case "nin":
		return func(a, b Value) bool { return b.IsContainer() && !in(a, b) }
	case "subsetof":
		return subset
	case "all":
		return func(a, b Value) bool { return subset(b, a) }
	case "anyof":
		return func(a, b Value) bool { return arrays(a, b) && shared(a, b) > 0 }
	case "noneof":
		return func(a, b Value) bool { return arrays(a, b) && shared(a, b) == 0 }
	case "contains":
		return func(a, b Value) bool {
			return in(b, a) || a.Kind() == String && b.Kind() == String && strings.Contains(a.unquoted(), b.unquoted())
		}
	case "size":
		return func(a, b Value) bool {
			return (a.Kind() == String || a.Kind() == Array) && b.Kind() == Number && int64(size(a)) == java.DoubleToLong(b.float())
		}
	case "empty":
		return func(a, b Value) bool {
			return a.Kind() >= String && b.Kind() == Boolean && (size(a) == 0) == (b.raw == "true")
		}
	case "exists":
		return func(a, b Value) bool { return a.Kind() == Boolean && a.raw == b.raw }
	}
	return nil
}

// equal also takes a number for equal to a string that spells it.
func equal(a, b Value) bool {
	switch {
	case a.Kind() == String && b.Kind() == Number:
		return a.unquoted() == b.raw
	case a.Kind() == Number && b.Kind() == String:
		text := b.unquoted()
		return isNumber(text) && compareNumbers(a, Value{raw: text}) == 0
	}
	return identical(a, b)
}

func identical(a, b Value) bool {
	if a.Kind() != b.Kind() {
		return false
	}
	switch a.Kind() {
	case Missing:
		return false
	case Number:
		return compareNumbers(a, b) == 0
	case String:
		return a.unquoted() == b.unquoted()
	case Array:
		return slices.EqualFunc(a.elements(), b.elements(), identical)
	case Object:
		members := map[string]Value{}
		for key, member := range a.children {
			members[key] = member
		}
		for key, member := range b.children {
			if !identical(members[key], member) {
				return false
			}
		}
		return len(members) == b.Len()
	}
	return a.raw == b.raw
}

// ordered returns a test that two numbers or two strings compare from low to high.
func ordered(low, high int) func(a, b Value) bool {
	return func(a, b Value) bool {
		var order int
		switch {
		case a.Kind() == Number && b.Kind() == Number:
			order = compareNumbers(a, b)
		case a.Kind() == String && b.Kind() == String:
			order = strings.Compare(a.unquoted(), b.unquoted())
		default:
			return false
		}
		return low <= order && order <= high
	}
}

// compareNumbers tells apart long identifiers that round to the same double.
func compareNumbers(a, b Value) int {
	const bits, digits = 512, 150
	order := cmp.Compare(a.float(), b.float())
	if order != 0 || a.raw == b.raw || max(len(a.raw), len(b.raw)) > digits {
		return order
	}
	x, _, errX := big.ParseFloat(a.raw, 10, bits, big.ToNearestEven)
	y, _, errY := big.ParseFloat(b.raw, 10, bits, big.ToNearestEven)
	if errX != nil || errY != nil {
		return order
	}
	return x.Cmp(y)
}

func in(v, array Value) bool {
	if array.Kind() == Array {
		for _, element := range array.children {
			if equal(v, element) {
				return true
			}
		}
	}
	return false
}

func arrays(a, b Value) bool { return a.Kind() == Array && b.Kind() == Array }

func subset(a, b Value) bool { return arrays(a, b) && shared(a, b) == a.Len() }

// shared counts the elements of a that are in b.
func shared(a, b Value) int {
	n := 0
	for _, element := range a.children {
		if in(element, b) {
			n++
		}
	}
	return n
}

func size(v Value) int {
	if v.Kind() == String {
		return java.Length(v.unquoted())
	}
	return v.Len()
}
