package jolt

import (
	"strconv"
	"strings"

	"millrace.dev/millrace/runtime/jsonpath"
)

// A mode says when modify writes. Its value is the prefix with which a key chooses it.
type mode byte

const (
	overwrite mode = '+'
	ifNull    mode = '~'
	ifAbsent  mode = '_'
)

// A modifyRule either has rules under it, or the sources of its value.
type modifyRule struct {
	*element
	mode mode
	// optional says that the key ends in ?, and applies only if it is present.
	optional bool
	// sources are tried until one gives a value.
	sources []source

	children *rules
	// shape is the container that the children call for, or Missing if any will do.
	shape jsonpath.Kind
	// lastIndex is the highest index that the children write.
	lastIndex int
}

func compileModify(spec *Object, standard mode) step {
	root := parseModifyRule(rootKey, nil, standard)
	root.parseChildren(spec, standard)
	return func(document any) any {
		w := startWalk(document)
		root.apply(w, rootKey, document, true)
		w.release()
		return document
	}
}

func parseModifyRule(key string, spec any, standard mode) *modifyRule {
	if key == "" {
		failf("a key of modify cannot be empty")
	}
	r := &modifyRule{mode: standard, lastIndex: -1}
	r.optional = len(key) > 1 && strings.HasSuffix(key, "?") && !strings.HasSuffix(key, `\?`)
	if m := mode(key[0]); m == overwrite || m == ifNull || m == ifAbsent {
		r.mode, key = m, key[1:]
	}
	if r.optional {
		key = key[:len(key)-1]
	}
	r.element = parseElement(key)
	if r.kind != literal && r.kind <= template && (r.index == nil || r.index.kind != literal) {
		failf("a key of modify is a name, a wildcard or an index such as [0]; escape other signs with a backslash")
	}
	if object, ok := spec.(*Object); ok && len(object.members) > 0 {
		r.parseChildren(object, standard)
	} else if array, ok := spec.(*Array); ok && len(array.Items) > 0 {
		for _, item := range array.Items {
			r.sources = append(r.sources, parseSource(item))
		}
	} else {
		r.sources = []source{parseSource(spec)}
	}
	return r
}

func (r *modifyRule) parseChildren(spec *Object, standard mode) {
	r.children = &rules{absent: true}
	for _, child := range parseRules(spec, func(key string, spec any) *modifyRule { return parseModifyRule(key, spec, standard) }) {
		shape := jsonpath.Object
		switch child.kind {
		case literal:
			r.children.addLiteral(child.text, child)
		case subscript:
			shape = jsonpath.Array
			index := position(child.index.text)
			r.children.addLiteral(strconv.Itoa(index), child)
			if !child.optional {
				r.lastIndex = max(r.lastIndex, index)
			}
		default:
			if r.children.addComputed(child); child.kind == everything {
				continue
			}
		}
		if r.shape != jsonpath.Missing && r.shape != shape {
			failf("names and indexes cannot be mixed in one object")
		}
		r.shape = shape
	}
	if r.mode == ifAbsent && r.shape == jsonpath.Array && len(r.children.computed) > 0 {
		r.children.makeExclusive()
	}
}

func (r *modifyRule) key() *element { return r.element }

func (r *modifyRule) apply(w *walk, key string, value any, present bool) bool {
	groups, ok := r.matches(key)
	switch {
	case !ok && r.kind != subscript:
		return false
	case r.optional && !present:
	case r.children != nil:
		r.descend(w, key, groups, value)
	default:
		w.push(value, key, groups)
		value, ok = firstValue(r.sources, w, value, present)
		if w.pop(); ok && !r.store(w.up(0), key, value) {
			failf("modify cannot write under %s, which is not an object or an array", w)
		}
	}
	return true
}

func (r *modifyRule) descend(w *walk, key string, groups []string, value any) {
	if value == nil {
		if r.shape == jsonpath.Missing || !r.writes(w.up(0), key) {
			return
		}
		if value = newContainer(r.shape == jsonpath.Array); !r.store(w.up(0), key, value) {
			return
		}
	}
	array, isArray := value.(*Array)
	if _, isObject := value.(*Object); r.shape == jsonpath.Array && !isArray || r.shape == jsonpath.Object && !isObject {
		return
	}
	w.push(value, key, groups)
	if isArray {
		w.up(0).size = len(array.Items)
		array.reach(r.lastIndex)
	}
	r.children.apply(w)
	w.pop()
}

// writes reports whether the mode lets the rule write a key of parent.
func (r *modifyRule) writes(parent *level, key string) bool {
	if r.mode == overwrite {
		return true
	}
	var old any
	present := false
	switch container := parent.value.(type) {
	case *Object:
		old, present = container.Get(key)
	case *Array:
		if i := position(key); i < len(container.Items) {
			old, present = container.Items[i], i < parent.size
		}
	}
	return old == nil && (r.mode == ifNull || !present)
}

// store writes value if the mode allows. It reports false if parent is not a container.
func (r *modifyRule) store(parent *level, key string, value any) bool {
	switch container := parent.value.(type) {
	case *Object:
		if r.writes(parent, key) {
			container.Set(key, value)
		}
	case *Array:
		if r.writes(parent, key) {
			container.reach(position(key))
			container.Items[position(key)] = value
		}
	default:
		return false
	}
	return true
}
