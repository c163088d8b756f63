package expression

import (
	"errors"
	"fmt"
	"strings"

	"millrace.dev/millrace/runtime/java"
)

type tokenKind uint8

const (
	endToken       tokenKind = iota
	symbolToken              // one character of punctuation
	nameToken                // an attribute, a function, true, false or null
	stringToken              // without its quotes
	wholeToken               // 42
	decimalToken             // 4.2 or 4e2
	parameterToken           // the name in #{name}
)

type token struct {
	kind tokenKind
	text string
}

func (t token) String() string {
	if t.kind == endToken {
		return "the end"
	}
	return java.Excerpt(t.text)
}

const (
	spaces  = " \t\r\n"
	symbols = "${}()[],:;/*"
	// notInNames are the characters that an attribute's name can hold only in quotes.
	notInNames = symbols + spaces + "'"
)

// lexer splits one ${...} into tokens. Where two readings are possible the longer wins, so -1 is a number
// and -1st is a name.
type lexer struct{ rest string }

func (l *lexer) next() (token, error) {
	l.rest = strings.TrimLeft(l.rest, spaces)
	for strings.HasPrefix(l.rest, "#") && !strings.HasPrefix(l.rest, "#{") {
		_, after, ok := strings.Cut(l.rest[min(2, len(l.rest)):], "\n")
		if !ok {
			return token{}, errors.New("# starts a comment, which must end with a line break; quote a name that starts with #")
		}
		l.rest = strings.TrimLeft(after, spaces)
	}
	if l.rest == "" {
		return token{}, nil
	}
	switch c := l.rest[0]; {
	case c == '#':
		return l.parameter()
	case c == '\'' || c == '"':
		return l.quoted()
	case strings.IndexByte(symbols, c) >= 0:
		return l.take(symbolToken, 1), nil
	}
	word := strings.IndexAny(l.rest, notInNames)
	if word < 0 {
		word = len(l.rest)
	}
	if size, kind := scanNumber(l.rest); size == word || isDigit(l.rest[0]) {
		return l.take(kind, size), nil
	}
	if l.rest[:word] == "." {
		return l.take(symbolToken, 1), nil
	}
	return l.take(nameToken, word), nil
}

func (l *lexer) take(kind tokenKind, size int) token {
	t := token{kind, l.rest[:size]}
	l.rest = l.rest[size:]
	return t
}

func (l *lexer) parameter() (token, error) {
	name, rest, ok := strings.Cut(l.rest[len("#{"):], "}")
	if !ok || name == "" {
		return token{}, errors.New("#{ must be followed by a parameter's name and }")
	}
	if last := len(name) - 1; last > 0 && name[0] == name[last] && (name[0] == '\'' || name[0] == '"') {
		name = name[1:last]
	}
	l.rest = rest
	return token{parameterToken, name}, nil
}

// quoted reads a string. It leaves \\ and unknown escapes as they are, because the string may hold
// expressions with strings of their own; unescapeLiteral finishes the job.
func (l *lexer) quoted() (token, error) {
	var b strings.Builder
	for i := 1; i < len(l.rest); i++ {
		switch c := l.rest[i]; {
		case c == l.rest[0]:
			l.rest = l.rest[i+1:]
			return token{stringToken, b.String()}, nil
		case c == '\n' || c == '\r' || c == '\t':
			return token{}, errors.New(`quoted text cannot hold a line break or a tab; write \n, \r or \t`)
		case c == '\\' && i+1 < len(l.rest):
			i++
			if known := strings.IndexByte(`"'rnt`, l.rest[i]); known >= 0 {
				b.WriteByte("\"'\r\n\t"[known])
			} else {
				b.WriteString(l.rest[i-1 : i+1])
			}
		default:
			b.WriteByte(c)
		}
	}
	return token{}, fmt.Errorf("the quote that opens %s is not closed", java.Excerpt(l.rest))
}

// unescapeLiteral turns \\ into one backslash and drops a lone one from the end.
func unescapeLiteral(text string) string {
	if backslashes := len(text) - len(strings.TrimRight(text, `\`)); backslashes%2 == 1 {
		text = text[:len(text)-1]
	}
	return strings.ReplaceAll(text, `\\`, `\`)
}

// scanNumber returns the length of the number that s starts with, or 0.
func scanNumber(s string) (size int, kind tokenKind) {
	start := skipSign(s, 0)
	size, kind = skipDigits(s, start), wholeToken
	digits := size - start
	if size < len(s) && s[size] == '.' {
		size, kind = skipDigits(s, size+1), decimalToken
		digits = size - start - 1
	}
	if digits == 0 {
		return 0, endToken
	}
	if size < len(s) && (s[size] == 'e' || s[size] == 'E') {
		if exponent := skipSign(s, size+1); skipDigits(s, exponent) > exponent {
			return skipDigits(s, exponent), decimalToken
		}
	}
	return size, kind
}

func skipSign(s string, i int) int {
	if i < len(s) && (s[i] == '+' || s[i] == '-') {
		return i + 1
	}
	return i
}

func skipDigits(s string, i int) int {
	for i < len(s) && isDigit(s[i]) {
		i++
	}
	return i
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }
