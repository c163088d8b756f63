package record

import (
	"cmp"
	"math"
	"math/big"
	"strconv"
	"strings"

	"millrace.dev/millrace/runtime/java"
)

const (
	// floatDigits and doubleDigits are the most decimal digits that always
	// survive a trip through binary, and longDigits the most that always fit.
	floatDigits, doubleDigits, intDigits, longDigits = 6, 15, 9, 18
	// maxExponent keeps a few bytes of input from becoming a huge number.
	maxExponent = 9999
)

// A numeral is the shape of a number that is spelt as JSON spells it.
type numeral struct {
	// whole and fraction count the digits on each side of the point.
	whole, fraction int
	exponent        bool
}

func (n numeral) integer() bool { return n.fraction == 0 && !n.exponent }

// scanNumeral reports whether the whole of s is a JSON number, and its shape.
func scanNumeral(s string) (n numeral, ok bool) {
	i := 0
	if s != "" && s[0] == '-' {
		i++
	}
	n.whole = countDigits(s, i)
	if n.whole == 0 || n.whole > 1 && s[i] == '0' {
		return n, false
	}
	if i += n.whole; i < len(s) && s[i] == '.' {
		if n.fraction = countDigits(s, i+1); n.fraction == 0 {
			return n, false
		}
		i += 1 + n.fraction
	}
	if i == len(s) || s[i]|0x20 != 'e' {
		return n, i == len(s)
	}
	n.exponent = true
	exponent, err := strconv.Atoi(s[i+1:])
	return n, err == nil && exponent >= -maxExponent && exponent <= maxExponent
}

func countDigits(s string, from int) int {
	i := from
	for i < len(s) && s[i]-'0' <= 9 {
		i++
	}
	return i - from
}

// NumberValue returns the number that text spells in JSON's syntax, in the
// narrowest of Int, Long, BigInt, Double and Decimal that holds it exactly.
func NumberValue(text string) (Value, bool) {
	n, ok := scanNumeral(text)
	switch {
	case !ok:
		return Value{}, false
	case n.integer():
		return textValue(integerKind(text, n), text), true
	case !n.exponent && n.whole+n.fraction <= doubleDigits:
		return textValue(Double, text), true
	}
	if f, exact := exactDouble(text); exact {
		return DoubleValue(f), true
	}
	return textValue(Decimal, text), true
}

func integerKind(text string, n numeral) Kind {
	if n.whole <= intDigits {
		return Int
	}
	if n.whole > longDigits+1 {
		return BigInt
	}
	switch i, err := strconv.ParseInt(text, 10, 64); {
	case err != nil:
		return BigInt
	case i != int64(int32(i)):
		return Long
	default:
		return Int
	}
}

// exactDouble parses a numeral, and reports whether the double prints as the same digits.
func exactDouble(text string) (float64, bool) {
	f, err := strconv.ParseFloat(text, 64)
	var printed, a, b [32]byte
	shortest := strconv.AppendFloat(printed[:0], f, 'e', -1, 64)
	return f, err == nil && string(significant(a[:0], text)) == string(significant(b[:0], shortest))
}

// significant appends a numeral's digits, without the zeros at either end.
func significant[T string | []byte](dst []byte, text T) []byte {
	for i := 0; i < len(text) && text[i]|0x20 != 'e'; i++ {
		if c := text[i]; c-'0' <= 9 && (c != '0' || len(dst) > 0) {
			dst = append(dst, c)
		}
	}
	for len(dst) > 0 && dst[len(dst)-1] == '0' {
		dst = dst[:len(dst)-1]
	}
	return dst
}

// DecimalValue returns the Decimal unscaled × 10^-scale.
func DecimalValue(unscaled *big.Int, scale int) Value {
	digits, negative := strings.CutPrefix(unscaled.String(), "-")
	if scale > 0 {
		digits = strings.Repeat("0", max(0, scale+1-len(digits))) + digits
		digits = digits[:len(digits)-scale] + "." + digits[len(digits)-scale:]
	} else if digits != "0" {
		digits += strings.Repeat("0", -scale)
	}
	if negative {
		digits = "-" + digits
	}
	return textValue(Decimal, digits)
}

// BigIntValue returns a BigInt.
func BigIntValue(n *big.Int) Value { return textValue(BigInt, n.String()) }

// Int64 returns a number without its fraction, saturating as Java's cast does,
// or a temporal value as milliseconds since 1970. Any other value gives 0.
func (v Value) Int64() int64 {
	switch {
	case v.kind.IsTemporal():
		return v.Time().UnixMilli()
	case !v.kind.IsNumber():
		return 0
	case v.data == nil && v.kind.IsInteger():
		return v.n
	case v.data != nil && !strings.ContainsAny(v.text(), "eE"):
		whole, _, _ := strings.Cut(v.text(), ".")
		n, _ := strconv.ParseInt(whole, 10, 64)
		return n
	default:
		return java.DoubleToLong(v.Float64())
	}
}

