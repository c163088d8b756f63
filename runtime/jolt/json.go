package jolt

import (
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"millrace.dev/millrace/runtime/java"
	"millrace.dev/millrace/runtime/jsonpath"
)

// Parse reads the JSON value that text starts with, and returns what follows it.
// Comments are allowed, as in Java. The tree shares the text's memory.
//
// A value is nil, a bool, a string, an [*Object], an [*Array] or a number. Jolt's
// functions tell Java's Integer, Long and Double apart, so a number is the first
// of int32, int64, float64 and [Digits] that holds it. A tree made by other means
// may also hold comparable values of any other type, which are moved unchanged.
func Parse(text string) (value any, rest string, err error) {
	text = strings.TrimPrefix(text, "\ufeff")
	if !utf8.ValidString(text) {
		return nil, "", errors.New("the text is not UTF-8, which JSON has to be; convert it first")
	}
	root, err := jsonpath.Parse(text)
	if err != nil {
		text = withoutComments(text)
		if root, err = jsonpath.Parse(text); err != nil {
			return nil, "", err
		}
	}
	b := builders.Get().(*builder)
	defer builders.Put(b)
	b.text = root.Raw()
	value, b.text = b.value(), ""
	at, _ := root.Offset()
	return value, text[at+len(root.Raw()):], nil
}

// withoutComments blanks the comments, so that an error keeps its line and column.
func withoutComments(text string) string {
	blanked := []byte(text)
	for i := 0; i < len(text); i++ {
		length := 0
		switch rest := text[i:]; {
		case rest[0] == '"':
			n, _ := quotedLength(rest)
			i += n - 1
		case strings.HasPrefix(rest, "//"):
			if length = strings.IndexAny(rest, "\r\n"); length < 0 {
				length = len(rest)
			}
		case strings.HasPrefix(rest, "/*"):
			if end := strings.Index(rest[2:], "*/"); end >= 0 {
				length = end + len("/**/")
			} else {
				return string(blanked)
			}
		}
		for k := range length {
			if text[i+k] != '\n' {
				blanked[i+k] = ' '
			}
		}
		i += max(length-1, 0)
	}
	return string(blanked)
}

// quotedLength measures the string that starts text.
func quotedLength(text string) (n int, escaped bool) {
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case '\\':
			escaped = true
			i++
		case '"':
			return i + 1, escaped
		}
	}
	return len(text), escaped
}

// A builder makes a tree of text that is known to be valid, in one pass. The
// children of unfinished containers wait on stacks, so each is allocated once.
type builder struct {
	text    string
	members []Member
	items   []any
}

var builders = sync.Pool{New: func() any { return new(builder) }}

// next skips to the next token that is not a separator, and returns its first byte.
func (b *builder) next() byte {
	for i := 0; ; i++ {
		if c := b.text[i]; c > ' ' && c != ',' && c != ':' {
			b.text = b.text[i:]
			return c
		}
	}
}

func (b *builder) take(n int) (token string) {
	token, b.text = b.text[:n], b.text[n:]
	return token
}

func (b *builder) value() any {
	switch b.next() {
	case '"':
		return b.quoted()
	case '{':
		return b.object()
	case '[':
		return b.array()
	case 'n':
		b.take(len("null"))
		return nil
	case 't':
		b.take(len("true"))
		return true
	case 'f':
		b.take(len("false"))
		return false
	}
	n := 0
	for n < len(b.text) && b.text[n] > ' ' && b.text[n] != ',' && b.text[n] != ']' && b.text[n] != '}' {
		n++
	}
	return Number(b.take(n))
}

func (b *builder) quoted() string {
	n, escaped := quotedLength(b.text)
	if escaped {
		return gjson.Parse(b.take(n)).Str
	}
	return b.take(n)[1 : n-1]
}

func (b *builder) object() *Object {
	start := len(b.members)
	for b.take(1); b.next() != '}'; {
		member := Member{b.quoted(), b.value()}
		b.members = append(b.members, member)
	}
	b.take(1)
	object := &Object{members: make([]Member, 0, len(b.members)-start)}
	for _, m := range b.members[start:] {
		object.Set(m.Key, m.Value)
	}
	b.members = slices.Delete(b.members, start, len(b.members))
	return object
}

func (b *builder) array() *Array {
	start := len(b.items)
	for b.take(1); b.next() != ']'; {
		item := b.value()
		b.items = append(b.items, item)
	}
	b.take(1)
	array := &Array{slices.Clone(b.items[start:])}
	b.items = slices.Delete(b.items, start, len(b.items))
	return array
}

// Number returns the value of a valid JSON number, as [Parse] would.
func Number(token string) any {
	if Digits(token).isWhole() {
		if n, err := strconv.ParseInt(token, 10, 64); err == nil {
			return narrow(n)
		}
		return Digits(token)
	}
	f, err := strconv.ParseFloat(token, 64)
	// A double holds any 15 digits.
	if len(token) <= 16 && f > 1e-300 && f < 1e300 {
		return f
	}
	if v, _ := jsonpath.Parse(token); err == nil && v.Text() == java.FormatDouble(f) {
		return f
	}
	return Digits(token)
}

func (d Digits) isWhole() bool {
	for i := range len(d) {
		if d[i] == '.' || d[i] > '9' {
			return false
		}
	}
	return true
}

// AppendJSON appends a value as Jackson writes it.
func AppendJSON(dst []byte, value any) (_ []byte, err error) {
	defer catch(&err)
	return appendJSON(dst, value, 0), nil
}

func appendJSON(dst []byte, v any, depth int) []byte {
	switch v := v.(type) {
	case string:
		return jsonpath.AppendString(dst, v)
	case *Array:
		dst, depth = append(dst, '['), deeper(depth)
		for i, item := range v.Items {
			dst = appendJSON(separate(dst, i, ","), item, depth)
		}
		return append(dst, ']')
	case *Object:
		dst, depth = append(dst, '{'), deeper(depth)
		for i, m := range v.members {
			dst = appendJSON(append(jsonpath.AppendString(separate(dst, i, ","), m.Key), ':'), m.Value, depth)
		}
		return append(dst, '}')
	case float64:
		if !math.IsNaN(v) && !math.IsInf(v, 0) {
			return java.AppendDouble(dst, v)
		}
	case nil, bool, int32, int64, Digits:
		return appendText(dst, v, depth)
	}
	return jsonpath.AppendString(dst, text(v))
}
