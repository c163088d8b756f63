package json

import (
	"fmt"
	"strconv"
	"strings"

	"millrace.dev/millrace/runtime/jsonpath"
)

// maxGap is how far beyond an array's end a key such as a[5] may point.
const maxGap = 10_000

// flatPaths converts between nested JSON and keys that are paths.
type flatPaths struct {
	mode, separator string
	// plain leaves keys with reserved characters unquoted.
	plain bool
}

func (p flatPaths) flatten(c *jsonpath.Cursor) (*tree, error) {
	if !p.opens(*c) {
		return rebuild(c, p.flatten)
	}
	flat := &tree{kind: jsonpath.Object}
	return flat, p.spread(flat, make([]byte, 0, 64), c)
}

// opens reports whether the next value's children get keys of their own.
func (p flatPaths) opens(c jsonpath.Cursor) bool {
	kind := c.Kind()
	if kind != jsonpath.Object && (kind != jsonpath.Array || p.mode == keepArrays) {
		return false
	}
	for range c.Children {
		if kind == jsonpath.Object || p.mode != keepPrimitiveArrays || c.Kind() >= jsonpath.Array {
			return true
		}
		c.Take()
	}
	return false
}

func (p flatPaths) spread(flat *tree, path []byte, c *jsonpath.Cursor) error {
	index, inArray := 0, c.Kind() == jsonpath.Array
	for key := range c.Children {
		if inArray {
			key = strconv.Itoa(index)
			index++
		}
		childPath, err := p.join(path, key, inArray)
		if err != nil {
			return err
		}
		if p.opens(*c) {
			err = p.spread(flat, childPath, c)
		} else if slot := flat.member(string(childPath)); *slot != nil {
			err = fmt.Errorf("two values would have the key %.80q", string(childPath))
		} else {
			*slot, err = p.flatten(c)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p flatPaths) join(path []byte, key string, isIndex bool) ([]byte, error) {
	switch reserved := !p.plain && !isIndex && (key == "" || strings.Contains(key, p.separator) || strings.ContainsAny(key, "[]")); {
	case isIndex && p.mode != dotNotation:
		return append(append(append(path, '['), key...), ']'), nil
	case reserved && p.mode == dotNotation && strings.Contains(key, p.separator):
		return nil, fmt.Errorf("the key %.80q holds the separator; choose another, or set Ignore Reserved Characters", key)
	case reserved && p.mode != dotNotation:
		return append(append(append(path, `["`...), key...), `"]`...), nil
	case len(path) > 0 || isIndex:
		path = append(path, p.separator...)
	}
	return append(path, key...), nil
}

func (p flatPaths) unflatten(c *jsonpath.Cursor) (*tree, error) {
	if c.Kind() != jsonpath.Object || !p.opens(*c) {
		return rebuild(c, p.unflatten)
	}
	var root *tree
	for key := range c.Children {
		slot, err := p.find(&root, key)
		if err == nil {
			*slot, err = p.unflatten(c)
		}
		if err != nil {
			return nil, err
		}
	}
	return root, nil
}

// find returns the empty place that path names, making the containers on the way.
func (p flatPaths) find(slot **tree, path string) (**tree, error) {
	for rest, depth := path, 0; rest != "" || depth == 0; depth++ {
		key, index, after := p.step(rest)
		rest = after
		kind := jsonpath.Object
		if index >= 0 {
			kind = jsonpath.Array
		}
		if *slot == nil {
			*slot = &tree{kind: kind}
		}
		switch t := *slot; {
		case t.kind != kind:
			return nil, fmt.Errorf("the key %.80q collides with an earlier one", path)
		case depth > jsonpath.MaxDepth || index > len(t.children)+maxGap:
			return nil, fmt.Errorf("the key %.80q nests too deep, or skips more than %d elements", path, maxGap)
		case index < 0:
			slot = t.member(key)
		default:
			t.children = append(t.children, make([]*tree, max(0, index+1-len(t.children)))...)
			slot = &t.children[index]
		}
	}
	if *slot != nil {
		return nil, fmt.Errorf("the key %.80q collides with an earlier one", path)
	}
	return slot, nil
}

// step takes a key or an index from the front of a path. The index is -1 for a key.
func (p flatPaths) step(path string) (key string, index int, rest string) {
	if p.mode == dotNotation {
		// The keys of an array at the root start with the separator.
		key, rest, _ = strings.Cut(strings.TrimPrefix(path, p.separator), p.separator)
		if n, err := strconv.ParseUint(key, 10, 31); err == nil {
			return "", int(n), rest
		}
		return key, -1, rest
	}
	if inside, ok := strings.CutPrefix(path, `["`); ok {
		if key, rest, ok = strings.Cut(inside, `"]`); ok {
			return key, -1, strings.TrimPrefix(rest, p.separator)
		}
	}
	if inside, ok := strings.CutPrefix(path, "["); ok {
		digits, rest, closed := strings.Cut(inside, "]")
		if n, err := strconv.ParseUint(digits, 10, 31); closed && err == nil {
			return "", int(n), strings.TrimPrefix(rest, p.separator)
		}
	}
	end := strings.IndexAny(path, p.separator+"[")
	if end <= 0 {
		return path, -1, ""
	}
	return path[:end], -1, strings.TrimPrefix(path[end:], p.separator)
}
