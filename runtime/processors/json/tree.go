package json

import (
	"slices"
	"strings"
	"unicode/utf16"

	"millrace.dev/millrace/runtime/jsonpath"
)

// A tree is JSON that is being put together. A nil tree is null.
type tree struct {
	kind jsonpath.Kind
	// leaf is the value of anything but an object or an array.
	leaf     jsonpath.Value
	children []*tree
	keys     []string
	// places indexes the keys, once there are many.
	places map[string]int
}

// member returns the place of an object's key, adding it if it is new.
func (t *tree) member(key string) **tree {
	const few = 32
	if t.places == nil && len(t.keys) > few {
		t.places = make(map[string]int, 2*few)
		for i, key := range t.keys {
			t.places[key] = i
		}
	}
	i, known := t.places[key]
	if t.places == nil {
		i = slices.Index(t.keys, key)
		known = i >= 0
	}
	if !known {
		if i = len(t.keys); t.places != nil {
			t.places[key] = i
		}
		t.keys, t.children = append(t.keys, key), append(t.children, nil)
	}
	return &t.children[i]
}

// rebuild returns a leaf, an empty object, or an array with each element converted.
func rebuild(c *jsonpath.Cursor, convert func(*jsonpath.Cursor) (*tree, error)) (*tree, error) {
	t := &tree{kind: c.Kind()}
	if t.kind != jsonpath.Array {
		t.leaf = c.Take()
		return t, nil
	}
	for range c.Children {
		child, err := convert(c)
		if err != nil {
			return nil, err
		}
		t.children = append(t.children, child)
	}
	return t, nil
}

// A printer writes a tree in the layout of the library that NiFi flattens with.
type printer struct {
	pretty bool
	// ascii escapes the slash and all that is not printable ASCII, in the root and its own children.
	ascii bool
}

func (p printer) append(dst []byte, t *tree, depth int) []byte {
	switch {
	case t == nil:
		return append(dst, "null"...)
	case t.kind == jsonpath.String:
		return p.appendString(dst, t.leaf.Text())
	case t.kind != jsonpath.Object && t.kind != jsonpath.Array:
		return t.leaf.AppendJSON(dst)
	}
	open, between, colon, end := "[", ",", ":", "]"
	switch {
	case t.kind == jsonpath.Object && p.pretty:
		indent := "\n" + strings.Repeat("  ", depth)
		open, between, colon, end = "{"+indent+"  ", ","+indent+"  ", " : ", indent+"}"
		depth++
	case t.kind == jsonpath.Object:
		open, end = "{", "}"
	case p.pretty:
		open, between, end = "[ ", ", ", " ]"
	}
	dst = append(dst, open...)
	for i, child := range t.children {
		if i > 0 {
			dst = append(dst, between...)
		}
		if t.kind == jsonpath.Object {
			dst = append(p.appendString(dst, t.keys[i]), colon...)
		}
		inner := p
		inner.ascii = p.ascii && child != nil && child.kind == jsonpath.String
		dst = inner.append(dst, child, depth)
	}
	return append(dst, end...)
}

func (p printer) appendString(dst []byte, s string) []byte {
	if !p.ascii || !strings.ContainsFunc(s, func(c rune) bool { return c == '/' || c > '~' }) {
		return jsonpath.AppendString(dst, s)
	}
	const hex = "0123456789ABCDEF"
	var buffer [128]byte
	for _, c := range string(jsonpath.AppendString(buffer[:0], s)) {
		switch {
		case c == '/':
			dst = append(dst, `\/`...)
		case c > '~':
			for _, u := range utf16.AppendRune(make([]uint16, 0, 2), c) {
				dst = append(dst, '\\', 'u', hex[u>>12], hex[u>>8&0xf], hex[u>>4&0xf], hex[u&0xf])
			}
		default:
			dst = append(dst, byte(c))
		}
	}
	return dst
}
