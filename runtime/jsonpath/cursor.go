package jsonpath

import "encoding/json"

// A Cursor passes through a value once, where nested loops over [Value.Children]
// would read each part again for every level above it. A copy moves on its own.
type Cursor struct {
	text string
	at   int
}

// Cursor returns one that stands before v.
func (v Value) Cursor() Cursor { return Cursor{text: v.raw} }

// Kind returns that of the value which comes next.
func (c *Cursor) Kind() Kind { return Value{raw: c.text[c.at:]}.Kind() }

// Take moves past the next value, and returns it.
func (c *Cursor) Take() Value {
	start := c.at
	c.at = (*branch)(nil).scan(c.text, start, 0, nil)
	return Value{c.text[start:c.at], computed}
}

// Children enters the next value, which must be an object or an array. It stops before each child and yields
// its key, or "" in an array. The caller must move past that child, with Take or Children.
func (c *Cursor) Children(yield func(key string) bool) {
	isObject := c.text[c.at] == '{'
	for c.at = nextPart(c.text, c.at+1); c.text[c.at] != '}' && c.text[c.at] != ']'; c.at = nextPart(c.text, c.at) {
		var key string
		if isObject {
			end := c.at + stringLength(c.text[c.at:])
			key, c.at = Value{raw: c.text[c.at:end]}.unquoted(), nextPart(c.text, end)
		}
		if !yield(key) {
			return
		}
	}
	c.at++
}

// Decode moves past the next value, and returns it as encoding/json would with
// UseNumber, but with strings that share the document's memory.
func (c *Cursor) Decode() any {
	switch c.Kind() {
	case Object:
		members := map[string]any{}
		for key := range c.Children {
			members[key] = c.Decode()
		}
		return members
	case Array:
		elements := []any{}
		for range c.Children {
			elements = append(elements, c.Decode())
		}
		return elements
	case String:
		return c.Take().unquoted()
	case Number:
		return json.Number(c.Take().raw)
	}
	if word := c.Take(); word.Kind() != Null {
		return word.raw == "true"
	}
	return nil
}
