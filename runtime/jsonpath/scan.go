package jsonpath

import (
	"strings"
)

// What the functions of this file return in place of a position.
const (
	malformed = -1
	tooDeep   = -2
)

// scan checks the value that starts at a position of text, inside depth
// containers, and returns where it ends. On the way it sets the results of the
// paths that go through b, which may be nil. One pass that does both takes
// under half the time of a library's check and a walk after it.
func (b *branch) scan(text string, at, depth int, results []Value) (end int) {
	switch c := byteAt(text, at); c {
	case '"':
		end = stringEnd(text, at)
	case '{', '[':
		end = b.scanContainer(text, at, depth+1, results)
	case 't':
		end = wordEnd(text, at, "true")
	case 'f':
		end = wordEnd(text, at, "false")
	case 'n':
		end = wordEnd(text, at, "null")
	default:
		end = numberEnd(text, at)
	}
	if b != nil && end > 0 {
		for _, position := range b.ending {
			results[position] = Value{text[at:end], at}
		}
	}
	return end
}

func (b *branch) scanContainer(text string, at, depth int, results []Value) int {
	if depth > MaxDepth {
		return tooDeep
	}
	closer := byte(']')
	if text[at] == '{' {
		closer = '}'
	}
	if at = skipSpace(text, at+1); byteAt(text, at) == closer {
		return at + 1
	}
	for index := 0; ; index++ {
		var next *branch
		if closer == ']' {
			next = b.enter("", index, results)
		} else {
			if byteAt(text, at) != '"' {
				return malformed
			}
			end := plainEnd(text, at+1)
			key := text[at+1 : end]
			if byteAt(text, end) == '"' {
				end++
			} else if end = stringEnd(text, at); end < 0 {
				return end
			} else {
				key = Value{raw: text[at:end]}.unquoted()
			}
			if at = skipSpace(text, end); byteAt(text, at) != ':' {
				return malformed
			}
			next, at = b.enter(key, -1, results), skipSpace(text, at+1)
		}
		if at = next.scan(text, at, depth, results); at < 0 {
			return at
		}
		switch at = skipSpace(text, at); byteAt(text, at) {
		case closer:
			return at + 1
		case ',':
			at = skipSpace(text, at+1)
		default:
			return malformed
		}
	}
}

// enter returns the branch that takes a child, or nil.
func (b *branch) enter(key string, index int, results []Value) *branch {
	if b == nil {
		return nil
	}
	for _, next := range b.branches {
		if next.key == key && next.index == index {
			// A repeated key replaces all that was found under the earlier one.
			for _, position := range next.passing {
				results[position] = Value{}
			}
			return next
		}
	}
	return nil
}

// stringEnd checks a quoted string.
func stringEnd(text string, at int) int {
	for at = plainEnd(text, at+1); byteAt(text, at) != '"'; at = plainEnd(text, at) {
		switch {
		case byteAt(text, at) != '\\':
			return malformed
		case strings.IndexByte(`"\/bfnrt`, byteAt(text, at+1)) >= 0:
			at += len(`\n`)
		case at+len(`\u0000`) <= len(text) && text[at+1] == 'u' && strings.Trim(text[at+2:at+6], "0123456789abcdefABCDEF") == "":
			at += len(`\u0000`)
		default:
			return malformed
		}
	}
	return at + 1
}

// plainEnd passes over the bytes of a string that stand for themselves.
func plainEnd(text string, at int) int {
	for uint(at) < uint(len(text)) && !special[text[at]] {
		at++
	}
	return at
}

var special = func() (special [256]bool) {
	for c := range special {
		special[c] = c < ' ' || c == '"' || c == '\\'
	}
	return special
}()

func numberEnd(text string, at int) int {
	if byteAt(text, at) == '-' {
		at++
	}
	if byteAt(text, at) == '0' {
		at++
	} else {
		at = digitsEnd(text, at)
	}
	if byteAt(text, at) == '.' {
		at = digitsEnd(text, at+1)
	}
	if c := byteAt(text, at); c == 'e' || c == 'E' {
		if c := byteAt(text, at+1); c == '+' || c == '-' {
			at++
		}
		at = digitsEnd(text, at+1)
	}
	return at
}

func digitsEnd(text string, at int) int {
	if !isDigit(byteAt(text, at)) {
		return malformed
	}
	for isDigit(byteAt(text, at)) {
		at++
	}
	return at
}

func wordEnd(text string, at int, word string) int {
	if !strings.HasPrefix(text[at:], word) {
		return malformed
	}
	return at + len(word)
}

func skipSpace(text string, at int) int {
	for isSpace(byteAt(text, at)) {
		at++
	}
	return at
}

// byteAt gives 0, which JSON allows nowhere, for a position outside text.
func byteAt(text string, at int) byte {
	if uint(at) < uint(len(text)) {
		return text[at]
	}
	return 0
}

func isSpace(c byte) bool { return c <= ' ' && (c == ' ' || c == '\n' || c == '\r' || c == '\t') }
