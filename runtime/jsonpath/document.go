package jsonpath

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unsafe"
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
func Parse(text string) (Value, error) { return parse(text, nil, nil) }

func parse(text string, root *branch, results []Value) (Value, error) {
	if strings.HasPrefix(text, byteOrderMark) {
		return Value{}, errByteOrderMark
	}
	at := skipSpace(text, 0)
	if at == len(text) {
		return Value{}, errors.New("the text is empty, which is not JSON")
	}
	end := root.scan(text, at, 0, results)
	if end == tooDeep {
		return Value{}, errTooDeep
	}
	// Only white space shows that a number or a word has ended.
	if end < 0 || end < len(text) && !isSpace(text[end]) && strings.IndexByte(`"[{`, text[at]) < 0 {
		return Value{}, syntaxError(text, at)
	}
	return Value{text[at:end], at}, nil
}

// ParseBytes is [Parse] without a copy. data must not change while the value,
// or any text taken from it, is in use.
func ParseBytes(data []byte) (Value, error) { return Parse(view(data)) }

func view(data []byte) string { return unsafe.String(unsafe.SliceData(data), len(data)) }

// LongestString returns how many bytes the longest string in v is written in.
func (v Value) LongestString() (longest int) {
	for rest := v.raw; ; {
		at := strings.IndexByte(rest, '"')
		if at < 0 {
			return longest
		}
		n := stringLength(rest[at:])
		longest, rest = max(longest, n-len(`""`)), rest[at+n:]
	}
}

// stringLength returns the length of the valid string that starts text.
func stringLength(text string) int { return stringEnd(text, 0) }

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
