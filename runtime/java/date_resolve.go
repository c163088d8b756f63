package java

import (
	"cmp"
	"errors"
	"fmt"
	"math/bits"
	"time"
)

// A ParsedDate is what a text said, before it is placed in a time zone.
type ParsedDate struct {
	// Wall is the calendar and the clock as they were written, held in UTC.
	// Whatever was left out is taken from 1970-01-01 00:00.
	Wall time.Time
	// HasDate and HasTime say whether the text fixed a day and a time of day, as LocalDate.from and
	// LocalTime.from require. An hour from 1 to 12 without AM or PM fixes none, and counts as 0.
	HasDate, HasTime bool

	hasOffset   bool
	offset      int64
	zone        *time.Location
	preferLater bool // of the two times in a repeated hour
}

// In returns the instant, in zone. The text's own offset or zone decides which instant that is, if it has one.
func (d ParsedDate) In(zone *time.Location) time.Time {
	if d.hasOffset {
		return d.Wall.Add(-time.Duration(d.offset) * time.Second).In(zone)
	}
	return atZone(d.Wall, cmp.Or(d.zone, zone), d.preferLater).In(zone)
}

// dateFields are the values read from a text. Resolving replaces them with a date and a time.
type dateFields struct {
	values  [fieldCount]int64
	present fieldSet
	zone    *time.Location
	season  season
}

type fieldSet uint32

const (
	calendarFields fieldSet = 1<<dayPeriod - 1
	clockFields             = (1<<offsetSeconds - 1) &^ calendarFields
)

func (f *dateFields) has(field dateField) bool    { return f.present&(1<<field) != 0 }
func (f *dateFields) hasAll(fields fieldSet) bool { return f.present&fields == fields }
func (f *dateFields) drop(field dateField)        { f.present &^= 1 << field }

// set reports false if the field has another value already.
func (f *dateFields) set(field dateField, n int64) bool {
	agrees := !f.has(field) || f.values[field] == n
	f.values[field], f.present = n, f.present|1<<field
	return agrees
}

func (f *dateFields) get(field dateField, otherwise int) int {
	if f.has(field) {
		return int(f.values[field])
	}
	return otherwise
}

var errContradiction = errors.New("its parts contradict each other")

// resolve follows ResolverStyle.SMART: a day past the month's end becomes its last, 24:00 is the next
// day's midnight, and anything else that is out of range or contradictory is an error.
func (f *dateFields) resolve() (ParsedDate, error) {
	endOfDay := f.get(hourOfDay, 0) == 24 && f.get(minute, 0)|f.get(second, 0)|f.get(nano, 0) == 0
	if endOfDay {
		f.values[hourOfDay] = 0
	}
	for rest := f.present; rest != 0; rest &= rest - 1 {
		field := bits.TrailingZeros32(uint32(rest))
		if r, n := &fieldRanges[field], f.values[field]; n < r.min || n > r.max {
			return ParsedDate{}, fmt.Errorf("the %s must be from %d to %d, not %d", r.name, r.min, r.max, n)
		}
	}
	if !f.mergeYear() || !f.mergeClock() {
		return ParsedDate{}, errContradiction
	}
	y, m, d, hasDate := f.resolveDay()
	if !hasDate && d > DaysIn(y, time.Month(m)) {
		return ParsedDate{}, fmt.Errorf("%s %d has no day %d", time.Month(m), y, d)
	}
	parsed := f.parsed(y, m, d, f.get(hourOfDay, 0), f.get(nano, 0))
	parsed.HasDate = hasDate
	parsed.HasTime = f.has(hourOfDay) && (f.has(minute) || !f.has(second)) && (f.has(second) || !f.has(nano))
	if hasDate && !f.agreesWith(parsed.Wall, calendarFields) || parsed.HasTime && !f.agreesWith(parsed.Wall, 1<<halfDay|1<<hourOfHalfDay) {
		return ParsedDate{}, errContradiction
	}
	if endOfDay && hasDate {
		parsed.Wall = parsed.Wall.Add(24 * time.Hour)
	}
	return parsed, nil
}

func (f *dateFields) parsed(y, m, d, hour, nanos int) ParsedDate {
	return ParsedDate{
		Wall:      time.Date(y, time.Month(m), d, hour, f.get(minute, 0), f.get(second, 0), nanos, time.UTC),
		hasOffset: f.has(offsetSeconds), offset: f.values[offsetSeconds], zone: f.zone, preferLater: f.season == standardTime,
	}
}

func (f *dateFields) mergeYear() bool {
	if !f.has(yearOfEra) {
		return true
	}
	n := f.values[yearOfEra]
	if f.get(era, min(f.get(year, 1), 1)) < 1 {
		n = 1 - n
	}
	f.drop(yearOfEra)
	return f.set(year, n)
}

// mergeClock expresses the time of day in hourOfDay, minute, second and nano.
func (f *dateFields) mergeClock() bool {
	if f.present&clockFields&^(1<<hourOfDay|1<<minute|1<<second|1<<nano) == 0 {
		return true
	}
	ok := true
	set := func(field dateField, n int64) { ok = f.set(field, n) && ok }
	if f.has(clockHourOfDay) {
		set(hourOfDay, f.values[clockHourOfDay]%24)
	}
	if f.has(clockHourOfHalfDay) {
		set(hourOfHalfDay, f.values[clockHourOfHalfDay]%12)
	}
	if f.hasAll(1<<dayPeriod | 1<<hourOfHalfDay) {
		const noon, night = 2, 5
		afternoon := f.values[dayPeriod] >= noon && (f.values[dayPeriod] != night || f.values[hourOfHalfDay] >= 9)
		if set(halfDay, 0); afternoon {
			f.values[halfDay] = 1
		}
	}
	if f.hasAll(1<<halfDay | 1<<hourOfHalfDay) {
		set(hourOfDay, f.values[halfDay]*12+f.values[hourOfHalfDay])
	}
	if f.has(milliOfDay) && !f.has(nanoOfDay) {
		set(nanoOfDay, f.values[milliOfDay]*1e6)
	}
	if n := f.values[nanoOfDay]; f.has(nanoOfDay) {
		set(hourOfDay, n/3600e9)
		set(minute, n/60e9%60)
		set(second, n/1e9%60)
		set(nano, n%1e9)
	}
	return ok
}

