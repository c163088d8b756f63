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

func (p flatPaths) flatten(v jsonpath.Value) (*tree, error) {
	if !p.opens(v) {
		return rebuild(v, p.flatten)
	}
	flat := &tree{kind: jsonpath.Object}
	return flat, p.spread(flat, "", v)
}

// opens reports whether v's children get keys of their own.
func (p flatPaths) opens(v jsonpath.Value) bool {
	if v.Kind() == jsonpath.Array && p.mode == keepArrays {
		return false
	}
	for _, child := range v.Children() {
		if v.Kind() == jsonpath.Object || p.mode != keepPrimitiveArrays || child.IsContainer() {
			return true
		}
	}
	return false
}

func (p flatPaths) spread(flat *tree, path string, v jsonpath.Value) error {
	index := 0
	for key, child := range v.Children() {
		if v.Kind() == jsonpath.Array {
			key = strconv.Itoa(index)
			index++
		}
		childPath, err := p.join(path, key, v.Kind() == jsonpath.Array)
		if err != nil {
			return err
		}
		if p.opens(child) {
			err = p.spread(flat, childPath, child)
		} else if slot := flat.member(childPath); *slot != nil {
			err = fmt.Errorf("two values would have the key %.80q", childPath)
		} else {
			*slot, err = p.flatten(child)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p flatPaths) join(path, key string, isIndex bool) (string, error) {
	switch reserved := !p.plain && !isIndex && strings.ContainsAny(key, p.separator+"[]"); {
	case isIndex && p.mode != dotNotation:
		return path + "[" + key + "]", nil
	case reserved && p.mode == dotNotation && strings.Contains(key, p.separator):
		return "", fmt.Errorf("the key %.80q holds the separator; choose another, or set Ignore Reserved Characters", key)
	case reserved && p.mode != dotNotation:
		return path + `["` + key + `"]`, nil
	case path == "":
		return key, nil
	}
	return path + p.separator + key, nil
}

func (p flatPaths) unflatten(v jsonpath.Value) (*tree, error) {
	if v.Kind() != jsonpath.Object || v.Len() == 0 {
		return rebuild(v, p.unflatten)
	}
	var root *tree
	for key, child := range v.Children() {
		slot, err := p.find(&root, key)
		if err == nil {
			*slot, err = p.unflatten(child)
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
		key, rest, _ = strings.Cut(path, p.separator)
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
