package record

import (
	"math/big"
	"strconv"
	"strings"
	"time"
	"unsafe"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/java"
)

// Text returns what Java's toString gives for the value in NiFi, and "" for a
// null. It does not allocate for text.
func (v Value) Text() string {
	if v.kind == String {
		return unsafe.String((*byte)(v.data), v.n)
	}
	return v.otherText()
}

func (v Value) otherText() string {
	if v.kind >= UUID && v.kind <= Bytes || v.data != nil && (v.kind.IsInteger() || v.kind == Decimal) {
		return v.text()
	}
	var buffer [32]byte
	return string(v.AppendText(buffer[:0]))
}

// Verbatim returns [Value.Text] at no cost, for a String or an integer that is kept as digits.
func (v Value) Verbatim() (text string, ok bool) {
	if v.data == nil || v.kind != String && !v.kind.IsInteger() {
		return "", false
	}
	return v.text(), true
}

// Attribute is [Value.Text] as NiFi gives it to an attribute or an expression,
// where a temporal value is whole milliseconds since 1970.
func (v Value) Attribute() string {
	if v.kind.IsTemporal() {
		return strconv.FormatInt(v.Int64(), 10)
	}
	return v.Text()
}

// String is [Value.Text], but gives "null" for a null.
func (v Value) String() string {
	if v.IsNull() {
		return "null"
	}
	return v.Text()
}

// AppendText appends [Value.Text] to dst.
func (v Value) AppendText(dst []byte) []byte {
	switch {
	case v.kind.IsInteger() && v.data != nil:
		return append(dst, v.text()...)
	case v.kind == Null:
		return dst
	case v.kind == Boolean:
		return strconv.AppendBool(dst, v.Bool())
	case v.kind.IsNumber():
		return v.appendNumber(dst)
	case v.kind == Date:
		return v.Time().AppendFormat(dst, time.DateOnly)
	case v.kind == Time:
		return v.Time().AppendFormat(dst, time.TimeOnly+".999999999")
	case v.kind == Timestamp && v.nanos == 0:
		return v.Time().AppendFormat(dst, time.DateTime+".0")
	case v.kind == Timestamp:
		return v.Time().AppendFormat(dst, time.DateTime+".999999999")
	case v.kind.IsContainer():
		return append(dst, v.containerText()...)
	default:
		return append(dst, v.text()...)
	}
}

func (v Value) containerText() string {
	var parts []string
	switch v.kind {
	case Array:
		for _, element := range v.Elements() {
			parts = append(parts, element.String())
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case Map:
		for _, entry := range v.Entries() {
			parts = append(parts, entry.Key+"="+entry.Value.String())
		}
		return "{" + strings.Join(parts, ", ") + "}"
	default:
		r := v.Record()
		for i, value := range r.values {
			if !value.IsMissing() {
				parts = append(parts, r.schema.Fields[i].Name+"="+value.String())
			}
		}
		return "MapRecord[{" + strings.Join(parts, ", ") + "}]"
	}
}

// Formats are the patterns in which a reader or a writer has temporal values.
// Where there is none, a value is milliseconds since 1970. A nil *Formats has none.
type Formats struct{ Date, Time, Timestamp *java.DatePattern }

// FormatProperties returns the three properties that [NewFormats] reads.
func FormatProperties() []component.Property {
	property := func(name, what, example string) component.Property {
		return component.Property{
			Name: name, Validate: component.Parses("a date pattern", compilePattern),
			Description: "The Java pattern of " + what + ", such as " + example + ". With none, they are milliseconds since 1970.",
		}
	}
	return []component.Property{
		property("Date Format", "dates", "yyyy-MM-dd"),
		property("Time Format", "times of day", "HH:mm:ss"),
		property("Timestamp Format", "timestamps", "yyyy-MM-dd HH:mm:ss"),
	}
}

// NewFormats reads the [FormatProperties].
func NewFormats(c *component.Config) *Formats {
	return &Formats{
		Date:      component.Parsed(c, "Date Format", compilePattern),
		Time:      component.Parsed(c, "Time Format", compilePattern),
		Timestamp: component.Parsed(c, "Timestamp Format", compilePattern),
	}
}

func compilePattern(text string) (pattern *java.DatePattern, err error) {
	if text != "" {
		pattern, err = java.CompileDatePattern(text, java.StrictDates)
	}
	return pattern, err
}

// For returns the pattern of a kind, or nil.
func (f *Formats) For(kind Kind) *java.DatePattern {
	switch {
	case f == nil || !kind.IsTemporal():
		return nil
	case kind == Date:
		return f.Date
	case kind == Time:
		return f.Time
	default:
		return f.Timestamp
	}
}

// AppendAs is [Formats.Append] for a field of type t, which may be nil. A schema
// that declares milliseconds gets a whole number of them.
func (f *Formats) AppendAs(dst []byte, v Value, t *Type) []byte {
	if t != nil && t.Unit == time.Millisecond && v.kind == t.Kind && f.For(v.kind) == nil {
		return strconv.AppendInt(dst, v.Time().UnixMilli(), 10)
	}
	return f.Append(dst, v)
}

// Append appends v as a text format writes it: a temporal value by its pattern
// or as milliseconds, with any finer part as a fraction, and any other as
// [Value.Text]. A timestamp so near 1970 that the fraction would make a reader
// take it for seconds is written in ISO 8601, and ends in Z.
func (f *Formats) Append(dst []byte, v Value) []byte {
	if !v.kind.IsTemporal() {
		return v.AppendText(dst)
	}
	t := v.Time()
	if pattern := f.For(v.kind); pattern != nil {
		return pattern.Append(dst, t)
	}
	if t.Nanosecond()%1e6 == 0 {
		return strconv.AppendInt(dst, t.UnixMilli(), 10)
	}
	// Before 1970, UnixMilli rounds away from the whole part that would be written.
	if milli := t.UnixMilli(); v.kind == Timestamp && (inSeconds(milli) || inSeconds(milli+1)) {
		return t.UTC().AppendFormat(dst, time.RFC3339Nano)
	}
	nanos := new(big.Int).Mul(big.NewInt(t.Unix()), big.NewInt(1e9))
	return append(dst, strings.TrimRight(DecimalValue(nanos.Add(nanos, big.NewInt(int64(t.Nanosecond()))), 6).text(), "0")...)
}
