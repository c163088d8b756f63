package record

import (
	"math"
	"slices"
	"strings"
	"time"
	"unsafe"

	"millrace.dev/millrace/runtime/java"
)

// A Value is the content of a field. The zero Value is missing: a null that the
// input did not even mention. Compare values with [Value.Equal], not ==.
type Value struct {
	// The compiler keeps a struct in registers only up to four fields, so add none.

	// data points to text, elements, entries or a record, and n is their length.
	// With no data, n is the number itself, a float's bits, a time, or 1
	// for a null that the input wrote out.
	data  unsafe.Pointer
	n     int64
	nanos int32
	kind  Kind
}

// An Entry is one key of a Map. A map keeps its keys in order.
type Entry struct {
	Key   string
	Value Value
}

const secondsPerDay = 24 * 60 * 60

// NullValue returns a null that is not missing.
func NullValue() Value { return Value{n: 1} }

// BoolValue returns a Boolean.
func BoolValue(b bool) Value {
	if b {
		return Value{kind: Boolean, n: 1}
	}
	return Value{kind: Boolean}
}

// IntValue returns an Int.
func IntValue(n int32) Value { return Value{kind: Int, n: int64(n)} }

// LongValue returns a Long.
func LongValue(n int64) Value { return Value{kind: Long, n: n} }

// IntegerValue returns a Byte, Short, Int or Long, which n must fit.
func IntegerValue(kind Kind, n int64) Value { return Value{kind: kind, n: n} }

// FloatValue returns a Float.
func FloatValue(f float32) Value { return Value{kind: Float, n: int64(math.Float64bits(float64(f)))} }

// DoubleValue returns a Double.
func DoubleValue(f float64) Value { return Value{kind: Double, n: int64(math.Float64bits(f))} }

// StringValue returns a String.
func StringValue(s string) Value { return textValue(String, s) }

// BytesValue returns Bytes. The caller gives data up: it must never change again.
func BytesValue(data []byte) Value { return textValue(Bytes, View(data)) }

func textValue(kind Kind, s string) Value {
	return Value{kind: kind, data: unsafe.Pointer(unsafe.StringData(s)), n: int64(len(s))}
}

// View returns data as a string without copying it. It must never change again.
func View(data []byte) string { return unsafe.String(unsafe.SliceData(data), len(data)) }

// DateValue returns the Date that t's calendar shows, in t's own location.
func DateValue(t time.Time) Value {
	year, month, day := t.Date()
	return DaysValue(time.Date(year, month, day, 0, 0, 0, 0, time.UTC).Unix() / secondsPerDay)
}

// DaysValue returns the Date that is so many days after 1970-01-01.
func DaysValue(days int64) Value { return Value{kind: Date, n: days} }

// TimeValue returns the Time that t's clock shows, in t's own location.
func TimeValue(t time.Time) Value {
	hour, minute, second := t.Clock()
	return ClockValue(time.Duration(hour*3600+minute*60+second)*time.Second + time.Duration(t.Nanosecond()))
}

// ClockValue returns the Time that is so long after midnight.
func ClockValue(d time.Duration) Value { return Value{kind: Time, n: int64(d)} }

// TimestampValue returns a Timestamp, which is an instant.
func TimestampValue(t time.Time) Value {
	return Value{kind: Timestamp, n: t.Unix(), nanos: int32(t.Nanosecond())}
}

// ArrayValue returns an Array that shares elements.
func ArrayValue(elements []Value) Value {
	return Value{kind: Array, data: unsafe.Pointer(unsafe.SliceData(elements)), n: int64(len(elements))}
}

// MapValue returns a Map that shares entries.
func MapValue(entries []Entry) Value {
	return Value{kind: Map, data: unsafe.Pointer(unsafe.SliceData(entries)), n: int64(len(entries))}
}

// NestedValue returns a Nested value that shares r.
func NestedValue(r *Record) Value { return Value{kind: Nested, data: unsafe.Pointer(r)} }

// Kind returns the sort of value, which is Null for a missing one.
func (v Value) Kind() Kind { return v.kind }

