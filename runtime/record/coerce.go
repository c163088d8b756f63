package record

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"

	"millrace.dev/millrace/runtime/java"
)

// Coerce converts v to type t by NiFi's rules. A null stays as it is. Scalars
// that convert cost no allocation, but for those that become text.
func Coerce(v Value, t *Type, formats *Formats) (Value, error) {
	if v.kind == t.Kind && v.kind < Array && v.kind != Enum || v.kind == Null {
		return v, nil
	}
	return coerce(v, t, formats)
}

func coerce(v Value, t *Type, formats *Formats) (Value, error) {
	switch {
	case t.Kind == Choice:
		if option := Choose(v, t, formats); option != nil {
			return Coerce(v, option, formats)
		}
	case t.Kind.IsContainer():
		return coerceContainer(v, t, formats)
	default:
		if result, ok := coerceScalar(v, t, formats); ok {
			return result, nil
		}
	}
	return Value{}, mismatch(v, t, formats)
}

func mismatch(v Value, t *Type, formats *Formats) error {
	if pattern := formats.For(t.Kind); pattern != nil {
		return fmt.Errorf("%s is not a %s in the format %s", java.Excerpt(v.Text()), t, pattern)
	}
	return fmt.Errorf("%s is not of type %s", java.Excerpt(v.Text()), t)
}

// FieldError says which field an error concerns.
func FieldError(name string, err error) error { return fmt.Errorf("field %q: %w", name, err) }

func coerceScalar(v Value, t *Type, formats *Formats) (Value, bool) {
	switch kind := t.Kind; {
	case kind.IsNumber():
		return toNumber(v, kind)
	case kind.IsTemporal():
		return toTemporal(v, kind, formats.For(kind))
	case kind == Boolean:
		text := java.Trim(v.Text())
		truth := strings.EqualFold(text, "true")
		return BoolValue(truth), truth || strings.EqualFold(text, "false")
	case kind == String && v.kind.IsTemporal():
		return StringValue(View(formats.Append(nil, v))), true
	case kind == String:
		return StringValue(v.Text()), true
	case kind == Char:
		_, size := utf8.DecodeRuneInString(v.Text())
		return textValue(Char, v.Text()[:size]), v.kind.IsText() && size > 0
	case kind == Enum:
		return textValue(Enum, v.Text()), slices.Contains(t.Symbols, v.Text())
	case kind == UUID:
		id, err := uuid.Parse(v.Text())
		if v.kind == Bytes {
			id, err = uuid.FromBytes(v.Bytes())
		}
		return textValue(UUID, id.String()), err == nil
	case v.kind == Array:
		data := make([]byte, v.n)
		for i, element := range v.Elements() {
			n := element.Int64()
			if data[i] = byte(n); !element.kind.IsInteger() || n < math.MinInt8 || n > math.MaxUint8 {
				return v, false
			}
		}
		return BytesValue(data), true
	default:
		return textValue(Bytes, v.Text()), v.kind.IsText() || v.kind == Bytes
	}
}

func toNumber(v Value, kind Kind) (Value, bool) {
	switch {
	case v.kind.IsText():
		return parseNumber(v.text(), kind)
	case v.kind.IsTemporal():
		return LongValue(v.Int64()), kind == Long
	case !v.kind.IsNumber():
		return v, false
	case kind.IsInteger() && v.kind.IsInteger() && v.kind <= kind && (kind != BigInt || v.data != nil):
		v.kind = kind
		return v, true
	case kind.IsInteger() && !v.kind.IsInteger():
		whole, _, _ := strings.Cut(DecimalValue(v.Decimal()).text(), ".")
		result, ok := parseNumber(whole, kind)
		return result, ok && v.IsFinite()
	case v.data != nil || kind == BigInt || kind == Decimal || v.kind == Float:
		// A Float widens by its digits, so that 0.1 does not become 0.10000000149.
		return parseNumber(v.Text(), kind)
	case kind == Float:
		return FloatValue(float32(v.Float64())), !v.IsFinite() || math.Abs(v.Float64()) <= math.MaxFloat32
	case kind == Double:
		return DoubleValue(v.Float64()), true
	default:
		return IntegerValue(kind, v.n), fitsInteger(v.n, kind)
	}
}

