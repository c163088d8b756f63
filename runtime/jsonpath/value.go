package jsonpath

import (
	"iter"
	"strings"

	"github.com/tidwall/gjson"
)

// A Value is the text of one valid JSON value. It shares memory with the
// document that it came from. The zero Value is [Missing].
type Value struct {
	raw string
	// at is the offset in the document, or computed.
	at int
}

// computed is the offset of a value that is not part of the document.
const computed = -1

// Kind is the type of a value.
type Kind uint8

// The kinds. Missing is the lack of a value, which is not the same as Null.
const (
	Missing Kind = iota
	Null
	Boolean
	Number
	String
	Array
	Object
)

// String returns the kind as a message names it, such as "an array".
func (k Kind) String() string {
	return [...]string{"nothing", "null", "a boolean", "a number", "a string", "an array", "an object"}[k]
}

// StringValue returns s as a JSON string.
func StringValue(s string) Value { return Value{string(AppendString(nil, s)), computed} }

// NullValue returns null.
func NullValue() Value { return Value{"null", computed} }

// Kind returns the value's type.
func (v Value) Kind() Kind {
	if v.raw == "" {
		return Missing
	}
	switch v.raw[0] {
	case '"':
		return String
	case '{':
		return Object
	case '[':
		return Array
	case 'n':
		return Null
	case 't', 'f':
		return Boolean
	}
	return Number
}

// IsContainer reports whether the value is an array or an object.
func (v Value) IsContainer() bool { return v.Kind() >= Array }

// Raw returns the value exactly as it was written.
func (v Value) Raw() string { return v.raw }

// Offset returns where [Value.Raw] starts in the document. It reports false for
// a value that a path computed.
func (v Value) Offset() (int, bool) { return v.at, v.at != computed }

// Children yields the members of an object, or the elements of an array with
// "" for a key, in order. Any other value has none.
func (v Value) Children() iter.Seq2[string, Value] { return v.children }

func (v Value) children(yield func(string, Value) bool) {
	if !v.IsContainer() {
		return
	}
	// The text is valid, so the walk has only to find where each part ends.
	for at := nextPart(v.raw, 1); at < len(v.raw)-1; {
		var key string
		if v.raw[0] == '{' {
			end := at + stringLength(v.raw[at:])
			key, at = Value{raw: v.raw[at:end]}.unquoted(), nextPart(v.raw, end)
		}
		end := (*branch)(nil).scan(v.raw, at, 0, nil)
		child := Value{v.raw[at:end], v.at + at}
		if v.at == computed {
			child.at = computed
		}
		if !yield(key, child) {
			return
		}
		at = nextPart(v.raw, end)
	}
}

// nextPart passes over the punctuation and space between two parts of a container.
func nextPart(text string, at int) int {
	for text[at] == ',' || text[at] == ':' || text[at] <= ' ' {
		at++
	}
	return at
}

// Len returns the number of children.
func (v Value) Len() int {
	n := 0
	for range v.children {
		n++
	}
	return n
}

// Member returns an object's member. Of two with one key, the last counts.
func (v Value) Member(key string) Value {
	var found Value
	if v.Kind() == Object {
		for k, child := range v.children {
			if k == key {
				found = child
			}
		}
	}
	return found
}

// element returns an array's element. A negative index counts from the end.
func (v Value) element(index int) Value {
	if index < 0 {
		index += v.Len()
	}
	for _, child := range v.children {
		if index == 0 {
			return child
		}
		index--
	}
	return Value{}
}

// elements returns the children as a slice.
func (v Value) elements() []Value {
	var all []Value
	for _, child := range v.children {
		all = append(all, child)
	}
	return all
}

// unquoted returns the text of a string.
func (v Value) unquoted() string {
	if strings.IndexByte(v.raw, '\\') < 0 {
		return v.raw[1 : len(v.raw)-1]
	}
	return gjson.Parse(v.raw).Str
}

// arrayOf returns a computed array.
func arrayOf(elements []Value) Value {
	text := []byte{'['}
	for _, element := range elements {
		text = append(appendComma(text), element.raw...)
	}
	return Value{string(append(text, ']')), computed}
}
