package java

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"
)

// FormatDouble is Double.toString: 1.0, 0.001, 1.0E7, 1.0E-4, NaN, Infinity.
func FormatDouble(f float64) string {
	var buf [32]byte
	return string(AppendDouble(buf[:0], f))
}

// FormatFloat is Float.toString.
func FormatFloat(f float32) string {
	var buf [32]byte
	return string(AppendFloat(buf[:0], f))
}

// AppendDouble appends [FormatDouble] to dst.
func AppendDouble(dst []byte, f float64) []byte { return appendDecimal(dst, f, 64) }

// AppendFloat appends [FormatFloat] to dst.
func AppendFloat(dst []byte, f float32) []byte { return appendDecimal(dst, float64(f), 32) }

func appendDecimal(dst []byte, f float64, bits int) []byte {
	start := len(dst)
	switch size := math.Abs(f); {
	case math.IsNaN(f):
		return append(dst, "NaN"...)
	case math.IsInf(f, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(f, -1):
		return append(dst, "-Infinity"...)
	case size == 0 || size >= 1e-3 && size < 1e7:
		dst = strconv.AppendFloat(dst, f, 'f', -1, bits)
		if bytes.IndexByte(dst[start:], '.') < 0 {
			dst = append(dst, ".0"...)
		}
		return dst
	}
	dst = strconv.AppendFloat(dst, f, 'E', -1, bits)
	if bytes.IndexByte(dst[start:], '.') < 0 {
		// Java prints at least two digits and picks the closest pair, so the least double is 4.9E-324.
		dst = strconv.AppendFloat(dst[:start], f, 'E', 1, bits)
	}
	exponent := start + bytes.IndexByte(dst[start:], 'E') + 1
	digits := bytes.TrimLeft(dst[exponent+1:], "0")
	if dst[exponent] == '-' {
		exponent++
	}
	return append(dst[:exponent], digits...)
}

// ParseLong is Long.parseLong: an optional sign and decimal digits of any script, with no space around them.
func ParseLong(s string) (int64, error) {
	n, err := strconv.ParseInt(s, 10, 64)
	if errors.Is(err, strconv.ErrSyntax) {
		n, err = strconv.ParseInt(strings.Map(asciiDigit, s), 10, 64)
	}
	if errors.Is(err, strconv.ErrRange) {
		return 0, fmt.Errorf("%s does not fit in a 64-bit whole number", Excerpt(s))
	} else if err != nil {
		return 0, fmt.Errorf("%s is not a whole number", Excerpt(s))
	}
	return n, nil
}

// asciiDigit relies on Unicode keeping each script's digits together, from zero to nine.
func asciiDigit(c rune) rune {
	for _, digits := range unicode.Nd.R16 {
		if rune(digits.Lo) <= c && c <= rune(digits.Hi) {
			return '0' + (c-rune(digits.Lo))%10
		}
	}
	return c
}

// ParseDouble is Double.parseDouble. It allows space around the number, a final d or f, hexadecimal with
// an exponent, NaN and Infinity. A number that is too large is infinite.
func ParseDouble(s string) (float64, error) { return parseDecimal(s, 64) }

// ParseFloat is Float.parseFloat.
func ParseFloat(s string) (float32, error) {
	f, err := parseDecimal(s, 32)
	return float32(f), err
}

func parseDecimal(s string, bits int) (float64, error) {
	text := Trim(s)
	switch text {
	case "NaN", "+NaN", "-NaN":
		return math.NaN(), nil
	case "Infinity", "+Infinity":
		return math.Inf(1), nil
	case "-Infinity":
		return math.Inf(-1), nil
	}
	if last := len(text) - 1; last > 0 && (text[last]|0x20 == 'd' || text[last]|0x20 == 'f') {
		text = text[:last]
	}
	// Go also reads "inf", "nan" and 0x1_0p0.
	if last := len(text) - 1; last >= 0 && !isLetter(text[last]) && !strings.Contains(text, "_") {
		if f, err := strconv.ParseFloat(text, bits); err == nil || errors.Is(err, strconv.ErrRange) {
			return f, nil
		}
	}
	return 0, fmt.Errorf("%s is not a number", Excerpt(s))
}

// DoubleToLong is the cast (long) f: it truncates, saturates, and turns NaN into 0.
func DoubleToLong(f float64) int64 {
	switch {
	case math.IsNaN(f):
		return 0
	case f >= math.MaxInt64:
		return math.MaxInt64
	case f <= math.MinInt64:
		return math.MinInt64
	}
	return int64(f)
}
