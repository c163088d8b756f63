package json

import (
	"fmt"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"millrace.dev/millrace/runtime/jsonpath"
)

// A tree is JSON that is being put together. A nil tree is null.
type tree struct {
	kind jsonpath.Kind
	// leaf is the value of anything but an object or an array.
	leaf     jsonpath.Value
	children []*tree
	keys     []string
	places   map[string]int
}

// member returns the place of an object's key, adding it if it is new.
func (t *tree) member(key string) **tree {
	i, known := t.places[key]
	if !known {
		if t.places == nil {
			t.places = map[string]int{}
		}
		i = len(t.keys)
		t.places[key], t.keys, t.children = i, append(t.keys, key), append(t.children, nil)
	}
	return &t.children[i]
}

// rebuild returns a leaf, an empty object, or an array with each element converted.
func rebuild(v jsonpath.Value, convert func(jsonpath.Value) (*tree, error)) (*tree, error) {
	t := &tree{kind: v.Kind(), leaf: v}
	for _, element := range v.Children() {
		child, err := convert(element)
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
	// ascii escapes the slash and all that is not ASCII.
	ascii bool
}

func (p printer) append(dst []byte, t *tree, depth int) []byte {
	switch {
	case t == nil:
		return append(dst, "null"...)
	case t.kind == jsonpath.String:
		return p.appendString(dst, t.leaf.Text())
	case t.kind != jsonpath.Object && t.kind != jsonpath.Array:
		return append(dst, t.leaf.Raw()...)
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
		dst = p.append(dst, child, depth)
	}
	return append(dst, end...)
}

func (p printer) appendString(dst []byte, s string) []byte {
	if !p.ascii || !strings.ContainsFunc(s, func(c rune) bool { return c == '/' || c >= utf8.RuneSelf }) {
		return jsonpath.AppendString(dst, s)
	}
	for _, unit := range utf16.Encode([]rune(string(jsonpath.AppendString(nil, s)))) {
		switch {
		case unit == '/':
			dst = append(dst, `\/`...)
		case unit >= utf8.RuneSelf:
			dst = fmt.Appendf(dst, `\u%04X`, unit)
		default:
			dst = append(dst, byte(unit))
		}
	}
	return dst
}
