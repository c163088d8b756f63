package expression

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"millrace.dev/millrace/runtime/java"
)

// A conversion is given no null.
type conversion func(value) (value, error)

// convert returns o as another type, or an error if no value of its type could be converted.
func (o operand) convert(to Type) (operand, error) {
	if to == untyped || to == o.typ || to == Number && (o.typ == WholeNumber || o.typ == Decimal) {
		return o, nil
	}
	conv := conversionBetween(o.typ, to)
	if conv == nil {
		return operand{}, fmt.Errorf("must be %s, not %s", to, o.typ)
	}
	eval := o.eval
	return derive(to, func(e *env) (value, error) {
		v, err := eval(e)
		if err != nil || v.isNull() {
			return null, err
		}
		return conv(v)
	}, o), nil
}

func conversionBetween(from, to Type) conversion {
	switch {
	case to == String:
		return func(v value) (value, error) { return stringValue(v.text()), nil }
	case to == Boolean && from == String:
		return func(v value) (value, error) { return boolValue(strings.EqualFold(java.Trim(v.s), "true")), nil }
	case to == Boolean || from == Boolean || to == Decimal && from == Instant:
		return nil
	case to == Number:
		return toNumber
	case to == WholeNumber:
		return toWhole
	case to == Decimal:
		return toDecimal
	case from == Date || from == Instant: // NiFi makes null of one where the other is wanted
		return func(value) (value, error) { return null, nil }
	case to == Date:
		return toDate
	}
	return toInstant
}

var slashedDate = java.MustDatePattern("yyyy/MM/dd HH:mm:ss[.SSS]", java.StrictDates)

func toDate(v value) (value, error) {
	if s := java.Trim(v.s); v.typ == String && !isDigits(s) {
		t, err := java.ParseDate(s)
		if err != nil {
			t, err = slashedDate().Parse(s, time.Local)
		}
		if err != nil {
			return null, fmt.Errorf("%s is not a date or a count of milliseconds; read it with toDate('pattern') first", java.Excerpt(s))
		}
		return dateValue(t), nil
	}
	v, err := toWhole(v)
	return value{typ: Date, n: v.n}, err
}

func toInstant(v value) (value, error) {
	if s := java.Trim(v.s); v.typ == String && !isDigits(s) {
		t, err := java.ParseInstant(s)
		return instantValue(t), err
	}
	v, err := toWhole(v)
	return instantValue(time.UnixMilli(v.n)), err
}

func isDigits(s string) bool { return s != "" && skipDigits(s, 0) == len(s) }

func toNumber(v value) (value, error) {
	switch v.typ {
	case String:
		return parseNumber(java.Trim(v.s))
	case Date, Instant:
		return wholeValue(v.time().UnixMilli()), nil
	default:
		return v, nil
	}
}

func toWhole(v value) (value, error) {
	v, err := toNumber(v)
	if v.typ == Decimal {
		v = wholeValue(java.DoubleToLong(v.float()))
	}
	return v, err
}

func toDecimal(v value) (value, error) {
	v, err := toNumber(v)
	if v.typ == WholeNumber {
		v = decimalValue(v.float())
	}
	return v, err
}

// Numbers other than plain digits with an optional point. NiFi takes 1.5e3 and .5e3, and not 1e3 or 1.
var (
	hexWholeSyntax = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[+-]?0[xX][[:xdigit:]]+$`) })
	decimalSyntax  = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^[+-]?(Infinity|NaN|\d*\.\d+[eE][+-]?\d+|` +
			`0[xX]([[:xdigit:]]+\.?[[:xdigit:]]*[pP][+-]?\d+|\.[[:xdigit:]]+([pP][+-]?\d+)?))$`)
	})
)

// parseNumber returns null for text that is not a number, and an error for a whole number that is too large.
func parseNumber(s string) (value, error) {
	start := skipSign(s, 0)
	point := skipDigits(s, start)
	switch {
	case point == len(s) && point > start:
		n, err := java.ParseLong(s)
		return wholeValue(n), err
	case point == len(s):
		return null, nil
	case s[point] == '.' && point+1 < len(s) && skipDigits(s, point+1) == len(s), decimalSyntax().MatchString(s):
		f, err := java.ParseDouble(s)
		return decimalValue(f), err
	case hexWholeSyntax().MatchString(s):
		n, err := strconv.ParseInt(s, 0, 64)
		if err != nil {
			return null, fmt.Errorf("%s does not fit in a 64-bit whole number", java.Excerpt(s))
		}
		return wholeValue(n), nil
	}
	return null, nil
}
