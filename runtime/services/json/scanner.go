// Package json reads and writes JSON as records.
//
// One scanner serves three passes over a record's text: surveying it for
// inference, decoding it by a schema, and copying it compactly. Strings without
// escapes and most numbers stay views of the input.
package json

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"millrace.dev/millrace/runtime/java"
	"millrace.dev/millrace/runtime/record"
	"millrace.dev/millrace/runtime/record/window"
)

const maxDepth = 1000

// A scanner reads tokens from text. The first fault sticks: it moves the scanner
// to the end, so that every loop stops, and callers look at err once.
type scanner struct {
	text     string
	at       int
	depth    int
	err      error
	failedAt int
	// lenient allows comments, single quotes, bare keys, trailing commas and loose numbers.
	lenient   bool
	maxString int
	stops     window.Stops
	scratch   []byte
	arena     record.Arena
}

func newScanner(text string, lenient bool) scanner {
	return scanner{text: text, lenient: lenient, maxString: math.MaxInt, stops: stringStops()}
}

func stringStops() window.Stops { return window.StopAt('"', '\\', '\\') }

func (s *scanner) fail(err error) {
	if s.err == nil {
		s.err, s.failedAt = err, min(s.at, len(s.text))
	}
	s.at = len(s.text)
}

func (s *scanner) expected(what string) {
	if s.at >= len(s.text) {
		s.fail(errors.New("the JSON ends where " + what + " should be"))
		return
	}
	found, _, _ := strings.Cut(s.text[s.at:min(s.at+24, len(s.text))], "\n")
	s.fail(fmt.Errorf("found %s where %s should be", java.Excerpt(strings.ToValidUTF8(found, "")), what))
}

// peek returns the first byte of the next token, or 0 at the end.
func (s *scanner) peek() byte {
	if s.at < len(s.text) {
		if c := s.text[s.at]; c > '/' || c == '"' {
			return c
		}
	}
	return s.skipSpace()
}

func (s *scanner) skipSpace() byte {
	for ; s.at < len(s.text); s.at++ {
		switch c := s.text[s.at]; {
		case c == ' ' || c == '\n' || c == '\r' || c == '\t':
		case !s.lenient || c != '/' && c != '#':
			return c
		case c == '#' || strings.HasPrefix(s.text[s.at:], "//"):
			_, rest, _ := strings.Cut(s.text[s.at:], "\n")
			s.at = len(s.text) - len(rest) - 1
		case strings.HasPrefix(s.text[s.at:], "/*"):
			_, rest, closed := strings.Cut(s.text[s.at+2:], "*/")
			if s.at = len(s.text) - len(rest) - 1; !closed {
				s.at++
				s.expected("the end of a comment")
				return 0
			}
		default:
			return c
		}
	}
	return 0
}

// enter passes an opening bracket, and reports whether a member follows.
func (s *scanner) enter(closer byte) bool {
	if s.at, s.depth = s.at+1, s.depth+1; s.depth > maxDepth {
		s.fail(fmt.Errorf("the JSON is nested more than %d deep", maxDepth))
		return false
	}
	return !s.leave(closer)
}

func (s *scanner) leave(closer byte) bool {
	if s.peek() != closer {
		return false
	}
	s.at, s.depth = s.at+1, s.depth-1
	return true
}

// more passes what follows a member, and reports whether that is another.
func (s *scanner) more(closer byte) bool {
	if s.at < len(s.text) && s.text[s.at] == ',' && !s.lenient {
		s.at++
		return true
	}
	if s.peek() == ',' {
		s.at++
		return !s.lenient || !s.leave(closer)
	}
	if !s.leave(closer) {
		s.expected("a comma or " + string(closer))
	}
	return false
}

// key passes a member's name and its colon.
func (s *scanner) key() (name string) {
	if s.atString(s.peek()) {
		name = s.string()
	} else if s.lenient {
		if name = s.word(); name == "" {
			s.expected("a name")
		}
	} else {
		s.expected("a name in double quotes")
	}
	if s.peek() != ':' {
		s.expected("a colon")
		return name
	}
	s.at++
	return name
}

// isKey passes a name and its colon if they are next, spelt plainly.
func (s *scanner) isKey(name string) bool {
	text := s.text[s.at:]
	if n := len(name); len(text) > n+2 && text[0] == '"' && text[n+1] == '"' && text[n+2] == ':' && text[1:n+1] == name {
		s.at += n + 3
		return true
	}
	return false
}

func (s *scanner) atString(c byte) bool { return c == '"' || c == '\'' && s.lenient }

// string passes the string whose quote is next.
func (s *scanner) string() string {
	start := s.at + 1
	end := s.stops.Next(s.text, start)
	if end == len(s.text) || s.text[end] != '"' || s.text[s.at] != '"' || end-start > s.maxString {
		return s.escapedString()
	}
	s.at = end + 1
	return s.text[start:end]
}

