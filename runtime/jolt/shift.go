package jolt

import "slices"

// A shiftRule either has rules under it, or says where its value goes.
type shiftRule struct {
	*element
	children *rules
	// specials are the children that match no key (@, $, # and look-ups). They run first.
	specials []*shiftRule
	outputs  []output
}

type output struct {
	path    path
	written string
}

func compileShift(spec *Object) step {
	root := parseShiftRule(rootKey, spec)
	return func(document any) any {
		w := startWalk(document)
		w.output = &Object{}
		root.apply(w, rootKey, document, true)
		result, _ := w.output.Get(rootKey)
		w.release()
		return result
	}
}

func parseShiftRule(key string, spec any) *shiftRule {
	r := &shiftRule{element: parseElement(key)}
	switch spec := spec.(type) {
	case nil:
	case *Object:
		r.parseChildren(spec)
	case *Array:
		for _, item := range spec.Items {
			r.addOutput(item)
		}
	default:
		r.addOutput(spec)
	}
	return r
}

func (r *shiftRule) addOutput(spec any) {
	written, ok := spec.(string)
	if !ok {
		failf("%s is not an output path, which is a string", text(spec))
	}
	r.outputs = append(r.outputs, output{parseRooted(written), written})
}

func (r *shiftRule) parseChildren(spec *Object) {
	if r.kind == self || r.kind == keyOf {
		failf("it needs an output path, not an object")
	}
	children := parseRules(spec, parseShiftRule)
	if len(children) == 0 {
		failf("an empty object shifts nothing; give it keys, or use null")
	}
	r.children = &rules{}
	for _, child := range children {
		switch {
		case child.kind == literal:
			r.children.addLiteral(child.text, child)
		case child.kind < subscript:
			r.specials = append(r.specials, child)
		default:
			r.children.addComputed(child)
		}
	}
	if slices.ContainsFunc(r.children.computed, func(computed rule) bool {
		return slices.ContainsFunc(r.children.literals, func(l literalRule) bool {
			_, overlaps := computed.key().matches(l.name)
			return overlaps || computed.key().kind <= template
		})
	}) {
		r.children.makeExclusive()
	}
}

func (r *shiftRule) key() *element { return r.element }

func (r *shiftRule) apply(w *walk, key string, value any, _ bool) bool {
	data, ok := r.enter(w, key, value)
	if !ok {
		return false
	}
	for _, special := range r.specials {
		special.apply(w, key, w.up(0).value, true)
	}
	if r.children != nil {
		r.children.apply(w)
	}
	for _, out := range r.outputs {
		// Losing a null, or a constant of the specification, loses no data.
		if !out.path.write(w, w.output, data) && data != nil && r.kind != constant {
			failf("the value of %s cannot be written to %q, because a value of another type is in the way; "+
				"give the two different paths", w, out.written)
		}
	}
	w.pop()
	if r.children != nil || r.kind == literal || r.kind >= subscript {
		w.levels[w.up(0).counted].matches++
	}
	return true
}

// enter adds the rule's level to the walk, if it matches, and returns what it would write.
func (r *shiftRule) enter(w *walk, key string, value any) (data any, ok bool) {
	switch r.kind {
	case self:
		w.repeat(value)
	case keyOf, constant:
		key, _ = w.key(r.element)
		w.push(value, key, nil)
		return key, true
	case lookup:
		if data, ok = w.lookUp(r.element); !ok {
			return nil, false
		}
		if r.children != nil {
			value = data
		}
		w.repeat(value)
		return data, true
	case template:
		if wanted, _ := w.key(r.element); wanted != key {
			return nil, false
		}
		w.push(value, key, nil)
	default:
		groups, ok := r.matches(key)
		if !ok {
			return nil, false
		}
		w.push(value, key, groups)
	}
	return value, true
}
