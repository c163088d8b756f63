package sql

import (
	"strings"
	"time"

	"millrace.dev/millrace/runtime/java"
	"millrace.dev/millrace/runtime/record"
	"millrace.dev/millrace/runtime/record/sql/syntax"
)

// clocks are the functions that read the time, and what each gives.
func clocks() map[string]record.Kind {
	return map[string]record.Kind{
		"CURRENT_DATE": record.Date, "CURRENT_TIME": record.Time, "LOCALTIME": record.Time,
		"CURRENT_TIMESTAMP": record.Timestamp, "LOCALTIMESTAMP": record.Timestamp,
	}
}

func addTime(all map[string]function) {
	for name, kind := range clocks() {
		all[name] = function{0, 1, func(c call) expr { return literal(toTemporal(record.TimestampValue(c.run.now), kind)) }}
	}
	all["EXTRACT"] = function{1, 1, func(c call) expr { return extract(c, c.Option) }}
	for _, field := range []string{"YEAR", "QUARTER", "MONTH", "WEEK", "DAYOFYEAR", "DAYOFMONTH", "DAYOFWEEK", "HOUR", "MINUTE", "SECOND"} {
		all[field] = function{1, 1, func(c call) expr { return extract(c, field) }}
	}
	all["LAST_DAY"] = strictly(1, 1, record.Date, func(v row) value {
		year, month, _ := wall(v[0]).Date()
		return record.DateValue(time.Date(year, month+1, 0, 0, 0, 0, 0, time.UTC))
	})
	all["TIMESTAMPADD"] = function{2, 2, func(c call) expr {
		u := unitNamed(c.Option)
		kind := temporalKind(c.args[1], u)
		return c.strict(record.Of(kind), func(v row) value { return fromWall(u.add(wall(v[1]), number(v[0]).Int64()), kind) })
	}}
	all["TIMESTAMPDIFF"] = function{2, 2, func(c call) expr {
		u := unitNamed(c.Option)
		return c.strict(record.Of(record.Long), func(v row) value { return record.LongValue(u.between(wall(v[0]), wall(v[1]))) })
	}}
	all["INTERVAL"] = function{1, 1, func(call) expr {
		panic(unsupported("an INTERVAL that is not added to a date or a time, or taken from one,"))
	}}
}

// wall returns the reading of the flow's clock at v, as if it were in UTC. SQL's
// timestamps have no zone, so its arithmetic knows no daylight saving.
func wall(v value) time.Time {
	if !v.Kind().IsTemporal() {
		v = toTemporal(v, record.Timestamp)
	}
	t := v.Time()
	_, offset := t.Zone()
	return t.Add(time.Duration(offset) * time.Second).UTC()
}

func fromWall(t time.Time, kind record.Kind) value {
	switch kind {
	case record.Date:
		return record.DateValue(t)
	case record.Time:
		return record.TimeValue(t)
	}
	return record.TimestampValue(java.AtZone(t, time.Local))
}

// A unit is so many months, or else a fixed length.
type unit struct {
	months int64
	length time.Duration
}

const day = 24 * time.Hour

func unitNamed(name string) unit {
	switch strings.TrimSuffix(strings.TrimPrefix(name, "SQL_TSI_"), "S") {
	case "YEAR":
		return unit{months: 12}
	case "QUARTER":
		return unit{months: 3}
	case "MONTH":
		return unit{months: 1}
	case "WEEK":
		return unit{length: 7 * day}
	case "DAY":
		return unit{length: day}
	case "HOUR":
		return unit{length: time.Hour}
	case "MINUTE":
		return unit{length: time.Minute}
	case "SECOND":
		return unit{length: time.Second}
	case "MILLISECOND":
		return unit{length: time.Millisecond}
	case "MICROSECOND":
		return unit{length: time.Microsecond}
	}
	panic(unsupported("the unit of time %s", name))
}

// temporalKind is the kind that e has once it has moved by some units.
func temporalKind(e expr, u unit) record.Kind {
	if kind := e.kind(); kind == record.Time || kind == record.Date && (u.months > 0 || u.length >= day) {
		return kind
	}
	return record.Timestamp
}

// add stops at the end of a shorter month.
func (u unit) add(t time.Time, n int64) time.Time {
	switch {
	case u.length >= time.Second:
		return time.Unix(t.Unix()+n*int64(u.length/time.Second), int64(t.Nanosecond())).UTC()
	case u.length > 0:
		perSecond := int64(time.Second / u.length)
		return time.Unix(t.Unix()+n/perSecond, int64(t.Nanosecond())+n%perSecond*int64(u.length)).UTC()
	}
	first := t.AddDate(0, int(n*u.months), 1-t.Day())
	return first.AddDate(0, 0, min(t.Day(), java.DaysIn(first.Year(), first.Month()))-1)
}

