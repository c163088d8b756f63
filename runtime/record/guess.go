package record

import "strings"

// Guess returns what a cell of a text format most likely means. Text is taken
// for a number only if that loses nothing, so 007 and 12E4 are Strings.
func Guess(text string, formats *Formats) Value {
	if v, _ := guessPlain(text); v.kind != Null {
		return v
	}
	return GuessTemporal(text, formats)
}

// IsPlainlyString reports whether a glance shows that [Guess] takes text, which
// is not empty, for a String.
func IsPlainlyString(text string, formats *Formats) bool {
	first, last := text[0], text[len(text)-1]
	return (first > '9' || last > '9') && (last|0x20 != 'e' || len(text) > len("false")) && formats.IsZero()
}

// Confirms reports that text, which was read as some kind in a field of an inferred
// type, would not have made that type any wider. It may be false when in doubt.
func Confirms(text string, kind Kind, formats *Formats) bool {
	// These kinds have a precision, which may have to grow.
	return kind != Decimal && kind != Time && kind != Timestamp && Guess(text, formats).kind == kind
}

// guessPlain returns a number or a Boolean, or else a missing value.
func guessPlain(text string) (Value, numeral) {
	n, ok := scanNumeral(text)
	switch {
	case ok && n.exponent && isScientific(text, n):
		v, _ := NumberValue(text)
		return v, n
	case !ok && strings.HasPrefix(strings.TrimPrefix(text, "-"), "."):
		// Some databases export a half as .5.
		text = strings.Replace(text, ".", "0.", 1)
		if n, ok = scanNumeral(text); ok && !n.exponent {
			v, _ := NumberValue(text)
			return v, n
		}
	case !ok || n.exponent:
		if len(text) == 4 && strings.EqualFold(text, "true") || len(text) == 5 && strings.EqualFold(text, "false") {
			return BoolValue(len(text) == 4), n
		}
	case n.integer():
		if kind := integerKind(text, n); kind != BigInt {
			return textValue(kind, text), n
		}
	case n.whole+n.fraction <= floatDigits && isBinaryFraction(text[len(text)-n.fraction:]):
		return textValue(Float, text), n
	case n.whole+n.fraction <= doubleDigits:
		return textValue(Double, text), n
	default:
		v, _ := NumberValue(text)
		return v, n
	}
	return Value{}, n
}

// isScientific tells a number as spreadsheets save it, such as 1.5E+06 or 1e-05,
// from a code such as 12E4: its exponent has a sign and at least two digits.
func isScientific(text string, n numeral) bool {
	exponent := text[strings.IndexAny(text, "eE")+1:]
	return n.whole == 1 && exponent[0] < '0' && len(exponent) >= len("+06")
}

// isBinaryFraction reports whether the few digits after a point are exact in binary.
func isBinaryFraction(digits string) bool {
	if last := digits[len(digits)-1]; last != '0' && last != '5' {
		return false
	}
	numerator, divisor := uint32(0), uint32(1)
	for i := range len(digits) {
		numerator, divisor = numerator*10+uint32(digits[i]-'0'), divisor*5
	}
	return numerator%divisor == 0
}

// IsZero reports whether there is no pattern at all.
func (f *Formats) IsZero() bool {
	return f == nil || f.Date == nil && f.Time == nil && f.Timestamp == nil
}

// GuessTemporal returns the Timestamp, Date or Time that text is in one of
// formats, or else text as a String.
func GuessTemporal(text string, formats *Formats) Value {
	for _, kind := range [...]Kind{Timestamp, Date, Time} {
		if pattern := formats.For(kind); pattern != nil && pattern.Exists(text, nil) {
			if v, ok := toTemporal(StringValue(text), kind, pattern); ok {
				return v
			}
		}
	}
	return StringValue(text)
}

// Spelt returns the number, boolean or timestamp of type t that v spells, if v is
// a String and nothing is lost by that. So 007 stays text.
func Spelt(v Value, t *Type) (Value, bool) {
	if v.kind != String {
		return v, false
	}
	for _, option := range t.Options() {
		kind := option.Kind
		if (kind == Date || kind == Timestamp) && isMillis(v.text()) {
			converted, _ := toTemporal(v, kind, nil)
			if converted.Attribute() == v.text() {
				return converted, true
			}
		}
		if !kind.IsNumber() && kind != Boolean {
			continue
		}
		guess, _ := guessPlain(v.text())
		if guess.IsNull() || guess.kind.IsNumber() != kind.IsNumber() || kind.IsInteger() && !guess.kind.IsInteger() {
			continue
		}
		if converted, err := Coerce(guess, option, nil); err == nil && converted.Equal(guess) {
			return converted, true
		}
	}
	return v, false
}

// isMillis reports whether text can only be milliseconds since 1970. With more
// or fewer digits it might be a date, such as 20240301.
func isMillis(text string) bool { return len(text) == 13 && countDigits(text, 0) == len(text) }
