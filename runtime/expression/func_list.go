package expression

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"millrace.dev/millrace/runtime/java"
)

func listFunctions() map[string]*function {
	return map[string]*function{
		"unique":               editList(unique),
		"compactDelimitedList": editList(func(items []string) []string { return slices.DeleteFunc(items, func(s string) bool { return s == "" }) }),
		"trimDelimitedList":    editList(trimList),
		"getDelimitedField": {
			subject: String, params: []Type{WholeNumber, String, String, String, Boolean}, optional: 4, result: String,
			ifNull: &emptyText, nullArgs: nullPasses, apply: getDelimitedField,
		},
	}
}

// editList is a function of a list and the plain text that separates its items.
func editList(edit func(items []string) []string) *function {
	return editText(func(list, delimiter string) string {
		if delimiter == "" {
			return list
		}
		return strings.Join(edit(strings.Split(list, delimiter)), delimiter)
	})
}

func unique(items []string) []string {
	seen := make(map[string]bool, len(items))
	return slices.DeleteFunc(items, func(item string) bool {
		repeat := seen[item]
		seen[item] = true
		return repeat
	})
}

func trimList(items []string) []string {
	for len(items) > 0 && items[0] == "" {
		items = items[1:]
	}
	for len(items) > 0 && items[len(items)-1] == "" {
		items = items[:len(items)-1]
	}
	return items
}

func getDelimitedField(v value, args []value) (value, error) {
	switch {
	case v.s != "" && args[0].isNull():
		return null, fmt.Errorf("%w, or is not a number", errNoValue(0))
	case v.s == "" || args[0].n < 1:
		return emptyText, nil
	}
	marks := [...]rune{',', '"', '\\'}
	for i, arg := range args[1:min(len(args), 1+len(marks))] {
		if java.Length(arg.s) != 1 {
			return null, fmt.Errorf("the %s must be one character, not %s", [...]string{"delimiter", "quote", "escape"}[i], java.Excerpt(arg.s))
		}
		marks[i], _ = utf8.DecodeRuneInString(arg.s)
	}
	syntax := fieldSyntax{delimiter: marks[0], quote: marks[1], escape: marks[2]}
	if syntax.delimiter == syntax.quote || syntax.delimiter == syntax.escape || syntax.quote == syntax.escape {
		return null, errors.New("the delimiter, the quote and the escape must be three different characters")
	}
	field := syntax.field(v.s, asInt(args[0]))
	if len(args) == 5 && args[4].isTrue() {
		field = syntax.strip(field)
	}
	return stringValue(field), nil
}

type fieldSyntax struct{ delimiter, quote, escape rune }

// field returns the nth field, counting from 1, with its quotes and escapes.
func (f fieldSyntax) field(line string, n int) string {
	start, quoted, escaped := 0, false, false
	for i, c := range line {
		switch {
		case escaped:
		case c == f.quote:
			quoted = !quoted
		case c == f.delimiter && !quoted:
			if n--; n == 0 {
				return line[start:i]
			}
			_, size := utf8.DecodeRuneInString(line[i:])
			start = i + size
		}
		escaped = c == f.escape && !escaped
	}
	if n != 1 {
		return ""
	}
	return line[start:]
}

// strip removes every escape character, and every quote that is not escaped.
func (f fieldSyntax) strip(field string) string {
	var b strings.Builder
	escaped := false
	for _, c := range field {
		if c != f.escape && (c != f.quote || escaped) {
			b.WriteRune(c)
		}
		escaped = c == f.escape && !escaped
	}
	return b.String()
}
