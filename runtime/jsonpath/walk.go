package jsonpath

import (
	"fmt"
	"slices"
	"strings"
)

// A scope is what the paths of one evaluation share.
type scope struct {
	root Value
	// absolute keeps the values of the filters' $ paths, which are the same for
	// every element that a filter tests.
	absolute map[*Path]Value
	// failure is a fault in a filter, which makes its answer worthless.
	failure error
}

// A walk follows one path, and emits its matches in order.
type walk struct {
	*scope
	emit func(Value) error
	// strict makes any missing key an error, as a filter's test of existence needs.
	strict bool
	// editing emits the members that ['a','b'] names, not a new object of them.
	editing bool
}

func (w *walk) run(p *Path, start Value) error {
	if err := w.follow(p.steps, start); err != nil {
		return err
	}
	return w.failure
}

// follow applies steps to v.
func (w *walk) follow(steps []step, v Value) error {
	if len(steps) == 0 {
		return w.emit(v)
	}
	s, rest := &steps[0], steps[1:]
	switch s.kind {
	case byName:
		return w.members(s, rest, v)
	case byIndex, bySlice:
		return w.elements(s, rest, v)
	case deepScan:
		return w.scan(rest, v)
	case byFilter:
		return w.filter(s, rest, v)
	case call:
		result, err := w.call(s, v)
		if err != nil {
			return err
		}
		return w.follow(rest, result)
	}
	for _, child := range v.children {
		if err := w.follow(rest, child); err != nil {
			return err
		}
	}
	return nil
}

// mismatch is the outcome of a step on a value of the wrong shape.
func (s *step) mismatch() error {
	if s.lenient {
		return nil
	}
	return ErrNotFound
}

func (w *walk) members(s *step, rest []step, v Value) error {
	if v.Kind() != Object {
		return s.mismatch()
	}
	var merged []byte
	if len(s.names) > 1 && len(rest) == 0 && !w.editing {
		merged = []byte{'{'}
	}
	for _, name := range s.names {
		switch member := v.Member(name); {
		case member.Kind() == Missing:
			if w.strict || !s.lenient && len(s.names) == 1 {
				return ErrNotFound
			}
		case merged != nil:
			merged = append(appendKey(merged, name), member.raw...)
		default:
			if err := w.follow(rest, member); err != nil {
				return err
			}
		}
	}
	if merged == nil {
		return nil
	}
	return w.emit(Value{string(append(merged, '}')), computed})
}

func (w *walk) elements(s *step, rest []step, v Value) error {
	if v.Kind() != Array {
		return s.mismatch()
	}
	if s.kind == byIndex {
		for _, index := range s.indexes {
			if element := v.element(index); element.Kind() != Missing {
				if err := w.follow(rest, element); err != nil {
					return err
				}
			}
		}
		return nil
	}
	from, to := s.indexes[0], s.indexes[1]
	if from < 0 || to < 0 {
		n := v.Len()
		if from < 0 {
			from += n
		}
		if to < 0 {
			to += n
		}
	}
	i := 0
	for _, element := range v.children {
		if i >= to {
			break
		}
		if i++; i > from {
			if err := w.follow(rest, element); err != nil {
				return err
			}
		}
	}
	return nil
}

// scan applies steps to v and to every container in it, parents first.
func (w *walk) scan(steps []step, v Value) error {
	if !v.IsContainer() {
		return nil
	}
	applies := true
	switch s := &steps[0]; {
	case s.kind == byName && s.lenient && len(s.names) == 1 && !strings.Contains(v.raw, s.names[0]) && !strings.Contains(v.raw, `\`):
		return nil // the name is nowhere within
	case s.kind == byFilter:
		applies = s.condition.holds(w.scope, v)
	case s.kind == byName && (w.strict || len(s.names) > 1 && len(steps) == 1):
		applies = !slices.ContainsFunc(s.names, func(name string) bool { return v.Member(name).Kind() == Missing })
	case s.kind == call:
		applies = false
	}
	if applies {
		if err := w.follow(steps, v); err != nil {
			return err
		}
	}
	for _, child := range v.children {
		if err := w.scan(steps, child); err != nil {
			return err
		}
	}
	return nil
}

// filter tests an object itself, and an array's elements.
func (w *walk) filter(s *step, rest []step, v Value) error {
	switch kind := v.Kind(); {
	case kind == Object && s.condition.holds(w.scope, v):
		return w.follow(rest, v)
	case kind == Array:
		for _, element := range v.children {
			if s.condition.holds(w.scope, element) {
				if err := w.follow(rest, element); err != nil {
					return err
				}
			}
		}
	case kind != Object && !s.lenient:
		return fmt.Errorf("a filter needs an array or an object, and the path leads to %s", kind)
	}
	return nil
}
