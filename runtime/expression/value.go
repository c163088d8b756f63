package expression

import (
	"math"
	"strconv"
	"time"

	"millrace.dev/millrace/runtime/java"
)

// Type is the type of an expression, known when it is compiled.
type Type uint8

// The types. A Number is a WholeNumber or a Decimal, whichever it turns out to be when evaluated.
// A Date counts milliseconds and prints in the local time zone; an Instant counts nanoseconds and prints in UTC.
const (
	untyped Type = iota // of null; in a function's signature, any type
	String
	Boolean
	WholeNumber
	Decimal
	Number
	Date
	Instant
)

// String names the type for a message.
func (t Type) String() string {
	return [...]string{"anything", "text", "a boolean", "a whole number", "a decimal", "a number", "a date", "an instant"}[t]
}

// A value is small enough to pass in registers, so that evaluating allocates only for new text.
// The zero value is null.
type value struct {
	typ   Type  // never Number
	nanos int32 // of an Instant
	n     int64 // a WholeNumber, a Boolean, a Decimal's bits, a Date's milliseconds or an Instant's seconds
	s     string
}

var (
	null       = value{}
	emptyText  = value{typ: String}
	falseValue = value{typ: Boolean}
)

func stringValue(s string) value   { return value{typ: String, s: s} }
func wholeValue(n int64) value     { return value{typ: WholeNumber, n: n} }
func decimalValue(f float64) value { return value{typ: Decimal, n: int64(math.Float64bits(f))} }
func dateValue(t time.Time) value  { return value{typ: Date, n: t.UnixMilli()} }

func instantValue(t time.Time) value {
	return value{typ: Instant, n: t.Unix(), nanos: int32(t.Nanosecond())}
}

func boolValue(b bool) value {
	if b {
		return value{typ: Boolean, n: 1}
	}
	return falseValue
}

func (v value) isNull() bool { return v.typ == untyped }
func (v value) isTrue() bool { return v.typ == Boolean && v.n == 1 }

// float returns a WholeNumber or a Decimal.
func (v value) float() float64 {
	if v.typ == Decimal {
		return math.Float64frombits(uint64(v.n))
	}
	return float64(v.n)
}

// time returns a Date or an Instant, in the local time zone.
func (v value) time() time.Time {
	if v.typ == Date {
		return time.UnixMilli(v.n)
	}
	return time.Unix(v.n, int64(v.nanos))
}

// textOrNull is text for the places where NiFi prints the word null.
func (v value) textOrNull() string {
	if v.isNull() {
		return "null"
	}
	return v.text()
}

// text returns the value as Java prints it, and "" for null.
func (v value) text() string {
	switch v.typ {
	case Boolean:
		return strconv.FormatBool(v.isTrue())
	case WholeNumber:
		return strconv.FormatInt(v.n, 10)
	case Decimal:
		return java.FormatDouble(v.float())
	case Date:
		return java.FormatDate(v.time())
	case Instant:
		return java.FormatInstant(v.time())
	default:
		return v.s
	}
}
