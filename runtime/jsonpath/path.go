package jsonpath

import (
	"errors"
	"fmt"
	"strings"
)

// ErrNotFound means that a path leads to nothing in a document.
var ErrNotFound = errors.New("the path is not in the document")

// maxResult bounds the array of an indefinite path's matches, which deep scans
// can make many times the size of the document.
const maxResult = 512 << 20

// A Path is a compiled JSON path.
type Path struct {
	text  string
	steps []step
	// relative: it starts at a filter's current value, @, and not at the root.
	relative bool
	// indefinite: it may match any number of values.
	indefinite bool
}

type stepKind uint8

const (
	byName   stepKind = iota // .a, ['a'] or ['a','b']
	byIndex                  // [0] or [0,-1]
	bySlice                  // [1:3]
	wildcard                 // * or [*]
	deepScan                 // ..
	byFilter                 // [?(@.a > 1)]
	call                     // .length()
)

type step struct {
	kind stepKind
	// names holds the keys of byName, or the function of call.
	names []string
	// indexes holds those of byIndex, or the bounds of bySlice.
	indexes   []int
	condition condition
	arguments []operand
	// subject, if set, selects what call works on, all at once.
	subject *Path
	// lenient: an earlier step was indefinite, so a value of the wrong shape is
	// passed over where it would otherwise make the whole path fail.
	lenient bool
}

// String returns the path as it was written.
func (p *Path) String() string { return p.text }

// Definite reports whether the path names at most one value.
func (p *Path) Definite() bool { return !p.indefinite }

// Read returns what the path gives in a document: the one value of a definite
// path, or an array of matches. An error other than [ErrNotFound] means that a
// function or a filter was applied to a value that it cannot take.
func (p *Path) Read(document Value) (Value, error) {
	v, err := p.read(&scope{root: document}, document, false)
	if n := len(p.steps); n > 0 && p.steps[n-1].kind == call && p.steps[n-1].names[0] == "keys" && !p.indefinite && v.Kind() == Array {
		// Jayway returns a Java set here, which NiFi takes for a scalar.
		var keys []string
		for _, key := range v.children {
			keys = append(keys, key.unquoted())
		}
		return StringValue("[" + strings.Join(keys, ", ") + "]"), nil
	}
	return v, err
}

// Each calls visit for every element of the array that [Path.Read] would give,
// without building it, and stops at the first error. It is an error too if the
// path gives anything but an array.
func (p *Path) Each(document Value, visit func(Value) error) error {
	if p.indefinite {
		w := walk{scope: &scope{root: document}, emit: visit}
		return w.run(p, document)
	}
	v, err := p.Read(document)
	if err != nil {
		return err
	}
	if v.Kind() != Array {
		return notArray(v.Kind())
	}
	for _, element := range v.children {
		if err := visit(element); err != nil {
			return err
		}
	}
	return nil
}

// ErrNotArray is wrapped by the error of [Path.Each] for a path that gives
// something else.
var ErrNotArray = errors.New("not an array")

func notArray(kind Kind) error { return fmt.Errorf("the path gives %s, %w", kind, ErrNotArray) }

func (p *Path) read(s *scope, start Value, strict bool) (Value, error) {
	var found Value
	w := walk{scope: s, strict: strict}
	if !p.indefinite {
		w.emit = func(v Value) error { found = v; return nil }
		err := w.run(p, start)
		if err == nil && found.Kind() == Missing {
			err = ErrNotFound
		}
		return found, err
	}
	matches := []byte{'['}
	w.emit = func(v Value) error {
		if len(matches)+len(v.raw) > maxResult {
			return fmt.Errorf("the path's matches come to more than %d MB; narrow it", maxResult>>20)
		}
		matches = append(appendComma(matches), v.raw...)
		return nil
	}
	if err := w.run(p, start); err != nil {
		return Value{}, err
	}
	return Value{string(append(matches, ']')), computed}, nil
}
