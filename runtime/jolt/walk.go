package jolt

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// rootKey is the key that a reference finds above the top of a document.
const rootKey = "root"

// A walk is the way from the top of a document to the value in hand, which is
// what the references of shift and modify count their levels in.
type walk struct {
	levels []level
	// output holds the result of a shift, under rootKey.
	output *Object
}

type level struct {
	value  any
	key    string
	groups []string
	// matches counts the keys that have matched below. A level that stands for
	// the key above it shares that count, so it is kept at levels[counted].
	matches, counted int
	// size is the length that an array had before modify lengthened it.
	size int
}

var walks = sync.Pool{New: func() any { return new(walk) }}

func startWalk(document any) *walk {
	w := walks.Get().(*walk)
	w.push(document, rootKey, nil)
	return w
}

// release lets go of the document. A walk that ends in a fault is not reused.
func (w *walk) release() {
	clear(w.levels[:cap(w.levels)])
	w.levels, w.output = w.levels[:0], nil
	walks.Put(w)
}

func (w *walk) push(value any, key string, groups []string) {
	w.levels = append(w.levels, level{value: value, key: key, groups: groups, counted: len(w.levels), size: math.MaxInt})
}

// repeat adds a level that has the key of the last one, and another value.
func (w *walk) repeat(value any) {
	w.levels = append(w.levels, *w.up(0))
	w.up(0).value = value
}

func (w *walk) pop() { w.levels = w.levels[:len(w.levels)-1] }

func (w *walk) up(n int) *level {
	if n >= len(w.levels) {
		failf("a reference goes up %d levels from %s, which is above the top of the document", n, w)
	}
	return &w.levels[len(w.levels)-1-n]
}

// String names the place in the document.
func (w *walk) String() string {
	keys := []string{"$"}
	for _, l := range w.levels[min(2, len(w.levels)):] {
		keys = append(keys, l.key)
	}
	return strings.Join(keys, ".")
}

func (w *walk) resolve(ref reference) string {
	l := w.up(ref.up)
	if ref.group == 0 {
		return l.key
	}
	if ref.group > len(l.groups) {
		failf("a reference at %s asks for star %d of the key %q, which was matched by %d", w, ref.group, l.key, len(l.groups))
	}
	return l.groups[ref.group-1]
}

func (w *walk) lookUp(e *element) (any, bool) { return e.path.read(w, w.up(e.ref.up).value) }

// key returns the key that an element stands for here.
func (w *walk) key(e *element) (string, bool) {
	switch e.kind {
	case keyOf:
		return w.resolve(e.ref), true
	case template:
		key := e.parts[0]
		for i, ref := range e.refs {
			key += w.resolve(ref) + e.parts[i+1]
		}
		return key, true
	case lookup:
		switch value, _ := w.lookUp(e); value := value.(type) {
		case nil, *Object, *Array:
			return "", false
		case float64:
			// Jolt cuts the fraction off, which would put 21.5 and 21.7 under one key.
			return strconv.FormatFloat(value+0, 'f', -1, 64), true
		default:
			return text(value), true
		}
	}
	return e.text, true
}

// index returns the index that an element stands for here, or a negative number.
func (w *walk) index(e *element) int {
	if e.kind == counter {
		return w.levels[w.up(e.ref.up).counted].matches
	}
	if e.kind == lookup {
		if value, _ := w.lookUp(e); isDouble(value) {
			return position(text(toLong(value)))
		}
	}
	key, _ := w.key(e)
	return position(key)
}

// A rule is one key of a shift or modify specification, with what stands under it.
type rule interface {
	key() *element
	// apply reports whether the rule took the key, so that no later wildcard does.
	apply(w *walk, key string, value any, present bool) bool
}

// rules are the keys of one object of a specification.
type rules struct {
	literals []literalRule
	// computed are the templates and wildcards, the most specific first.
	computed []rule
	// exclusive, if it is set, holds the literals by key. The document is then
	// taken in its own order, and a key that has a literal meets no wildcard.
	exclusive map[string]rule
	// absent applies the literals to the keys that the document lacks as well.
	absent bool
}

type literalRule struct {
	rule
	name  string
	index int
}

// parseRules makes a rule of each alternative of each key, in order.
func parseRules[R rule](spec *Object, parse func(key string, value any) R) (all []R) {
	seen := map[string]bool{}
	for _, m := range spec.members {
		for _, key := range alternatives(m.Key) {
			var r R
			if err := attempt(func() { r = parse(key, m.Value) }); err != nil {
				failf("at %q: %w", key, err)
			}
			if seen[r.key().canonical] {
				failf("the key %q is given twice", key)
			}
			seen[r.key().canonical] = true
			all = append(all, r)
		}
	}
	return all
}

func (rs *rules) addLiteral(name string, r rule) {
	rs.literals = append(rs.literals, literalRule{r, name, position(name)})
}

func (rs *rules) addComputed(r rule) {
	at, _ := slices.BinarySearchFunc(rs.computed, r, func(a, b rule) int { return comparePrecedence(a.key(), b.key()) })
	rs.computed = slices.Insert(rs.computed, at, r)
}

func (rs *rules) makeExclusive() {
	rs.exclusive = map[string]rule{}
	for _, l := range rs.literals {
		rs.exclusive[l.name] = l.rule
	}
	rs.literals = nil
}

// apply runs the rules on the children of the walk's last value. A scalar counts
// as a key with nothing under it. A rule may change the container, so only what
// was there at the start is visited.
func (rs *rules) apply(w *walk) {
	switch value := w.up(0).value.(type) {
	case nil:
	case *Object:
		for _, l := range rs.literals {
			if child, present := value.Get(l.name); present || rs.absent {
				l.apply(w, l.name, child, present)
			}
		}
		for i, n := 0, len(value.members); len(rs.computed) > 0 && i < min(n, len(value.members)); i++ {
			rs.offer(w, value.members[i].Key, value.members[i].Value, true)
		}
	case *Array:
		rs.applyToArray(w, value, w.up(0).size)
	default:
		key := text(value)
		for _, l := range rs.literals {
			if l.name == key {
				l.apply(w, key, nil, false)
			}
		}
		rs.offer(w, key, nil, false)
	}
}

func (rs *rules) applyToArray(w *walk, array *Array, size int) {
	for _, l := range rs.literals {
		if l.index >= 0 && l.index < len(array.Items) {
			item := array.Items[l.index]
			l.apply(w, l.name, item, item != nil || l.index < size)
		}
	}
	for i, n := 0, len(array.Items); len(rs.computed) > 0 && i < min(n, len(array.Items)); i++ {
		rs.offer(w, strconv.Itoa(i), array.Items[i], array.Items[i] != nil || i < size)
	}
}

func (rs *rules) offer(w *walk, key string, value any, present bool) {
	if r, ok := rs.exclusive[key]; ok {
		r.apply(w, key, value, present)
		return
	}
	for _, r := range rs.computed {
		if r.apply(w, key, value, present) {
			return
		}
	}
}
