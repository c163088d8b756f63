package jolt

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"millrace.dev/millrace/runtime/java"
	"millrace.dev/millrace/runtime/jsonpath"
)

// Digits is a JSON number, as it was written, that no int64 or float64 holds exactly.
type Digits string

// An Array is a JSON array.
type Array struct{ Items []any }

// An Object is a JSON object, which keeps its keys in the order of their arrival.
// The zero value is empty.
type Object struct {
	members []Member
	// index exists only once there are too many members to scan.
	index map[string]int
}

// A Member is one key of an object, with its value.
type Member struct {
	Key   string
	Value any
}

const scanLimit = 32

// Members returns the members in order. The slice is the object's own.
func (o *Object) Members() []Member { return o.members }

// Get returns the value of a key, and whether the object has it.
func (o *Object) Get(key string) (any, bool) {
	if i := o.find(key); i >= 0 {
		return o.members[i].Value, true
	}
	return nil, false
}

// Set replaces the value of a key where it stands, or adds it at the end.
func (o *Object) Set(key string, value any) {
	if i := o.find(key); i >= 0 {
		o.members[i].Value = value
		return
	}
	o.add(key, value)
}

// Grow makes room for n more members.
func (o *Object) Grow(n int) { o.members = slices.Grow(o.members, n) }

func (o *Object) add(key string, value any) {
	if o.index != nil {
		o.index[key] = len(o.members)
	}
	if o.members == nil {
		o.members = make([]Member, 0, 4)
	} else if len(o.members) == 4 {
		// An object that is not tiny mostly has a record's worth, and doubling would copy it twice more.
		o.Grow(12)
	}
	o.members = append(o.members, Member{key, value})
}

func (o *Object) find(key string) int {
	if len(o.members) <= scanLimit {
		for i := range o.members {
			if o.members[i].Key == key {
				return i
			}
		}
		return -1
	}
	if o.index == nil {
		o.index = make(map[string]int, len(o.members))
		for i, m := range o.members {
			o.index[m.Key] = i
		}
	}
	if i, ok := o.index[key]; ok {
		return i
	}
	return -1
}

func (o *Object) deleteFunc(doomed func(Member) bool) {
	o.members, o.index = slices.DeleteFunc(o.members, doomed), nil
}

// deeper counts a level of nesting. A specification can put a value inside
// itself, so everything that recurses over a document has to call it.
func deeper(depth int) int {
	if depth >= jsonpath.MaxDepth {
		failf("the result nests more than %d levels deep, or contains itself", jsonpath.MaxDepth)
	}
	return depth + 1
}

// rebuilt copies a tree, and lets arrange reorder the members of each object.
func rebuilt(v any, depth int, arrange func([]Member)) any {
	switch v := v.(type) {
	case *Object:
		members := slices.Clone(v.members)
		for i := range members {
			members[i].Value = rebuilt(members[i].Value, deeper(depth), arrange)
		}
		arrange(members)
		return &Object{members: members}
	case *Array:
		items := make([]any, len(v.Items))
		for i, item := range v.Items {
			items[i] = rebuilt(item, deeper(depth), arrange)
		}
		return &Array{items}
	}
	return v
}

func clone(v any) any { return rebuilt(v, 0, func([]Member) {}) }

// sorted is the sort operation: keys in Java's order, those that start with ~ first.
func sorted(v any) any {
	return rebuilt(v, 0, func(members []Member) {
		slices.SortFunc(members, func(a, b Member) int {
			switch first, second := strings.HasPrefix(a.Key, "~"), strings.HasPrefix(b.Key, "~"); {
			case first == second:
				return compareText(a.Key, b.Key)
			case first:
				return -1
			}
			return 1
		})
	})
}

// compareText orders strings by their UTF-16 units, as Java does.
func compareText(a, b string) int {
	i := 0
	for i < len(a) && i < len(b) && a[i] == b[i] {
		i++
	}
	// Only characters from U+E000, which start with these bytes, sort differently in UTF-8.
	if i < len(a) && i < len(b) && min(a[i], b[i]) >= 0xEE {
		x, _ := utf8.DecodeRuneInString(a[i:])
		y, _ := utf8.DecodeRuneInString(b[i:])
		return slices.Compare(utf16.AppendRune(nil, x), utf16.AppendRune(nil, y))
	}
	return strings.Compare(a[i:], b[i:])
}

// text is Java's toString, which writes an object as {a=1, b=[2, 3]}.
func text(v any) string {
	if s, ok := v.(string); ok {
		return s
	}
	return string(appendText(make([]byte, 0, 32), v, 0))
}

func appendText(dst []byte, v any, depth int) []byte {
	switch v := v.(type) {
	case nil:
		return append(dst, "null"...)
	case string:
		return append(dst, v...)
	case Digits:
		return append(dst, v...)
	case bool:
		return strconv.AppendBool(dst, v)
	case int32:
		return strconv.AppendInt(dst, int64(v), 10)
	case int64:
		return strconv.AppendInt(dst, v, 10)
	case float64:
		return java.AppendDouble(dst, v)
	case *Array:
		dst = append(dst, '[')
		for i, item := range v.Items {
			dst = appendText(separate(dst, i, ", "), item, deeper(depth))
		}
		return append(dst, ']')
	case *Object:
		dst = append(dst, '{')
		for i, m := range v.members {
			dst = appendText(append(append(separate(dst, i, ", "), m.Key...), '='), m.Value, deeper(depth))
		}
		return append(dst, '}')
	}
	return fmt.Append(dst, v)
}

// separate appends the separator that goes before item i.
func separate(dst []byte, i int, separator string) []byte {
	if i == 0 {
		return dst
	}
	return append(dst, separator...)
}

// equal is Java's equals: the order of keys does not count, and the type of a number does.
func equal(a, b any, depth int) bool {
	switch a := a.(type) {
	case *Array:
		b, ok := b.(*Array)
		return ok && slices.EqualFunc(a.Items, b.Items, func(x, y any) bool { return equal(x, y, deeper(depth)) })
	case *Object:
		b, ok := b.(*Object)
		return ok && len(a.members) == len(b.members) && !slices.ContainsFunc(a.members, func(m Member) bool {
			other, has := b.Get(m.Key)
			return !has || !equal(m.Value, other, deeper(depth))
		})
	}
	return a == b
}

// hashCode is Java's, which decides the order of some results.
func hashCode(v any, depth int) (hash int32) {
	fold := func(bits uint64) int32 { return int32(bits ^ bits>>32) } //nolint:gosec // A hash wraps.
	switch v := v.(type) {
	case nil:
	case bool:
		if v {
			return 1231
		}
		return 1237
	case int32:
		return v
	case int64:
		return fold(uint64(v)) //nolint:gosec // A hash wraps.
	case float64:
		return fold(math.Float64bits(v))
	case *Array:
		hash = 1
		for _, item := range v.Items {
			hash = 31*hash + hashCode(item, deeper(depth))
		}
	case *Object:
		for _, m := range v.members {
			hash += m.hashCode(deeper(depth))
		}
	default:
		return java.HashCode(text(v))
	}
	return hash
}

func (m Member) hashCode(depth int) int32 { return java.HashCode(m.Key) ^ hashCode(m.Value, depth) }

// CheckDepth returns an error for a result that is too deep to recurse over.
func CheckDepth(v any) error { return attempt(func() { descend(v, 0) }) }

func descend(v any, depth int) {
	switch v := v.(type) {
	case *Object:
		for _, m := range v.members {
			descend(m.Value, deeper(depth))
		}
	case *Array:
		for _, item := range v.Items {
			descend(item, deeper(depth))
		}
	}
}
