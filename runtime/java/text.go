package java

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"
)

const noBreakSpaces = "\u00a0\u2007\u202f"

func isDigit[C byte | rune](c C) bool  { return c >= '0' && c <= '9' }
func isLetter[C byte | rune](c C) bool { return c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z' }

func isASCII(s string) bool {
	for i := range len(s) {
		if s[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

// Excerpt quotes s for an error message, cut short if it is long. Backslashes stay as the user wrote them.
func Excerpt(s string) string {
	const most = 100
	if len(s) > most {
		s = strings.ToValidUTF8(s[:most], "") + "..."
	}
	return strings.ReplaceAll(strconv.Quote(s), `\\`, `\`)
}

// Length is String.length: the number of UTF-16 code units in s. The UTF-16 index of the byte offset i is
// Length(s[:i]).
func Length(s string) int {
	n := 0
	for _, c := range s {
		n += utf16.RuneLen(c)
	}
	return n
}

// Substring is String.substring, with UTF-16 indexes. It reports false where Java would throw.
func Substring(s string, begin, end int) (string, bool) {
	if begin < 0 || begin > end {
		return "", false
	}
	from, fromSplit, _ := byteOffset(s, begin)
	to, toSplit, ok := byteOffset(s, end)
	if !ok || begin == end {
		return "", ok
	}
	const half, pairSize = string(utf8.RuneError), 4
	before, after := "", ""
	if fromSplit {
		before, from = half, from+pairSize
	}
	if toSplit {
		after = half
	}
	return before + s[from:to] + after, true
}

// byteOffset finds the character at a UTF-16 index, and whether the index points at its second half.
func byteOffset(s string, index int) (offset int, split, ok bool) {
	for i, c := range s {
		size := utf16.RuneLen(c)
		if index < size {
			return i, index == 1, true
		}
		index -= size
	}
	return len(s), false, index == 0
}

// Trim is String.trim: it removes spaces and ASCII control characters from both ends.
func Trim(s string) string {
	for s != "" && s[0] <= ' ' {
		s = s[1:]
	}
	for s != "" && s[len(s)-1] <= ' ' {
		s = s[:len(s)-1]
	}
	return s
}

// isWhitespace is Character.isWhitespace, which leaves out the no-break spaces.
func isWhitespace(c rune) bool {
	if c < utf8.RuneSelf {
		return c >= '\t' && c <= '\r' || c >= 0x1c && c <= ' '
	}
	return unicode.Is(unicode.Z, c) && !strings.ContainsRune(noBreakSpaces, c)
}

// IsBlank is String.isBlank.
func IsBlank(s string) bool { return strings.TrimLeftFunc(s, isWhitespace) == "" }

// ToUpper is String.toUpperCase, which turns ß into SS.
func ToUpper(s string) string {
	if isASCII(s) || !strings.ContainsFunc(s, mayGrow) {
		return strings.ToUpper(s)
	}
	return cases.Upper(language.Und).String(s)
}

// mayGrow holds for every letter whose upper case is more than one letter.
func mayGrow(c rune) bool {
	return c == 'ß' || c == 'ŉ' || c == 'ǰ' || c == 'ΐ' || c == 'ΰ' || c == 'և' || 0x1E96 <= c && c <= 0x1FFC || c >= 0xFB00
}

// ToLower is String.toLowerCase, which knows a final sigma.
func ToLower(s string) string {
	if isASCII(s) || !strings.ContainsAny(s, "İΣ\uFFFD") {
		return strings.ToLower(s)
	}
	return cases.Lower(language.Und).String(s)
}

// EqualsIgnoreCase is String.equalsIgnoreCase. Unlike strings.EqualFold, it takes every Turkish i for i.
func EqualsIgnoreCase(a, b string) bool {
	fold := func(c rune) rune { return unicode.ToLower(unicode.ToUpper(c)) }
	return strings.EqualFold(a, b) || (!isASCII(a) || !isASCII(b)) && strings.Map(fold, a) == strings.Map(fold, b)
}

// Unescape resolves the escapes of a Java string literal as Commons Text's unescapeJava does: \n and its
// kind, octal, and \uXXXX. Any other backslash is dropped. Only a malformed \u is an error.
func Unescape(s string) (string, error) {
	if !strings.Contains(s, `\`) {
		return s, nil
	}
	var units []uint16 // because two escapes may make one character
	for {
		before, after, _ := strings.Cut(s, `\`)
		units = append(units, utf16.Encode([]rune(before))...)
		if after == "" {
			return string(utf16.Decode(units)), nil
		}
		unit, size, err := unescapeOne(after)
		if err != nil {
			return "", err
		}
		if size > 0 {
			units = append(units, unit)
		}
		s = after[size:]
	}
}

// unescapeOne reads what follows a backslash. The size is 0 if that is no escape.
func unescapeOne(s string) (unit uint16, size int, err error) {
	if i := strings.IndexByte(`btnfr\`, s[0]); i >= 0 {
		return uint16("\b\t\n\f\r\\"[i]), 1, nil
	}
	if s[0] == 'u' {
		digits := strings.TrimPrefix(strings.TrimLeft(s, "u"), "+")
		n, err := strconv.ParseUint(digits[:min(4, len(digits))], 16, 16)
		if err != nil || len(digits) < 4 {
			return 0, 0, fmt.Errorf(`\u must be followed by four hexadecimal digits, not %s`, Excerpt(digits))
		}
		return uint16(n), len(s) - len(digits) + 4, nil
	}
	for ; size < min(3, len(s)) && s[size] >= '0' && s[size] <= '7' && unit < 0o40; size++ {
		unit = unit*8 + uint16(s[size]-'0')
	}
	return unit, size, nil
}