// resolveDay picks the first set of fields that fixes a day. The day may lie outside the month that is
// returned with it; agreesWith then finds out whether that was right.
func (f *dateFields) resolveDay() (y, m, d int, complete bool) {
	y, m, d = f.get(year, 1970), f.get(month, 1), f.get(dayOfMonth, 1)
	weekday := f.get(usWeekday, f.get(isoWeekday, 0)%7+1)
	hasWeekday := f.has(usWeekday) || f.has(isoWeekday)
	inWeek := func(y, m, week int) int { return (week-1)*7 + weekday - int(midnight(y, m, 1).Weekday()) }
	switch {
	case f.hasAll(1<<year | 1<<month | 1<<dayOfMonth):
		f.present &^= 1<<year | 1<<month | 1<<dayOfMonth
		return y, m, min(d, DaysIn(y, time.Month(m))), true
	case f.hasAll(1<<year | 1<<dayOfYear):
		return y, 1, f.get(dayOfYear, 1), true
	case f.has(julianDay):
		y, m, d := time.Unix((f.values[julianDay]-julianEpoch)*secondsPerDay, 0).UTC().Date()
		return y, int(m), d, true
	case hasWeekday && f.hasAll(1<<weekYear|1<<weekOfYear):
		y = f.get(weekYear, 0)
		return y, 1, inWeek(y, 1, f.get(weekOfYear, 1)), true
	case hasWeekday && f.hasAll(1<<year|1<<month|1<<weekOfMonth):
		return y, m, inWeek(y, m, f.get(weekOfMonth, 1)), true
	case hasWeekday && f.hasAll(1<<year|1<<month|1<<weekdayInMonth):
		return y, m, (inWeek(y, m, 1)+6)%7 + 1 + 7*(f.get(weekdayInMonth, 1)-1), true
	}
	return y, m, d, false
}

// agreesWith checks some of the fields that were read against the result.
func (f *dateFields) agreesWith(wall time.Time, fields fieldSet) bool {
	if f.present&fields == 0 {
		return true
	}
	c := civilOf(wall)
	for rest := f.present & fields; rest != 0; rest &= rest - 1 {
		if field := dateField(bits.TrailingZeros32(uint32(rest))); c.get(field) != f.values[field] {
			return false
		}
	}
	return true
}

// rollOver resolves as a lenient java.util.Calendar does, carrying what is out of range into the next field.
func (f *dateFields) rollOver() ParsedDate {
	if f.has(weekYear) && !f.has(yearOfEra) { // the day and month count for nothing beside a week-based year
		f.present &^= 1<<month | 1<<dayOfMonth
		f.set(weekOfYear, int64(f.get(weekOfYear, 1)))
		f.set(usWeekday, int64(f.get(isoWeekday, 7)%7+1))
	}
	f.mergeYear()
	y, m, d := f.get(year, 1970), f.get(month, 1), f.get(dayOfMonth, f.get(dayOfYear, 1))
	if !f.has(dayOfMonth) && !f.has(dayOfYear) {
		y, m, d, _ = f.resolveDay()
	}
	hour := f.get(clockHourOfHalfDay, f.get(hourOfHalfDay, 0))
	if hour == 12 && f.has(clockHourOfHalfDay) {
		hour = 0
	}
	hour = f.get(hourOfDay, f.get(clockHourOfDay, hour+12*f.get(halfDay, 0)))
	if hour == 24 && f.has(clockHourOfDay) {
		hour = 0
	}
	parsed := f.parsed(y, m, d, hour, f.get(milli, 0)*1e6)
	parsed.HasDate, parsed.HasTime, parsed.preferLater = true, true, true
	if f.season != anySeason { // so EST is five hours behind in July too
		parsed.hasOffset, parsed.offset = true, int64(seasonOffset(f.zone, y, f.season))
	}
	return parsed
}

// exists is the check of NiFi's isValidDate, which looks at the time of day only if it has a zone.
func (f *dateFields) exists(zone *time.Location) bool {
	if !f.hasAll(1<<month | 1<<dayOfMonth) {
		return true
	}
	const leapYear = 2000
	y, m, d := f.get(year, f.get(yearOfEra, leapYear)), f.get(month, 0), f.get(dayOfMonth, 0)
	if f.get(yearOfEra, 1) < 1 || m < 1 || m > 12 || d < 1 || d > DaysIn(y, time.Month(m)) {
		return false
	}
	if zone == nil || f.present&(1<<hourOfDay|1<<hourOfHalfDay|1<<clockHourOfHalfDay) == 0 {
		return true
	}
	hour := f.get(hourOfDay, 12*f.get(halfDay, 0)+f.get(hourOfHalfDay, f.get(clockHourOfHalfDay, 0)%12))
	h, minutes, seconds := AtZone(f.parsed(y, m, d, hour, 0).Wall, zone).Clock()
	return h == hour && minutes == f.get(minute, 0) && seconds == f.get(second, 0)
}
