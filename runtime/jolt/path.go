package jolt

import (
	"strings"

	"millrace.dev/millrace/runtime/java"
)

// A path is the steps of a text such as orders[&1].id.
type path []pathStep

type pathStep struct {
	*element
	// inArray and appends go by the spelling alone, so escaped brackets count too.
	inArray, appends bool
}

// maxGap is how far past its end an array may be written. An index can come
// from the data, and everything before it is filled with nulls.
const maxGap = 1_000_000

func parsePath(written string) (p path) {
	for _, sign := range []string{"*", "$"} {
		if strings.Contains(written, sign) && !strings.Contains(written, `\`+sign) {
			failf("the path %q cannot hold %s; use &, or escape it with a backslash", written, sign)
		}
	}
	for _, key := range splitPath(dotsBeforeBrackets(written)) {
		e := parseElement(key)
		if e.kind == self || e.kind == constant || e.kind > template {
			failf("the path %q cannot hold %q; escape it with a backslash", written, key)
		}
		p = append(p, pathStep{e, strings.HasPrefix(e.canonical, "[") && strings.HasSuffix(e.canonical, "]"), e.canonical == "[]"})
	}
	return p
}

// parseRooted reads a path whose first step is the key under which a whole document is kept.
func parseRooted(written string) path {
	if java.IsBlank(written) {
		return parsePath(rootKey)
	}
	return parsePath(rootKey + "." + written)
}

func (p path) String() string {
	keys := make([]string, len(p))
	for i, step := range p {
		keys[i] = step.canonical
	}
	return strings.Join(keys, ".")
}

func dotsBeforeBrackets(written string) string {
	var dotted []byte
	for i := range len(written) {
		if written[i] == '[' && i > 0 && !strings.Contains(`\@.`, written[i-1:i]) {
			dotted = append(dotted, '.')
		}
		dotted = append(dotted, written[i])
	}
	return string(dotted)
}

// splitPath cuts a path at its dots. It resolves the escapes of dots and
// backslashes, and leaves the others for parseElement.
func splitPath(rest string) (keys []string) {
	key := ""
	finish := func() {
		if key != "" {
			keys, key = append(keys, key), ""
		}
	}
	for escaped := false; rest != ""; {
		c := rest[:1]
		rest = rest[1:]
		switch {
		case escaped && c != "." && c != `\`:
			key += `\` + c
		case escaped:
			key += c
		case c == "@":
			var operand string
			operand, rest = cutLookup(rest)
			if key += c + operand; !strings.Contains(key, "[") || strings.Contains(key, "]") {
				finish()
			}
		case c == ".":
			finish()
		case c != `\`:
			key += c
		}
		escaped = c == `\` && !escaped
	}
	finish()
	return keys
}

// cutLookup takes what belongs to an @ from the text after it.
func cutLookup(text string) (operand, rest string) {
	if strings.HasPrefix(text, "(") {
		end := 1 + strings.IndexAny(text[1:], "()")
		if text[end] != ')' {
			failf("@%s must have one pair of parentheses, with none inside", text)
		}
		return text[:end+1], text[end+1:]
	}
	operand, rest, dotted := strings.Cut(text, ".")
	if dotted {
		return "(" + operand + ")", rest
	}
	return operand, ""
}

// A place is a step with its references filled in.
type place struct {
	key string
	// index is for a step into an array.
	index int
}

// places fills in the steps. It reports false if a look-up finds nothing that can be a key.
func (p path) places(w *walk, places []place) ([]place, bool) {
	for _, step := range p {
		at, ok := place{}, true
		switch {
		case step.appends:
		case step.kind == subscript:
			at.index = w.index(step.index)
			ok = at.index >= 0
		default:
			if at.key, ok = w.key(step.element); ok && step.inArray {
				failf("%q is not an index; a key in a path cannot both start with [ and end with ]", at.key)
			}
		}
		if !ok {
			return nil, false
		}
		places = append(places, at)
	}
	return places, true
}

// read returns what the path leads to from tree.
func (p path) read(w *walk, tree any) (any, bool) {
	places, ok := p.places(w, make([]place, 0, 8))
	for i := 0; ok && i < len(p); i++ {
		tree, ok = p[i].get(tree, places[i])
	}
	return tree, ok
}

// write puts value at the path, making the containers on the way. Several values
// in one place become an array. It reports false if something else is in the way.
func (p path) write(w *walk, tree, value any) bool {
	places, ok := p.places(w, make([]place, 0, 8))
	if !ok {
		return true
	}
	last := len(p) - 1
	for i, step := range p[:last] {
		child, _ := step.get(tree, places[i])
		if child == nil {
			if child = newContainer(p[i+1].inArray); !step.set(tree, places[i], child) {
				return false
			}
		}
		tree = child
	}
	switch there, _ := p[last].get(tree, places[last]); there := there.(type) {
	case nil:
	case *Array:
		there.Items = append(there.Items, value)
		return true
	default:
		value = &Array{[]any{there, value}}
	}
	return p[last].set(tree, places[last], value)
}

func newContainer(array bool) any {
	if array {
		return &Array{}
	}
	return &Object{}
}

func (s pathStep) get(tree any, at place) (any, bool) {
	switch tree := tree.(type) {
	case *Object:
		if !s.inArray {
			return tree.Get(at.key)
		}
	case *Array:
		if s.inArray && !s.appends && at.index < len(tree.Items) {
			return tree.Items[at.index], true
		}
	}
	return nil, false
}

func (s pathStep) set(tree any, at place, value any) bool {
	switch tree := tree.(type) {
	case *Object:
		if !s.inArray {
			tree.Set(at.key, value)
		}
		return !s.inArray
	case *Array:
		if s.appends {
			tree.Items = append(tree.Items, value)
		} else if s.inArray {
			tree.reach(at.index)
			tree.Items[at.index] = value
		}
		return s.inArray
	}
	return false
}

// reach adds nulls until the array has an index.
func (a *Array) reach(index int) {
	missing := index + 1 - len(a.Items)
	if missing > maxGap {
		failf("index %d is more than %d past the end of its array", index, maxGap)
	}
	if missing > 0 {
		a.Items = append(a.Items, make([]any, missing)...)
	}
}
