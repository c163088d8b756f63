package sql

import (
	"errors"
	"math"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"millrace.dev/millrace/runtime/java"
	"millrace.dev/millrace/runtime/record"
)

func addText(all map[string]function) {
	for name, f := range map[string]func(string) string{"UPPER": java.ToUpper, "LOWER": java.ToLower, "INITCAP": capitalize} {
		all[name] = strictly(1, 1, record.String, func(v row) value { return record.StringValue(f(textOf(v[0]))) })
	}
	for name, f := range map[string]func(string) int{
		"CHAR_LENGTH": utf8.RuneCountInString, "CHARACTER_LENGTH": utf8.RuneCountInString,
		"OCTET_LENGTH": func(s string) int { return len(s) },
		"ASCII":        func(s string) int { return int([]rune(characters(s, 0, 1) + "\x00")[0]) },
	} {
		all[name] = strictly(1, 1, record.Int, func(v row) value { return record.IntValue(int32(f(textOf(v[0])))) })
	}
	all["||"] = function{2, 2, func(c call) expr {
		var joined []byte
		return c.strict(record.Of(record.String), func(v row) value {
			joined = append(append(joined[:0], textOf(v[0])...), textOf(v[1])...)
			return record.StringValue(c.run.text.Text(joined))
		})
	}}
	all["SUBSTRING"] = strictly(2, 3, record.String, substring)
	all["POSITION"] = strictly(2, 3, record.Int, position)
	all["OVERLAY"] = strictly(3, 4, record.String, overlay)
	all["REPLACE"] = strictly(3, 3, record.String, func(v row) value {
		if old := textOf(v[1]); old != "" {
			return record.StringValue(strings.ReplaceAll(textOf(v[0]), old, textOf(v[2])))
		}
		return record.StringValue(textOf(v[0]))
	})
	all["TRIM"] = function{1, 2, trim}
	all["LIKE"] = function{2, 3, match}
	all["SIMILAR"] = function{2, 3, match}
}

// characters returns those of s from one position, counted from 0, up to another.
func characters(s string, from, to int) string {
	skip := func(s string, n int) int {
		for i := range s {
			if n--; n < 0 {
				return i
			}
		}
		return len(s)
	}
	s = s[skip(s, from):]
	if length := to - max(from, 0); length < len(s) {
		return s[:skip(s, length)]
	}
	return s
}

func substring(v row) value {
	from, to := integer(v[1])-1, math.MaxInt32
	if len(v) > 2 {
		if to = from + integer(v[2]); to < from {
			panic(failure("SUBSTRING cannot take the negative length %d", to-from))
		}
	}
	return record.StringValue(characters(textOf(v[0]), from, to))
}

func position(v row) value {
	text, skipped := textOf(v[1]), 0
	if len(v) > 2 {
		skipped = max(integer(v[2])-1, 0)
		text = characters(text, skipped, math.MaxInt32)
	}
	before, _, found := strings.Cut(text, textOf(v[0]))
	if !found {
		return record.IntValue(0)
	}
	return record.IntValue(int32(skipped + utf8.RuneCountInString(before) + 1))
}

func overlay(v row) value {
	text, placed, from := textOf(v[0]), textOf(v[1]), integer(v[2])-1
	length := utf8.RuneCountInString(placed)
	if len(v) > 3 {
		length = integer(v[3])
	}
	return record.StringValue(characters(text, 0, from) + placed + characters(text, from+length, math.MaxInt32))
}

func trim(c call) expr {
	return c.strict(record.Of(record.String), func(v row) value {
		text, cut := textOf(v[0]), " "
		if len(v) > 1 {
			cut = textOf(v[1])
		}
		if c.Option != "TRAILING" {
			text = strings.TrimLeft(text, cut)
		}
		if c.Option != "LEADING" {
			text = strings.TrimRight(text, cut)
		}
		return record.StringValue(text)
	})
}

func capitalize(s string) string {
	inWord := false
	return strings.Map(func(c rune) rune {
		wasInWord := inWord
		if inWord = unicode.IsLetter(c) || unicode.IsDigit(c); wasInWord {
			return unicode.ToLower(c)
		}
		return unicode.ToUpper(c)
	}, s)
}

// match is LIKE or SIMILAR TO.
func match(c call) expr {
	escape := rune(-1)
	if len(c.args) > 2 {
		given := []rune(c.constant(2).Text())
		if len(given) != 1 {
			panic(failure("ESCAPE takes one character, not %q", string(given)))
		}
		escape = given[0]
	}
	compiled := latest(func(pattern string) (func(string) bool, error) { return matcher(pattern, escape, c.Text == "SIMILAR") })
	return c.strict(record.Of(record.Boolean), func(v row) value { return record.BoolValue(compiled(textOf(v[1]))(textOf(v[0]))) })
}

func matcher(pattern string, escape rune, similar bool) (func(string) bool, error) {
	if core := strings.Trim(pattern, "%"); !similar && !strings.ContainsAny(core, "%_") && !strings.ContainsRune(pattern, escape) {
		switch before, after := strings.HasPrefix(pattern, "%"), strings.HasSuffix(pattern, "%"); {
		case before && after:
			return func(s string) bool { return strings.Contains(s, core) }, nil
		case after:
			return func(s string) bool { return strings.HasPrefix(s, core) }, nil
		case before:
			return func(s string) bool { return strings.HasSuffix(s, core) }, nil
		}
	}
	var translated strings.Builder
	escaped, inClass := false, 0
	for _, c := range pattern {
		switch {
		case escaped:
			escaped = false
			translated.WriteString(regexp.QuoteMeta(string(c)))
		case c == escape:
			escaped = true
		case similar && (inClass > 0 || strings.ContainsRune("[|*+?{}()", c)):
			inClass += strings.Count(string(c), "[") - strings.Count(string(c), "]")
			translated.WriteRune(c)
		case c == '%':
			translated.WriteString(".*")
		case c == '_':
			translated.WriteString(".")
		default:
			translated.WriteString(regexp.QuoteMeta(string(c)))
		}
	}
	if escaped {
		return nil, errors.New("a pattern ends with its ESCAPE character")
	}
	expression, err := regexp.Compile(`(?s)\A(?:` + strings.NewReplacer(
		"[:ALPHA:]", "[:alpha:]", "[:UPPER:]", "[:upper:]", "[:LOWER:]", "[:lower:]", "[:DIGIT:]", "[:digit:]",
		"[:ALNUM:]", "[:alnum:]", "[:SPACE:]", " ", "[:WHITESPACE:]", "[:space:]").Replace(translated.String()) + `)\z`)
	if err != nil {
		return nil, err
	}
	return expression.MatchString, nil
}