// IsNull reports whether v is null or missing.
func (v Value) IsNull() bool { return v.kind == Null }

// IsMissing reports whether v is the zero Value.
func (v Value) IsMissing() bool { return v.kind == Null && v.n == 0 }

// Bool reports whether v is the Boolean true.
func (v Value) Bool() bool { return v.kind == Boolean && v.n != 0 }

// text returns the characters of text, of Bytes, or of a number kept as digits.
func (v Value) text() string { return unsafe.String((*byte)(v.data), v.n) }

// Bytes returns the content of Bytes, or else [Value.Text]. It is read-only.
func (v Value) Bytes() []byte {
	s := v.Text()
	return unsafe.Slice(unsafe.StringData(s), len(s))
}

// Days returns the days from 1970-01-01 to a Date.
func (v Value) Days() int64 { return v.n }

// Clock returns how long after midnight a Time is.
func (v Value) Clock() time.Duration { return time.Duration(v.n) }

// Time returns a temporal value in the local zone: a Date at its midnight, and
// a Time on 1970-01-01.
func (v Value) Time() time.Time {
	switch v.kind {
	case Date:
		return java.AtZone(time.Unix(v.n*secondsPerDay, 0).UTC(), time.Local)
	case Time:
		return java.AtZone(time.Unix(0, v.n).UTC(), time.Local)
	default:
		return time.Unix(v.n, int64(v.nanos))
	}
}

// Elements returns those of an Array, or nil. They are read-only: to change an
// array, set its field to a new one.
func (v Value) Elements() []Value {
	if v.kind != Array {
		return nil
	}
	return unsafe.Slice((*Value)(v.data), v.n)
}

// Entries returns those of a Map, or nil. They are read-only.
func (v Value) Entries() []Entry {
	if v.kind != Map {
		return nil
	}
	return unsafe.Slice((*Entry)(v.data), v.n)
}

// Record returns the record of a Nested value, or nil.
func (v Value) Record() *Record {
	if v.kind != Nested {
		return nil
	}
	return (*Record)(v.data)
}

// Member returns the value under a name in a Nested record or a Map. It is
// missing if there is none.
func (v Value) Member(name string) Value {
	if r := v.Record(); r != nil {
		return r.Get(name)
	}
	for _, entry := range v.Entries() {
		if entry.Key == name {
			return entry.Value
		}
	}
	return Value{}
}

// Clone returns a deep copy that shares nothing with a reader or its input.
func (v Value) Clone() Value {
	switch {
	case v.kind == Array:
		elements := slices.Clone(v.Elements())
		for i := range elements {
			elements[i] = elements[i].Clone()
		}
		return ArrayValue(elements)
	case v.kind == Map:
		entries := slices.Clone(v.Entries())
		for i, entry := range entries {
			entries[i] = Entry{strings.Clone(entry.Key), entry.Value.Clone()}
		}
		return MapValue(entries)
	case v.kind == Nested:
		return NestedValue(v.Record().Clone())
	case v.data != nil:
		return textValue(v.kind, strings.Clone(v.text()))
	default:
		return v
	}
}

// Equal reports whether two values are the same. Numbers of any kinds are equal
// if their magnitudes are, and null equals missing.
func (v Value) Equal(other Value) bool {
	switch {
	case v.kind.IsNumber() && other.kind.IsNumber():
		return CompareNumbers(v, other) == 0
	case v.kind.IsText() && other.kind.IsText():
		return v.text() == other.text()
	case v.kind != other.kind || v.kind == Null:
		return v.kind == other.kind
	case v.kind == Bytes:
		return v.text() == other.text()
	case v.kind == Array:
		return slices.EqualFunc(v.Elements(), other.Elements(), Value.Equal)
	case v.kind == Map:
		return v.n == other.n && !slices.ContainsFunc(v.Entries(), func(e Entry) bool { return !e.Value.Equal(other.Member(e.Key)) })
	case v.kind == Nested:
		return v.Record().within(other.Record()) && other.Record().within(v.Record())
	default:
		return v.n == other.n && v.nanos == other.nanos
	}
}
