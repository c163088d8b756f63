package java

import "time"

// A dateField is one of the quantities that a pattern can print or read.
type dateField uint8

const (
	era dateField = iota
	year
	yearOfEra
	weekYear
	quarter
	month
	weekOfYear
	weekOfMonth
	weekdayInMonth
	dayOfYear
	dayOfMonth
	isoWeekday // Monday is 1
	usWeekday  // Sunday is 1
	julianDay  // the modified one

	dayPeriod // the first of the fields of the time of day
	halfDay
	hourOfDay
	clockHourOfDay
	hourOfHalfDay
	clockHourOfHalfDay
	minute
	second
	milli
	nano
	milliOfDay
	nanoOfDay

	offsetSeconds
	fieldCount
)

const (
	maxYear       = 999_999_999
	secondsPerDay = 24 * 3600
	julianEpoch   = 40587 // 1970-01-01
)

var fieldRanges = [fieldCount]struct {
	name     string
	min, max int64
}{
	era: {"era", 0, 1}, year: {"year", -maxYear, maxYear}, yearOfEra: {"year", 1, maxYear},
	weekYear: {"week-based year", -maxYear, maxYear}, quarter: {"quarter", 1, 4}, month: {"month", 1, 12},
	weekOfYear: {"week", 1, 53}, weekOfMonth: {"week of the month", 0, 6}, weekdayInMonth: {"week of the month", 1, 5},
	dayOfYear: {"day of the year", 1, 366}, dayOfMonth: {"day of the month", 1, 31},
	isoWeekday: {"day of the week", 1, 7}, usWeekday: {"day of the week", 1, 7},
	julianDay: {"Julian day", -365 * maxYear, 365 * maxYear}, dayPeriod: {"part of the day", 0, 5},
	halfDay: {"half of the day", 0, 1}, hourOfDay: {"hour", 0, 23}, clockHourOfDay: {"hour", 0, 24},
	hourOfHalfDay: {"hour", 0, 11}, clockHourOfHalfDay: {"hour", 0, 12}, minute: {"minute", 0, 59}, second: {"second", 0, 59},
	milli: {"millisecond", 0, 999}, nano: {"nanosecond", 0, 1e9 - 1}, milliOfDay: {"millisecond of the day", 0, secondsPerDay*1e3 - 1},
	nanoOfDay: {"nanosecond of the day", 0, secondsPerDay*1e9 - 1}, offsetSeconds: {"offset in seconds", -maxOffset, maxOffset},
}

// The widths of a name.
const (
	shortName = iota
	fullName
	narrowName
)

// fieldNames gives the names of a field's values, from its least value on, in each width.
var fieldNames = [fieldCount][3][]string{
	era:     {{"BC", "AD"}, {"Before Christ", "Anno Domini"}, {"B", "A"}},
	quarter: {{"Q1", "Q2", "Q3", "Q4"}, {"1st quarter", "2nd quarter", "3rd quarter", "4th quarter"}, {"1", "2", "3", "4"}},
	month: {
		{"Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"},
		{"January", "February", "March", "April", "May", "June", "July", "August", "September", "October", "November", "December"},
		{"J", "F", "M", "A", "M", "J", "J", "A", "S", "O", "N", "D"},
	},
	isoWeekday: {
		{"Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"},
		{"Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"},
		{"M", "T", "W", "T", "F", "S", "S"},
	},
	halfDay: {{"AM", "PM"}, {"AM", "PM"}, {"a", "p"}},
	dayPeriod: {
		{"midnight", "in the morning", "noon", "in the afternoon", "in the evening", "at night"},
		{"midnight", "in the morning", "noon", "in the afternoon", "in the evening", "at night"},
		{"mi", "in the morning", "n", "in the afternoon", "in the evening", "at night"},
	},
}

// civil is a time with its calendar and clock worked out once.
type civil struct {
	time.Time
	year, month, day, hour, minute, second int
}

func civilOf(t time.Time) civil {
	y, m, d := t.Date()
	hour, minute, second := t.Clock()
	return civil{t, y, int(m), d, hour, minute, second}
}

func (c *civil) get(field dateField) int64 {
	switch field {
	case nanoOfDay:
		return int64(c.hour*3600+c.minute*60+c.second)*1e9 + int64(c.Nanosecond())
	case milliOfDay:
		return c.get(nanoOfDay) / 1e6
	case julianDay:
		return midnight(c.year, c.month, c.day).Unix()/secondsPerDay + julianEpoch
	}
	if field < dayPeriod {
		return int64(c.calendarField(field))
	}
	return int64(c.clockField(field))
}

// calendarField counts weeks as the United States do: from Sunday, with the first holding 1 January.
func (c *civil) calendarField(field dateField) int {
	switch field {
	case era:
		return min(max(c.year, 0), 1)
	case year:
		return c.year
	case yearOfEra:
		return max(c.year, 1-c.year)
	case weekYear:
		return c.saturday().Year()
	case quarter:
		return (c.month + 2) / 3
	case month:
		return c.month
	case weekOfYear:
		return (c.saturday().YearDay() + 6) / 7
	case weekOfMonth:
		return (c.day + 12 - int(c.Weekday())) / 7
	case weekdayInMonth:
		return (c.day + 6) / 7
	case dayOfYear:
		return c.YearDay()
	case isoWeekday:
		return (int(c.Weekday())+6)%7 + 1
	case usWeekday:
		return int(c.Weekday()) + 1
	default:
		return c.day
	}
}

func (c *civil) clockField(field dateField) int {
	switch field {
	case dayPeriod:
		if c.hour%12 == 0 && c.minute == 0 {
			return c.hour / 6
		}
		return [...]int{5, 5, 1, 1, 3, 3, 4, 5}[c.hour/3]
	case halfDay:
		return c.hour / 12
	case hourOfDay:
		return c.hour
	case clockHourOfDay:
		return (c.hour+23)%24 + 1
	case hourOfHalfDay:
		return c.hour % 12
	case clockHourOfHalfDay:
		return (c.hour+11)%12 + 1
	case minute:
		return c.minute
	case second:
		return c.second
	case milli:
		return c.Nanosecond() / 1e6
	default:
		return c.Nanosecond()
	}
}

func (c *civil) saturday() time.Time {
	return midnight(c.year, c.month, c.day+int(time.Saturday-c.Weekday()))
}

func midnight(year, month, day int) time.Time {
	return time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
}

// DaysIn returns the length of a month.
func DaysIn(year int, month time.Month) int {
	if month != time.February {
		return 30 + int(month+month/8)%2
	}
	if year%4 == 0 && (year%100 != 0 || year%400 == 0) {
		return 29
	}
	return 28
}
