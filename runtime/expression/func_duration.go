package expression

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"millrace.dev/millrace/runtime/java"
)

// maxSeconds is about as far from 1970 as a count of milliseconds reaches.
const maxSeconds = 9e15

var (
	amounts      = cache[amount]{compile: parseAmount}
	errDateRange = errors.New("the date is out of range")
)

func durationFunctions() map[string]*function {
	onDate := func(sign int64) *function {
		return &function{
			subject: Date, params: []Type{String, String}, optional: 1, result: Date, ifNull: &null, nullArgs: nullPasses,
			prepare: shift(sign),
		}
	}
	onInstant := func(sign int64) *function {
		return &function{subject: Instant, params: []Type{String}, result: Instant, ifNull: &null, prepare: shift(sign)}
	}
	return map[string]*function{
		"plusDuration":         onDate(1),
		"minusDuration":        onDate(-1),
		"plusInstantDuration":  onInstant(1),
		"minusInstantDuration": onInstant(-1),
	}
}

// An amount has one of its fields set. Days and months follow the calendar; the others are exact.
type amount struct{ nanos, seconds, days, months int64 }

// parseAmount reads "2 weeks" and the like.
func parseAmount(text string) (amount, error) {
	malformed := fmt.Errorf("%s is not an amount such as '2 weeks'; the units are nanoseconds, seconds, minutes, hours, days, weeks, months and years",
		java.Excerpt(text))
	words := strings.Fields(strings.ToLower(text))
	if len(words) != 2 || !isDigits(words[0]) {
		return amount{}, malformed
	}
	unit, ok := map[string]amount{
		"nanosecond": {nanos: 1}, "second": {seconds: 1}, "minute": {seconds: 60}, "hour": {seconds: 3600},
		"day": {days: 1}, "week": {days: 7}, "month": {months: 1}, "year": {months: 12},
	}[strings.TrimSuffix(words[1], "s")]
	if !ok {
		return amount{}, malformed
	}
	n, err := java.ParseLong(words[0])
	if err != nil {
		return amount{}, err
	}
	if unit.nanos == 0 {
		n = min(n, maxSeconds/4+1) // which keeps the products in range, and leaves the refusal to addTo
	}
	return amount{n * unit.nanos, n * unit.seconds, n * unit.days, n * unit.months}, nil
}

func (a amount) addTo(t time.Time, sign int64) (time.Time, error) {
	const day = 24 * 3600
	if float64(max(t.Unix(), -t.Unix()))+4*float64(a.seconds)+float64(a.days)*day+float64(a.months)*31*day > maxSeconds {
		return t, errDateRange
	}
	if a.days == 0 && a.months == 0 {
		return time.Unix(t.Unix()+sign*a.seconds, int64(t.Nanosecond())).Add(time.Duration(sign * a.nanos)), nil
	}
	year, month, dayOfMonth := t.Date()
	hour, minute, second := t.Clock()
	first := time.Date(year, month+time.Month(sign*a.months), 1, hour, minute, second, t.Nanosecond(), time.UTC)
	wall := first.AddDate(0, 0, min(dayOfMonth, java.DaysIn(first.Year(), first.Month()))-1+int(sign*a.days))

	// In a repeated hour, Java keeps the offset that it started from.
	_, offset := t.Zone()
	kept := wall.Add(-time.Duration(offset) * time.Second).In(t.Location())
	if _, there := kept.Zone(); there == offset {
		return kept, nil
	}
	return java.AtZone(wall, t.Location()), nil
}

// shift moves a Date in the given or the local time zone, and an Instant in UTC.
func shift(sign int64) func([]operand) (applier, error) {
	return func(args []operand) (applier, error) {
		getAmount, err := amounts.checked(args[0])
		getZone := zones.get
		if err == nil && len(args) == 2 {
			getZone, err = zones.checked(args[1])
		}
		return func(v value, args []value) (value, error) {
			by, err := getAmount(args[0].s)
			zone := time.Local
			if err == nil && len(args) == 2 && !args[1].isNull() {
				zone, err = getZone(args[1].s)
			}
			if err != nil {
				return null, err
			}
			if v.typ == Instant {
				t, err := by.addTo(v.time().UTC(), sign)
				return instantValue(t), err
			}
			t, err := by.addTo(v.time().In(zone), sign)
			return dateValue(t), err
		}, err
	}
}
