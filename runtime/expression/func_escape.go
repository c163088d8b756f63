package expression

import (
	"encoding/xml"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"millrace.dev/millrace/runtime/java"
)

// escapeFunctions follow Apache Commons Text, as NiFi's do.
func escapeFunctions() map[string]*function {
	html3, html4 := htmlEntities(unicode.MaxLatin1), htmlEntities(unicode.MaxRune)
	xml10 := sync.OnceValue(func() entities {
		return newEntities(map[string]string{"quot": `"`, "amp": "&", "lt": "<", "gt": ">", "apos": "'"}, unicode.MaxASCII)
	})
	return map[string]*function{
		"escapeJson":    mapText(emptyText, escapeJSON),
		"unescapeJson":  tryText(emptyText, java.Unescape),
		"escapeCsv":     mapText(emptyText, java.EscapeCSV),
		"unescapeCsv":   tryText(emptyText, unescapeCSV),
		"escapeXml":     mapText(emptyText, func(s string) string { return escapeXMLControls(xml10().escape(s)) }),
		"unescapeXml":   tryText(emptyText, func(s string) (string, error) { return xml10().unescape(s) }),
		"escapeHtml3":   mapText(emptyText, func(s string) string { return html3().escape(s) }),
		"unescapeHtml3": tryText(emptyText, func(s string) (string, error) { return html3().unescape(s) }),
		"escapeHtml4":   mapText(emptyText, func(s string) string { return html4().escape(s) }),
		"unescapeHtml4": tryText(emptyText, func(s string) (string, error) { return html4().unescape(s) }),
	}
}

// substitute replaces each character for which escape reports true. It allocates nothing if there is none.
func substitute(s string, escape func(c rune) (string, bool)) string {
	var b strings.Builder
	copied := 0
	for i, c := range s {
		if replacement, ok := escape(c); ok {
			b.WriteString(s[copied:i])
			b.WriteString(replacement)
			_, size := utf8.DecodeRuneInString(s[i:])
			copied = i + size
		}
	}
	if copied == 0 {
		return s
	}
	b.WriteString(s[copied:])
	return b.String()
}

func escapeJSON(s string) string {
	return substitute(s, func(c rune) (string, bool) {
		switch {
		case c >= ' ' && c <= '~' && c != '"' && c != '\\' && c != '/':
			return "", false
		case utf16.RuneLen(c) == 2:
			high, low := utf16.EncodeRune(c)
			return fmt.Sprintf(`\u%04X\u%04X`, high, low), true
		}
		if i := strings.IndexRune("\"\\/\b\n\t\f\r", c); i >= 0 {
			return `\"\\\/\b\n\t\f\r`[2*i : 2*i+2], true
		}
		return fmt.Sprintf(`\u%04X`, c), true
	})
}

// escapeXMLControls drops the characters that XML 1.0 cannot hold, and numbers those that it discourages.
func escapeXMLControls(s string) string {
	return substitute(s, func(c rune) (string, bool) {
		if c >= 0x7f && c <= 0x9f && c != 0x85 {
			return fmt.Sprintf("&#%d;", c), true
		}
		return "", c < ' ' && c != '\t' && c != '\n' && c != '\r' || c == 0xfffe || c == 0xffff
	})
}

func unescapeCSV(s string) (string, error) {
	if s == `"` {
		return "", errors.New("the text is a quote that is not closed")
	}
	return java.UnescapeCSV(s), nil
}

// entities are the named characters of a markup language.
type entities struct {
	byChar map[rune]string // the whole reference, such as &amp;
	byName map[string]rune
}

func htmlEntities(last rune) func() entities {
	return sync.OnceValue(func() entities { return newEntities(xml.HTMLEntity, last) })
}

func newEntities(named map[string]string, last rune) entities {
	e := entities{map[rune]string{}, map[string]rune{}}
	for name, text := range named {
		if c, _ := utf8.DecodeRuneInString(text); c <= last {
			e.byChar[c], e.byName[name] = "&"+name+";", c
		}
	}
	return e
}

func (e entities) escape(s string) string {
	return substitute(s, func(c rune) (string, bool) {
		if c > '>' && c <= unicode.MaxASCII {
			return "", false
		}
		reference, ok := e.byChar[c]
		return reference, ok
	})
}

// unescape resolves the references that end in a semicolon, and leaves unknown ones as they are.
func (e entities) unescape(s string) (string, error) {
	first, rest, found := strings.Cut(s, "&")
	if !found {
		return s, nil
	}
	out := []rune(first)
	for piece := range strings.SplitSeq(rest, "&") {
		name, after, closed := strings.Cut(piece, ";")
		c, ok := e.resolve(name)
		switch last := len(out) - 1; {
		case !ok || !closed:
			out, after = append(out, '&'), piece
		case c > unicode.MaxRune:
			return "", fmt.Errorf("&%s; is not a character", name)
		case last >= 0 && utf16.DecodeRune(out[last], c) != unicode.ReplacementChar:
			out[last] = utf16.DecodeRune(out[last], c)
		default:
			out = append(out, c)
		}
		out = append(out, []rune(after)...)
	}
	return string(out), nil
}

func (e entities) resolve(name string) (rune, bool) {
	digits, numeric := strings.CutPrefix(name, "#")
	if !numeric {
		c, ok := e.byName[name]
		return c, ok
	}
	base := 10
	if strings.HasPrefix(digits, "x") || strings.HasPrefix(digits, "X") {
		base, digits = 16, digits[1:]
	}
	n, err := strconv.ParseUint(digits, base, 31)
	return rune(n), err == nil
}
