package java

import (
	"fmt"
	"strings"
	"sync"
	"time"
)

// MustDatePattern is [CompileDatePattern] for a pattern in the program's source, put off until first use.
func MustDatePattern(pattern string, style DateStyle) func() *DatePattern {
	return sync.OnceValue(func() *DatePattern {
		p, err := CompileDatePattern(pattern, style)
		if err != nil {
			panic(err)
		}
		return p
	})
}

var (
	dateText    = MustDatePattern("EEE MMM dd HH:mm:ss zzz y", LenientDates)
	instantText = MustDatePattern("uuuu-MM-dd'T'HH:mm:ss", StrictDates)
	rfc1123     = MustDatePattern("[EEE, ]d MMM uuuu HH:mm[:ss] xx", LenientDates)
)

// FormatDate is java.util.Date.toString, in t's location: Tue Nov 14 22:13:20 UTC 2023.
func FormatDate(t time.Time) string { return dateText().Format(t) }

// ParseDate reads what [FormatDate] writes.
func ParseDate(s string) (time.Time, error) { return dateText().Parse(s, time.Local) }

// FormatInstant is Instant.toString: UTC, with 0, 3, 6 or 9 digits of fraction.
func FormatInstant(t time.Time) string {
	var buf [48]byte
	text := instantText().Append(buf[:0], t.UTC())
	if nanos, width := int64(t.Nanosecond()), 9; nanos > 0 {
		for nanos%1000 == 0 {
			nanos, width = nanos/1000, width-3
		}
		text = appendPadded(append(text, '.'), nanos, width)
	}
	return string(append(text, 'Z'))
}

// ParseInstant reads a time that has an offset, in ISO 8601 (2022-08-09T17:04:05.5+02:00) or as in
// RFC 1123 (Tue, 9 Aug 2022 17:04:05 GMT). The result is in UTC.
func ParseInstant(s string) (time.Time, error) {
	text := strings.ToUpper(s)
	if t, err := isoInstant().Parse(strings.Replace(text, "T23:59:60", "T23:59:59", 1), time.UTC); err == nil {
		return t, nil
	}
	if t, err := rfc1123().Parse(strings.Replace(text, " GMT", " +0000", 1), time.UTC); err == nil {
		return t, nil
	}
	return time.Time{}, fmt.Errorf("%s is not an instant such as 2022-08-09T17:04:05Z or Tue, 9 Aug 2022 17:04:05 GMT", Excerpt(s))
}

// isoInstant is built by hand, because no pattern says "from 0 to 9 digits" or "minutes are optional".
var isoInstant = sync.OnceValue(func() *DatePattern {
	p := MustDatePattern("uuuu-MM-dd'T'HH:mm", StrictDates)()
	fraction := []dateItem{{text: "."}, {kind: fractionItem, field: nano, max: 9}}
	seconds := []dateItem{{text: ":"}, {kind: numberItem, field: second, min: 2, max: 2}, {kind: optionalItem, children: fraction}}
	p.items = append(p.items, dateItem{kind: optionalItem, children: seconds}, dateItem{kind: offsetItem, offset: offsetWithColons, text: "Z", anyWidth: true})
	return p
})