// between counts the whole units from one time to another.
func (u unit) between(from, to time.Time) int64 {
	switch {
	case u.length > 0:
		return (to.UnixMicro() - from.UnixMicro()) / u.length.Microseconds()
	case to.Before(from):
		return -u.between(to, from)
	}
	months := int64(to.Year()-from.Year())*12 + int64(to.Month()-from.Month())
	if to.Day() < from.Day() || to.Day() == from.Day() && (unit{months: 1}).add(from, months).After(to) {
		months--
	}
	return months / u.months
}

// floor starts weeks on Sunday, as Calcite does.
func (u unit) floor(t time.Time) time.Time {
	switch {
	case u.months > 0:
		return time.Date(t.Year(), t.Month()-(t.Month()-1)%time.Month(u.months), 1, 0, 0, 0, 0, time.UTC)
	case u.length > day:
		return t.Truncate(day).AddDate(0, 0, -int(t.Weekday()))
	}
	return t.Truncate(u.length)
}

func roundTime(c call, mode rounding) expr {
	u := unitNamed(c.Option)
	kind := temporalKind(c.args[0], u)
	return c.strict(record.Of(kind), func(v row) value {
		t := wall(v[0])
		rounded := u.floor(t)
		if mode == up && rounded.Before(t) {
			rounded = u.add(rounded, 1)
		}
		return fromWall(rounded, kind)
	})
}

// withoutInterval writes a sum with an INTERVAL, or a multiple of one, as TIMESTAMPADD.
func withoutInterval(sum *syntax.Node) *syntax.Node {
	for i := range 2 {
		if count, unit := intervalOf(sum.Args[1-i]); count != nil && (i == 0 || sum.Text == "+") {
			if sum.Text == "-" {
				count = syntax.Apply("unary -", count)
			}
			return &syntax.Node{Text: "TIMESTAMPADD", Option: unit, Args: []*syntax.Node{count, sum.Args[i]}}
		}
	}
	return sum
}

func intervalOf(n *syntax.Node) (count *syntax.Node, unit string) {
	switch {
	case n.Kind != syntax.Call:
	case n.Text == "INTERVAL" && n.Option != "":
		if strings.Contains(n.Args[0].Text, ".") {
			panic(unsupported("an INTERVAL with a fraction"))
		}
		return n.Args[0], n.Option
	case n.Text == "*":
		for i := range 2 {
			if count, unit := intervalOf(n.Args[i]); count != nil {
				return syntax.Apply("*", count, n.Args[1-i]), unit
			}
		}
	}
	return nil, ""
}

func extract(c call, field string) expr {
	read := timeField(field)
	return c.strict(record.Of(record.Long), func(v row) value { return record.LongValue(int64(read(wall(v[0])))) })
}

func timeField(name string) func(time.Time) int {
	switch name {
	case "YEAR":
		return time.Time.Year
	case "ISOYEAR":
		return func(t time.Time) int { year, _ := t.ISOWeek(); return year }
	case "DECADE":
		return func(t time.Time) int { return t.Year() / 10 }
	case "CENTURY":
		return func(t time.Time) int { return (t.Year() + 99) / 100 }
	case "QUARTER":
		return func(t time.Time) int { return int(t.Month()+2) / 3 }
	case "MONTH":
		return func(t time.Time) int { return int(t.Month()) }
	case "WEEK":
		return func(t time.Time) int { _, week := t.ISOWeek(); return week }
	case "DOY", "DAYOFYEAR":
		return time.Time.YearDay
	case "DAY", "DAYOFMONTH":
		return time.Time.Day
	case "DOW", "DAYOFWEEK":
		return func(t time.Time) int { return int(t.Weekday()) + 1 }
	case "ISODOW":
		return func(t time.Time) int { return int(t.Weekday()+6)%7 + 1 }
	case "HOUR":
		return time.Time.Hour
	case "MINUTE":
		return time.Time.Minute
	case "SECOND":
		return time.Time.Second
	case "MILLISECOND":
		return func(t time.Time) int { return t.Second()*1e3 + t.Nanosecond()/1e6 }
	case "MICROSECOND":
		return func(t time.Time) int { return t.Second()*1e6 + t.Nanosecond()/1e3 }
	case "EPOCH":
		return func(t time.Time) int { return int(t.Unix()) }
	}
	panic(unsupported("EXTRACT of %s", name))
}
