package jolt

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"millrace.dev/millrace/runtime/java"
)

// A calendar turns the operands of a date function into a pattern and a zone.
type calendar struct {
	pattern func(string) *java.DatePattern
	zone    func(string) *time.Location
}

func newCalendar() calendar {
	return calendar{
		remembering(func(p string) (*java.DatePattern, error) { return java.CompileDatePattern(p, java.StrictDates) }),
		remembering(java.Zone),
	}
}

func (c calendar) format(t time.Time, pattern, zone string) string {
	return c.pattern(pattern).Format(t.In(c.zone(zone)))
}

func (c calendar) parse(date, pattern, zone string) time.Time {
	fields := must(c.pattern(pattern).ParseFields(date))
	if !fields.HasDate {
		failf("%q names no day", date)
	}
	if !fields.HasTime {
		return java.AtZone(fields.Wall.Truncate(24*time.Hour), c.zone(zone))
	}
	return fields.In(c.zone(zone))
}

func dateFunction(name string) function {
	from, to := newCalendar(), newCalendar()
	switch name {
	case "now":
		return onStrings(2, 2, func(s []string) any { return to.format(time.Now(), s[0], s[1]) })
	case "toEpochMilli":
		return onStrings(3, 3, func(s []string) any { return from.parse(s[0], s[1], s[2]).UnixMilli() })
	case "fromEpochMilli":
		return either(func(v any) any { return to.fromEpoch([]any{v, "yyyy-MM-dd'T'HH:mm:ssX", "UTC"}) }, to.fromEpoch)
	case "formatDate":
		return onStrings(3, 5, func(s []string) any {
			if len(s) == 3 {
				s = append(s, "Z")
			}
			return to.format(from.parse(s[0], s[1], s[3]), s[2], s[len(s)-1])
		})
	case "dateAdd":
		return from.mover(1)
	case "dateSubstract": // Jolt's spelling
		return from.mover(-1)
	}
	return nil
}

func (c calendar) fromEpoch(items []any) any {
	millis, isNumber := toLong(onlyNumber(items[0])).(int64)
	if s, ok := allOf[string](items[1:]); isNumber && ok && len(s) == 2 {
		return c.format(time.UnixMilli(millis), s[0], s[1])
	}
	return nil
}

// isoPeriod captures the sign, years, months, weeks, days, hours, minutes and seconds of ISO 8601's P1Y2M3W4DT5H6M7.8S.
var isoPeriod = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(strings.ReplaceAll(
		`(?i)^([-+]?)P(?:(#)Y)?(?:(#)M)?(?:(#)W)?(?:(#)D)?(?:T(?:(#)H)?(?:(#)M)?(?:(#(?:[.,]\d{0,9})?)S)?)?$`, "#", `[-+]?\d{1,9}`))
})

// mover returns the function of (date, pattern, period, zone) that adds a period to
// the calendar and the clock, or takes it away.
func (c calendar) mover(direction int) function {
	return onStrings(4, 4, func(s []string) any {
		parts := isoPeriod().FindStringSubmatch(s[2])
		if parts == nil || strings.Join(parts[2:], "") == "" {
			return nil
		}
		count := func(i int) int { n, _ := strconv.Atoi(parts[i]); return n }
		// A leading sign applies to the date part alone.
		sign := direction
		if parts[1] == "-" {
			sign = -sign
		}
		seconds, _ := time.ParseDuration(strings.Replace(parts[8], ",", ".", 1) + "s")
		t := c.parse(s[0], s[1], s[3])
		month := time.Date(t.Year(), t.Month()+time.Month(sign*(12*count(2)+count(3))), 1, 0, 0, 0, 0, time.UTC)
		day := min(t.Day(), java.DaysIn(month.Year(), month.Month())) + sign*(7*count(4)+count(5))
		wall := time.Date(month.Year(), month.Month(), day, t.Hour()+direction*count(6), t.Minute()+direction*count(7),
			t.Second(), t.Nanosecond(), time.UTC).Add(time.Duration(direction) * seconds)
		return c.format(java.AtZone(wall, c.zone(s[3])), s[1], s[3])
	})
}
