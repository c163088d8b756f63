package xlsx

import (
	"math"
	"strconv"
	"strings"
	"time"

	"millrace.dev/millrace/runtime/java"
	"millrace.dev/millrace/runtime/record"
)

// Kind is the type of a cell's value.
type Kind uint8

// The kinds. An error such as #N/A is Text, and a date is a Number with a format that shows one.
const (
	Blank Kind = iota
	Text
	Number
	Boolean
)

// A Cell is one value. A Boolean's Number is 0 or 1.
type Cell struct {
	Kind   Kind
	Text   string
	Number float64
	// Format is nil for a cell that has none.
	Format *Format
}

// isTime reports whether the cell shows a day, a time of day or both.
func (c Cell) isTime() bool {
	const year10000 = 2958466
	return c.Kind == Number && c.Format != nil && c.Format.calendar && c.Number >= 0 && c.Number < year10000
}

// time returns the calendar and the clock of such a cell, to the millisecond, in zone.
func (c Cell) time(zone *time.Location) time.Time {
	days := c.Number
	if days < 60 {
		days++ // Excel counts 29 February 1900, which never was
	}
	const unixDay, dayMillis = 25569, 86_400_000
	return java.AtZone(time.UnixMilli(int64(math.Round(days*dayMillis))-unixDay*dayMillis).UTC(), zone)
}

// Value returns what the cell means. A code that is shown with leading zeros,
// and a count of hours, are the text that is shown.
func (c Cell) Value() record.Value {
	whole := c.Number == math.Trunc(c.Number) && math.Abs(c.Number) <= 1<<53
	switch {
	case c.Kind == Blank:
		return record.NullValue()
	case c.Kind == Boolean:
		return record.BoolValue(c.Number != 0)
	case c.Kind == Text || c.Format != nil && (c.Format.padded && whole || c.Format.elapsed):
		return record.StringValue(c.Shown())
	case c.isTime() && c.Number < 1 && !c.Format.day:
		return record.TimeValue(c.time(time.UTC))
	case c.isTime() && whole && !c.Format.clock:
		return record.DateValue(c.time(time.UTC))
	case c.isTime():
		return record.TimestampValue(c.time(time.Local))
	case whole:
		return record.LongValue(int64(c.Number))
	default:
		return record.DoubleValue(c.Number)
	}
}

// Raw returns the value without its format.
func (c Cell) Raw() string {
	if c.Kind == Number || c.Kind == Boolean {
		return strconv.FormatFloat(c.Number, 'f', -1, 64)
	}
	return c.Text
}

// Shown returns the value as Excel shows it, in the locale en_US.
func (c Cell) Shown() string {
	switch {
	case c.Kind == Boolean:
		return strings.ToUpper(strconv.FormatBool(c.Number != 0))
	case c.Kind == Number && c.Format != nil:
		return c.Format.show(c)
	}
	return c.Raw()
}