func fitsInteger(n int64, kind Kind) bool {
	shift := 64 - 8<<(kind-Byte)
	return n<<shift>>shift == n
}

// NumberAs keeps text as a kind of number without parsing it. It reports false
// unless text is in JSON's syntax and the kind is sure to hold its digits.
func NumberAs(text string, kind Kind) (Value, bool) {
	n, ok := scanNumeral(text)
	switch digits := n.whole + n.fraction; kind {
	case Decimal:
	case Double:
		ok = ok && !n.exponent && digits <= doubleDigits
	case Float:
		ok = ok && !n.exponent && digits <= floatDigits
	default:
		ok = ok && n.integer() && (kind == Int && digits <= intDigits || kind == Long && digits <= longDigits || kind == BigInt)
	}
	return textValue(kind, text), ok
}

func parseNumber(text string, kind Kind) (Value, bool) {
	if v, ok := NumberAs(text, kind); ok {
		return v, true
	}
	switch text = java.Trim(text); kind {
	case Float:
		f, err := java.ParseFloat(text)
		return FloatValue(f), err == nil && (!math.IsInf(float64(f), 0) || strings.HasSuffix(text, "Infinity"))
	case Double:
		f, err := java.ParseDouble(text)
		return DoubleValue(f), err == nil && (!math.IsInf(f, 0) || strings.HasSuffix(text, "Infinity"))
	case Decimal, BigInt:
		text = tidyNumeral(text)
		n, ok := scanNumeral(text)
		return textValue(kind, text), ok && (kind == Decimal || n.integer())
	default:
		n, err := java.ParseLong(text)
		return IntegerValue(kind, n), err == nil && fitsInteger(n, kind)
	}
}

// tidyNumeral respells what Java takes for a number, such as +007. or .5, as JSON would.
func tidyNumeral(text string) string {
	rest, negative := strings.CutPrefix(text, "-")
	if !negative {
		rest = strings.TrimPrefix(rest, "+")
	}
	if countDigits(strings.TrimPrefix(rest, "."), 0) == 0 {
		return text
	}
	if rest = strings.TrimSuffix(strings.TrimLeft(rest, "0"), "."); countDigits(rest, 0) == 0 {
		rest = "0" + rest
	}
	if negative {
		return "-" + rest
	}
	return rest
}

func toTemporal(v Value, kind Kind, pattern *java.DatePattern) (Value, bool) {
	var t time.Time
	switch {
	case v.kind.IsTemporal():
		t = v.Time()
	case v.kind.IsNumber():
		t = sinceEpoch(v, kind)
	case !v.kind.IsText():
		return v, false
	case java.Trim(v.text()) == "":
		return NullValue(), true
	case pattern != nil:
		parsed, err := pattern.ParseFields(java.Trim(v.text()))
		if err != nil && kind == Timestamp && isMillis(v.text()) {
			return toTemporal(v, kind, nil)
		}
		// Java moves 30 February to the end of the month.
		if err != nil || parsed.Wall.Day() >= 28 && !pattern.Exists(java.Trim(v.text()), nil) {
			return v, false
		}
		if t = parsed.Wall; kind == Timestamp {
			t = parsed.In(time.Local)
		}
	default:
		var ok bool
		if t, ok = parseUnformatted(java.Trim(v.text()), kind); !ok {
			return v, false
		}
	}
	switch kind {
	case Date:
		return DateValue(t), true
	case Time:
		return TimeValue(t), true
	default:
		return TimestampValue(t), true
	}
}

// lastMilli is the end of the year 9999.
const lastMilli = 253_402_300_799_999

