package json

import (
	"slices"
	"strings"
)

// A search finds the starting fields: the first field of a name, and those that
// the same keys lead to in later elements and documents.
type search struct {
	name string
	// keys has the latest key of each open object, and first has those that led to the first field.
	keys, first []string
}

// at notes a key, and reports whether it is that of a starting field.
func (s *search) at(key string) bool {
	if len(s.keys) == 0 {
		return false
	}
	if s.keys[len(s.keys)-1] = key; key == s.name && s.first == nil {
		s.first = slices.Clone(s.keys)
	}
	return slices.Equal(s.keys, s.first)
}

// find moves to the value of the next starting field that is not null, token by token.
func (r *reader) find() error {
	for s := r.search; r.place == searching; {
		var c byte
		var key string
		var isKey, isNull bool
		err := r.attempt(func() {
			isKey = false
			switch c = r.peek(); {
			case r.at == len(r.text):
				if r.place = finished; len(s.keys) > 0 {
					r.expected("the end of the object")
				}
			case strings.IndexByte("{}[],:", c) >= 0:
				r.at++
			case r.atString(c):
				key = r.string()
				isKey = r.peek() == ':'
			default:
				key = r.word()
				if isKey = r.peek() == ':' && r.lenient; !isKey {
					r.scalar(key)
				}
			}
			if isKey {
				r.at++
				isNull = r.peek() == 'n'
			}
		})
		switch {
		case err != nil:
			return err
		case isKey && s.at(strings.Clone(key)) && !isNull:
			r.place = outside
		case c == '{':
			s.keys = append(s.keys, "")
		case c == '}' && len(s.keys) > 0:
			s.keys = s.keys[:len(s.keys)-1]
		}
	}
	return nil
}