// Float64 returns the double that is nearest to a number. Any other value gives 0.
func (v Value) Float64() float64 {
	switch {
	case !v.kind.IsNumber():
		return 0
	case v.data != nil && (v.kind == Float || v.kind == Double || v.kind == Int):
		return shortFloat(v.text())
	case v.data != nil:
		f, _ := strconv.ParseFloat(v.text(), 64)
		return f
	case v.kind.IsInteger():
		return float64(v.n)
	default:
		return math.Float64frombits(uint64(v.n))
	}
}

// shortFloat parses a numeral with no exponent and at most doubleDigits. Both its
// digits and its power of ten are exact, so one division rounds correctly.
func shortFloat(text string) float64 {
	var digits, power int64
	for i := range len(text) {
		if c := text[i]; c >= '0' {
			digits, power = digits*10+int64(c-'0'), power*10
		} else if c == '.' {
			power = 1
		}
	}
	f := float64(digits) / float64(max(power, 1))
	if text[0] == '-' {
		return -f
	}
	return f
}

// IsFinite reports whether a number is neither NaN nor infinite.
func (v Value) IsFinite() bool {
	return v.data != nil || v.kind.IsInteger() || !math.IsNaN(v.Float64()-v.Float64())
}

// Decimal returns a finite number exactly, as unscaled × 10^-scale with a scale
// of at least 0. A Float or a Double counts as the digits that it prints as.
// Any other value gives 0.
func (v Value) Decimal() (unscaled *big.Int, scale int) {
	unscaled = new(big.Int)
	if !v.kind.IsNumber() || !v.IsFinite() {
		return unscaled, 0
	}
	mantissa, power, _ := strings.Cut(strings.ToLower(v.Text()), "e")
	whole, fraction, _ := strings.Cut(mantissa, ".")
	exponent, _ := strconv.Atoi(power)
	scale = len(fraction) - exponent
	unscaled.SetString(whole+fraction+strings.Repeat("0", max(0, -scale)), 10)
	return unscaled, max(0, scale)
}

// Unscaled returns a finite number × 10^scale, rounded half away from zero, and
// whether that needed no rounding.
func (v Value) Unscaled(scale int) (unscaled *big.Int, exact bool) {
	unscaled, own := v.Decimal()
	power := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(max(scale-own, own-scale))), nil)
	if scale >= own {
		return unscaled.Mul(unscaled, power), true
	}
	sign := big.NewInt(int64(unscaled.Sign()))
	_, rest := unscaled.QuoRem(unscaled, power, new(big.Int))
	if rest.Lsh(rest, 1).CmpAbs(power) >= 0 {
		unscaled.Add(unscaled, sign)
	}
	return unscaled, rest.Sign() == 0
}

// CompareNumbers orders two numbers of any kinds by magnitude, exactly.
func CompareNumbers(a, b Value) int {
	if a.kind <= Long && b.kind <= Long {
		return cmp.Compare(a.Int64(), b.Int64())
	}
	x, y := a.Float64(), b.Float64()
	// Rounding keeps order, so only a tie between wide numbers needs a closer look.
	wide := func(v Value) bool { return v.kind == Long || v.kind == BigInt || v.kind == Decimal }
	if x != y || !wide(a) && !wide(b) || !a.IsFinite() || !b.IsFinite() {
		return cmp.Compare(x, y)
	}
	_, scaleA := a.Decimal()
	_, scaleB := b.Decimal()
	exactA, _ := a.Unscaled(max(scaleA, scaleB))
	exactB, _ := b.Unscaled(max(scaleA, scaleB))
	return exactA.Cmp(exactB)
}

// appendNumber appends a number as Java prints it, except that one which was
// read without an exponent does not gain one.
func (v Value) appendNumber(dst []byte) []byte {
	switch {
	case v.data != nil && (v.kind == Float || v.kind == Double):
		text := v.text()
		point := len(text) - 1
		for point >= 0 && text[point] != '.' {
			point--
		}
		if point < 0 {
			return append(append(dst, text...), ".0"...)
		}
		for len(text) > point+2 && text[len(text)-1] == '0' {
			text = text[:len(text)-1]
		}
		return append(dst, text...)
	case v.data != nil:
		return append(dst, v.text()...)
	case v.kind == Float:
		return java.AppendFloat(dst, float32(v.Float64()))
	case v.kind == Double:
		return java.AppendDouble(dst, v.Float64())
	default:
		return strconv.AppendInt(dst, v.n, 10)
	}
}
