package jsonpath

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unsafe"

	"github.com/tidwall/gjson"
)

// MaxDepth is how deep the arrays and objects of a document, and the filters
// and functions of a path, may nest. It is Jackson's limit too.
const MaxDepth = 1000

const (
	byteOrderMark = "\ufeff"
	space         = " \t\r\n"
)

var errByteOrderMark = errors.New(`the text starts with a byte-order mark, which JSON does not allow; ` +
	`remove it first with ReplaceText, searching for \A\uFEFF`)

var errTooDeep = fmt.Errorf("the JSON nests more than %d levels deep", MaxDepth)

// Parse checks that text starts with a JSON value, and returns it.
// As in NiFi, whatever follows that value is not read.
func Parse(text string) (Value, error) {
	if strings.HasPrefix(text, byteOrderMark) {
		return Value{}, errByteOrderMark
	}
	raw := text
	for raw != "" && isSpace(raw[0]) {
		raw = raw[1:]
	}
	at := len(text) - len(raw)
	for raw != "" && isSpace(raw[len(raw)-1]) {
		raw = raw[:len(raw)-1]
	}
	if raw == "" {
		return Value{}, errors.New("the text is empty, which is not JSON")
	}
	// The validator recurses, so anything that could be too deep is outlined first.
	if !mayBeDeep(raw) && gjson.Valid(raw) {
		return Value{raw, at}, nil
	}
	end, depth, _ := outline(raw)
	if depth > MaxDepth {
		return Value{}, errTooDeep
	}
	if !gjson.Valid(raw[:end]) {
		return Value{}, syntaxError(text, at)
	}
	return Value{raw[:end], at}, nil
}

// ParseBytes is [Parse] without a copy. data must not change while the value,
// or any text taken from it, is in use.
func ParseBytes(data []byte) (Value, error) { return Parse(view(data)) }

func view(data []byte) string { return unsafe.String(unsafe.SliceData(data), len(data)) }

// mayBeDeep is a quick test that most text could not nest past [MaxDepth].
func mayBeDeep(text string) bool {
	return len(text) > MaxDepth && strings.Count(text, "[")+strings.Count(text, "{") > MaxDepth
}

// LongestString returns how many bytes the longest string in v is written in.
func (v Value) LongestString() int {
	_, _, longest := outline(v.raw)
	return longest
}

// outline measures the first value in text, which need not be valid.
func outline(text string) (end, deepest, longestString int) {
	depth := 0
	for end < len(text) {
		switch c := text[end]; {
		case c == '"':
			n := stringLength(text[end:])
			longestString = max(longestString, n-len(`""`))
			end += n
		case c == '[' || c == '{':
			depth++
			deepest = max(deepest, depth)
			end++
		case c == ']' || c == '}':
			depth--
			end++
		case depth > 0:
			end++
		default:
			for end < len(text) && !isSpace(text[end]) {
				end++
			}
		}
		if depth <= 0 {
			break
		}
	}
	return end, deepest, longestString
}

// stringLength returns the length of the quoted string that starts text.
func stringLength(text string) int {
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '"':
			return i + 1
		}
	}
	return len(text)
}

// syntaxError says what is wrong with the value at an offset of text, and where.
func syntaxError(text string, at int) error {
	var syntax *json.SyntaxError
	if !errors.As(json.Unmarshal([]byte(text[at:]), new(struct{})), &syntax) {
		return errors.New("not valid JSON")
	}
	before := text[:at+int(syntax.Offset)]
	line := strings.Count(before, "\n") + 1
	column := len(before) - strings.LastIndexByte(before, '\n') - 1
	return fmt.Errorf("not valid JSON at line %d, column %d: %w", line, column, syntax)
}

func isSpace(c byte) bool { return c == ' ' || c == '\n' || c == '\r' || c == '\t' }
