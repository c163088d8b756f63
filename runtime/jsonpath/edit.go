package jsonpath

import (
	"errors"
	"fmt"
	"slices"
)

// Set returns the document, as [Value.AppendJSON] writes it, with every match
// replaced by value. Like the other edits it returns [ErrNotFound] if nothing matches.
func (p *Path) Set(document, value Value) (string, error) {
	return p.edit(document, func(match Value) (Value, error) {
		if match.at == max(document.at, 0) {
			return Value{}, errors.New("the whole document cannot be replaced or deleted")
		}
		return value, nil
	})
}

// Delete returns the document without the matches.
func (p *Path) Delete(document Value) (string, error) { return p.Set(document, Value{}) }

// Add returns the document with value appended to every matching array.
func (p *Path) Add(document, value Value) (string, error) {
	return p.edit(document, func(match Value) (Value, error) {
		if match.Kind() != Array {
			return match, onlyNull(match, Array)
		}
		return arrayOf(append(match.elements(), value)), nil
	})
}

// Put returns the document with key set to value in every matching object.
func (p *Path) Put(document Value, key string, value Value) (string, error) {
	return p.edit(document, func(match Value) (Value, error) {
		if match.Kind() != Object {
			return match, onlyNull(match, Object)
		}
		text, present := []byte{'{'}, false
		for name, member := range match.children {
			if name == key {
				member, present = value, true
			}
			text = append(appendKey(text, name), member.raw...)
		}
		if !present {
			text = append(appendKey(text, key), value.raw...)
		}
		return Value{string(append(text, '}')), computed}, nil
	})
}

// onlyNull lets an edit pass over a null in place of the container that it needs.
func onlyNull(match Value, need Kind) error {
	if match.Kind() == Null {
		return nil
	}
	return fmt.Errorf("the path leads to %s, not %s", match.Kind(), need)
}

// A change returns what replaces a match, or Missing to delete it.
type change func(match Value) (Value, error)

func (p *Path) edit(document Value, apply change) (string, error) {
	// Matches are known by their offsets, so a computed document needs some.
	document.at = max(document.at, 0)
	var offsets []int
	w := walk{scope: &scope{root: document}, editing: true, emit: func(match Value) error {
		if match.at == computed {
			return errors.New("the result of a function cannot be changed")
		}
		offsets = append(offsets, match.at)
		return nil
	}}
	if err := w.run(p, document); err != nil {
		return "", err
	}
	if len(offsets) == 0 {
		return "", ErrNotFound
	}
	slices.Sort(offsets)
	edited, err := rewrite(document, offsets, apply)
	return string(edited.AppendJSON(nil)), err
}

// rewrite changes the values at the sorted offsets in v, innermost first.
func rewrite(v Value, offsets []int, apply change) (Value, error) {
	_, matched := slices.BinarySearch(offsets, v.at)
	if next, _ := slices.BinarySearch(offsets, v.at+1); next < len(offsets) && offsets[next] < v.at+len(v.raw) {
		text := []byte{v.raw[0]}
		for key, child := range v.children {
			child, err := rewrite(child, offsets, apply)
			switch {
			case err != nil:
				return Value{}, err
			case child.Kind() == Missing:
			case v.Kind() == Object:
				text = append(appendKey(text, key), child.raw...)
			default:
				text = append(appendComma(text), child.raw...)
			}
		}
		v.raw = string(append(text, v.raw[len(v.raw)-1]))
	}
	if !matched {
		return v, nil
	}
	return apply(v)
}