func (s *scanner) escapedString() string {
	quote := s.text[s.at]
	stops := window.StopAt(quote, '\\', '\\')
	s.scratch = s.scratch[:0]
	for s.at++; s.err == nil; {
		end := stops.Next(s.text, s.at)
		s.scratch, s.at = append(s.scratch, s.text[s.at:end]...), end
		switch {
		case len(s.scratch) > s.maxString:
			s.fail(fmt.Errorf("a string is over %d bytes; raise Max String Length", s.maxString))
		case end == len(s.text):
			s.expected("a closing quote")
		case s.text[end] == quote:
			s.at++
			return s.arena.Text(s.scratch)
		case s.text[end] == '\\':
			s.escape()
		case s.lenient:
			s.scratch, s.at = append(s.scratch, s.text[end]), end+1
		default:
			s.fail(errors.New("a string holds a line break or another control character that is not escaped"))
		}
	}
	return ""
}

func (s *scanner) escape() {
	if r, ok := s.codeUnit(); ok {
		if mark := s.at; utf16.IsSurrogate(r) {
			low, _ := s.codeUnit()
			if r = utf16.DecodeRune(r, low); r == utf8.RuneError {
				s.at = mark
			}
		}
		s.scratch = utf8.AppendRune(s.scratch, r)
		return
	}
	if s.at++; s.at < len(s.text) {
		if i := strings.IndexByte(`"\/bfnrt`, s.text[s.at]); i >= 0 {
			s.scratch, s.at = append(s.scratch, "\"\\/\b\f\n\r\t"[i]), s.at+1
			return
		}
		if s.lenient && s.text[s.at] != 'u' {
			s.scratch, s.at = append(s.scratch, s.text[s.at]), s.at+1
			return
		}
	}
	s.expected("an escape")
}

// codeUnit passes a \uXXXX if one is next.
func (s *scanner) codeUnit() (rune, bool) {
	if text := s.text[s.at:]; len(text) >= 6 && text[:2] == `\u` {
		if unit, err := strconv.ParseUint(text[2:6], 16, 16); err == nil {
			s.at += 6
			return rune(unit), true
		}
	}
	return 0, false
}

// word passes a number or a literal, without checking it.
func (s *scanner) word() string {
	text, end := s.text, s.at
	for end < len(text) {
		if c := text[end]; c-'0' > 9 && c != '.' && (c|0x20)-'a' >= 26 && c != '-' && c != '+' && c != '_' && c != '$' && c < utf8.RuneSelf {
			break
		}
		end++
	}
	word := text[s.at:end]
	s.at = end
	return word
}

// scalar returns the value of the word that has just been passed.
func (s *scanner) scalar(word string) record.Value {
	switch word {
	case "null":
		return record.NullValue()
	case "true", "false":
		return record.BoolValue(word == "true")
	}
	if v, ok := record.NumberValue(word); ok {
		return v
	}
	if s.lenient {
		for _, kind := range [...]record.Kind{record.Decimal, record.Double} {
			if v, err := record.ParseText(word, record.Of(kind), nil); err == nil {
				if number, ok := record.NumberValue(v.Text()); ok {
					return number
				}
				return v
			}
		}
	}
	// A word that reaches the end may be cut short, which the place of the fault tells.
	if s.at < len(s.text) {
		s.at -= len(word)
	}
	s.expected("a value")
	return record.Value{}
}

// survey passes a value, and notes it in shape.
func (s *scanner) survey(shape *record.Shape, formats *record.Formats) {
	switch c := s.peek(); {
	case s.atString(c):
		if text := s.string(); s.err == nil {
			shape.AddString(text, formats)
		}
	case c == '{':
		shape.AddKind(record.Nested)
		for more := s.enter('}'); more; more = s.more('}') {
			name, known := shape.Expected()
			if !known || !s.isKey(name) {
				name = s.key()
			}
			if s.err == nil {
				s.survey(shape.Field(name), formats)
			}
		}
	case c == '[':
		element := shape.Element()
		for more := s.enter(']'); more; more = s.more(']') {
			s.survey(element, formats)
		}
	default:
		if word := s.word(); s.at == len(s.text) {
			s.expected("the rest of the record")
		} else if !shape.AddNumber(word) {
			shape.Add(s.scalar(word))
		}
	}
}

// skip passes a value.
func (s *scanner) skip() {
	switch c := s.peek(); {
	case s.atString(c):
		s.string()
	case c == '{' || c == '[':
		for more := s.enter(c + 2); more; more = s.more(c + 2) {
			if c == '{' {
				s.key()
			}
			s.skip()
		}
	default:
		s.scalar(s.word())
	}
}
