package jsonpath

import (
	"strconv"
	"strings"

	"millrace.dev/millrace/runtime/java"
)

// Text returns the value as NiFi puts it in an attribute: a string without its
// quotes, and anything else as [Value.AppendJSON] writes it. The result may
// share memory with the document, so clone one that is to outlive it.
func (v Value) Text() string {
	if v.Kind() == String {
		return v.unquoted()
	}
	var buffer [32]byte
	changed, rest := respell(buffer[:0], v.raw)
	if len(changed) == 0 {
		return rest
	}
	return string(changed) + rest
}

// AppendJSON appends the value as Jackson would write it again: with no white
// space, the fewest escapes, and decimals spelt as Java's doubles (1.50 is 1.5
// and 1e3 is 1000.0). A number that a double would round stays as it is.
func (v Value) AppendJSON(dst []byte) []byte {
	dst, rest := respell(dst, v.raw)
	return append(dst, rest...)
}

// AppendPretty is [Value.AppendJSON] in the layout of Jackson's pretty printer:
// a line for each member, and arrays in line.
func (v Value) AppendPretty(dst []byte) []byte { return v.appendPretty(dst, "\n") }

func (v Value) appendPretty(dst []byte, newline string) []byte {
	if !v.IsContainer() {
		return v.AppendJSON(dst)
	}
	dst = append(dst, v.raw[0])
	beforeEnd := " "
	for key, child := range v.children {
		if dst = appendComma(dst); v.Kind() == Array {
			dst = child.appendPretty(append(dst, ' '), newline)
			continue
		}
		indented := newline + "  "
		dst = append(AppendString(append(dst, indented...), key), " : "...)
		dst, beforeEnd = child.appendPretty(dst, indented), newline
	}
	return append(append(dst, beforeEnd...), v.raw[len(v.raw)-1])
}

// respell appends raw up to the last thing that Jackson would write differently,
// and returns the rest, which is all of it when nothing would change.
func respell(dst []byte, raw string) (_ []byte, rest string) {
	copied := 0
	for i := 0; i < len(raw); {
		start := i
		switch c := raw[i]; {
		case c == '"':
			i += stringLength(raw[i:])
			if token := raw[start:i]; strings.IndexByte(token, '\\') >= 0 {
				dst, copied = AppendString(append(dst, raw[copied:start]...), Value{raw: token}.unquoted()), i
			}
		case c == '-' || isDigit(c):
			i += numberLength(raw[i:])
			if token := raw[start:i]; !isCanonical(token) {
				dst, copied = appendNumber(append(dst, raw[copied:start]...), token), i
			}
		case isSpace(c):
			i++
			dst, copied = append(dst, raw[copied:start]...), i
		default:
			i++
		}
	}
	return dst, raw[copied:]
}

// AppendString appends s as a JSON string, escaping only what has to be.
func AppendString(dst []byte, s string) []byte {
	const special, short, hex = "\"\\\b\f\n\r\t", `"\bfnrt`, "0123456789ABCDEF"
	dst = append(dst, '"')
	copied := 0
	for i := range len(s) {
		c := s[i]
		if c >= ' ' && c != '"' && c != '\\' {
			continue
		}
		dst, copied = append(dst, s[copied:i]...), i+1
		if k := strings.IndexByte(special, c); k >= 0 {
			dst = append(dst, '\\', short[k])
		} else {
			dst = append(dst, '\\', 'u', '0', '0', hex[c>>4], hex[c&0xf])
		}
	}
	return append(append(dst, s[copied:]...), '"')
}

// appendComma separates the next child of an unfinished container from the last.
func appendComma(dst []byte) []byte {
	if last := dst[len(dst)-1]; last == '[' || last == '{' {
		return dst
	}
	return append(dst, ',')
}

// appendKey starts the next member of an unfinished object.
func appendKey(dst []byte, key string) []byte {
	return append(AppendString(appendComma(dst), key), ':')
}

// isCanonical reports, without converting it, that a number needs no respelling.
func isCanonical(number string) bool {
	point := -1
	for i := range len(number) {
		switch number[i] {
		case 'e', 'E':
			return false
		case '.':
			point = i
		}
	}
	if point < 0 {
		return number != "-0"
	}
	// Java writes an exponent outside 0.001 to 9999999.9.
	whole, fraction := strings.TrimPrefix(number[:point], "-"), number[point+1:]
	return len(whole) <= 7 && (whole != "0" || !strings.HasPrefix(fraction, "000")) &&
		(len(fraction) == 1 || fraction[len(fraction)-1] != '0')
}

func appendNumber(dst []byte, number string) []byte {
	if number == "-0" {
		return append(dst, '0')
	}
	if f, err := strconv.ParseFloat(number, 64); err == nil {
		if spelt := java.AppendDouble(dst, f); significand(string(spelt[len(dst):])) == significand(number) {
			return spelt
		}
	}
	return append(dst, number...)
}

// significand returns a number's digits, from the first to the last that is not 0.
func significand(number string) string {
	if i := strings.IndexAny(number, "eE"); i >= 0 {
		number = number[:i]
	}
	whole, fraction, _ := strings.Cut(number, ".")
	return strings.Trim(whole+fraction, "-0")
}

// numberLength returns how many characters of a number start text.
func numberLength(text string) int {
	for i := range len(text) {
		if c := text[i]; !isDigit(c) && c != '.' && c != '-' && c != '+' && c != 'e' && c != 'E' {
			return i
		}
	}
	return len(text)
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