// inSeconds reports whether a timestamp with this whole part and a fraction counts seconds.
func inSeconds(whole int64) bool { return max(whole, -whole) <= lastMilli/1000 }

// sinceEpoch reads a number as NiFi does: a timestamp with a fraction is in
// seconds, and all else is in milliseconds. What would then be past the year
// 9999 is in the next smaller unit.
func sinceEpoch(v Value, kind Kind) time.Time {
	switch n := v.Int64(); {
	case kind == Timestamp && !v.kind.IsInteger() && inSeconds(n):
		nanos, _ := v.Unscaled(9)
		return time.Unix(n, nanos.Int64()-n*int64(time.Second))
	case !v.kind.IsInteger():
		nanos, _ := v.Unscaled(6)
		return time.UnixMilli(n).Add(time.Duration(nanos.Int64() - n*int64(time.Millisecond)))
	case kind == Timestamp && n > lastMilli:
		return time.UnixMicro(n)
	default:
		return time.UnixMilli(n)
	}
}

// parseUnformatted reads a temporal value for which no pattern is set: a number,
// or ISO 8601, which cannot be mistaken for anything else.
func parseUnformatted(text string, kind Kind) (time.Time, bool) {
	if number, ok := NumberValue(text); ok {
		return sinceEpoch(number, kind), true
	}
	layouts := [...][]string{
		Date: {time.DateOnly}, Time: {time.TimeOnly},
		Timestamp: {time.RFC3339, time.DateTime, "2006-01-02T15:04:05", "2006-01-02 15:04:05Z07:00"},
	}
	for _, layout := range layouts[kind] {
		if t, err := time.Parse(layout, text); err == nil {
			if kind == Timestamp && !strings.HasSuffix(layout, "Z07:00") {
				t = java.AtZone(t, time.Local)
			}
			return t, true
		}
	}
	return time.Time{}, false
}

func coerceContainer(v Value, t *Type, formats *Formats) (_ Value, err error) {
	switch {
	case t.Kind == Array && v.kind == Bytes:
		elements := make([]Value, v.n)
		for i, b := range v.Bytes() {
			elements[i] = IntegerValue(Byte, int64(int8(b)))
		}
		return coerceContainer(ArrayValue(elements), t, formats)
	case t.Kind == Array && v.kind == Array:
		elements := slices.Clone(v.Elements())
		for i := range elements {
			if elements[i], err = Coerce(elements[i], t.Element, formats); err != nil {
				return v, fmt.Errorf("element %d: %w", i, err)
			}
		}
		return ArrayValue(elements), nil
	case t.Kind == Array || v.kind != Map && v.kind != Nested:
		return v, mismatch(v, t, formats)
	case t.Kind == Map:
		entries := v.Members()
		for i := range entries {
			if entries[i].Value, err = Coerce(entries[i].Value, t.Element, formats); err != nil {
				return v, FieldError(entries[i].Key, err)
			}
		}
		return MapValue(entries), nil
	case v.kind == Nested:
		// As in NiFi a record keeps its own schema, and writers project it.
		return v, nil
	default:
		r := New(t.Schema)
		for _, entry := range v.Entries() {
			if i := t.Schema.Index(entry.Key); i >= 0 {
				if r.values[i], err = Coerce(entry.Value, t.Schema.Fields[i].Type, formats); err != nil {
					return v, FieldError(entry.Key, err)
				}
			}
		}
		return NestedValue(r), nil
	}
}

// Members returns a new list of the entries of a Map, or of the fields of a
// Nested record that are not missing.
func (v Value) Members() []Entry {
	entries := slices.Clone(v.Entries())
	if r := v.Record(); r != nil {
		for i := range r.values {
			if value := r.At(i); !value.IsMissing() {
				entries = append(entries, Entry{r.schema.Fields[i].Name, value})
			}
		}
	}
	return entries
}
