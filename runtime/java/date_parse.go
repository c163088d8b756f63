package java

import (
	"fmt"
	"strings"
	"time"
)

// Parse reads s as a time in zone, unless s has an offset or a zone of its own. Whatever the pattern leaves
// out is taken from 1970-01-01 00:00. The result's location is zone. Parse allocates only on failure.
func (p *DatePattern) Parse(s string, zone *time.Location) (time.Time, error) {
	parsed, err := p.ParseFields(s)
	if err != nil {
		return time.Time{}, err
	}
	return parsed.In(zone), nil
}

// ParseFields is [DatePattern.Parse] for a caller that needs to know which parts s had.
func (p *DatePattern) ParseFields(s string) (ParsedDate, error) {
	scanner := dateScanner{text: s, style: p.style}
	if !scanner.scanAll(p.items) {
		return ParsedDate{}, &dateError{pattern: p.source, text: s, at: scanner.pos}
	}
	if p.style == SimpleDates {
		return scanner.rollOver(), nil
	}
	parsed, err := scanner.resolve()
	if err != nil {
		return ParsedDate{}, &dateError{pattern: p.source, text: s, cause: err}
	}
	return parsed, nil
}

// Exists reports whether s has the pattern's shape and names a day that the calendar has; Parse would move
// 30 February to the month's end. If zone is not nil, the time must also be one that the zone does not skip.
func (p *DatePattern) Exists(s string, zone *time.Location) bool {
	scanner := dateScanner{text: s, style: p.style}
	return scanner.scanAll(p.items) && scanner.exists(zone)
}

// dateError puts off building its message, because type inference tries patterns that mostly fail.
type dateError struct {
	pattern, text string
	at            int
	cause         error
}

func (e *dateError) Error() string {
	prefix := fmt.Sprintf("%s is not a date of the pattern %s", Excerpt(e.text), Excerpt(e.pattern))
	switch {
	case e.cause != nil:
		return prefix + ": " + e.cause.Error()
	case e.at == len(e.text):
		return prefix + ": it ends too soon"
	}
	return prefix + ": they differ at " + Excerpt(e.text[e.at:])
}

// dateScanner matches text against a pattern's items and notes the fields, without judging their values.
type dateScanner struct {
	dateFields
	text  string
	pos   int
	style DateStyle
}

func (s *dateScanner) scanAll(items []dateItem) bool {
	return s.scan(items) && (s.pos == len(s.text) || s.style == SimpleDates)
}

func (s *dateScanner) scan(items []dateItem) bool {
	for i := range items {
		item := &items[i]
		if s.style == SimpleDates && item.kind != literalItem {
			s.pos = len(s.text) - len(strings.TrimLeft(s.text[s.pos:], " \t"))
		}
		if !s.item(item) {
			return false
		}
	}
	return true
}

func (s *dateScanner) item(item *dateItem) bool {
	switch item.kind {
	case literalItem:
		return s.accept(item.text, s.style == LenientDates)
	case numberItem, shortYearItem:
		return s.number(item)
	case fractionItem:
		return s.fraction(item)
	case nameItem:
		return s.name(item)
	case offsetItem:
		return s.offset(item)
	case gmtOffsetItem:
		return s.accept("GMT", s.style == LenientDates) && s.gmtOffset(item.long)
	case zoneIDItem, zoneNameItem:
		return s.zoneName(item.kind == zoneNameItem)
	case optionalItem:
		if before := *s; !s.scan(item.children) {
			*s = before
		}
		return true
	default:
		return s.padded(item)
	}
}

func (s *dateScanner) startsWith(text string, anyCase bool) bool {
	end := s.pos + len(text)
	return end <= len(s.text) && (s.text[s.pos:end] == text || anyCase && strings.EqualFold(s.text[s.pos:end], text))
}

func (s *dateScanner) accept(text string, anyCase bool) bool {
	if !s.startsWith(text, anyCase) {
		return false
	}
	s.pos += len(text)
	return true
}

// digits counts the digits at from, up to most.
func (s *dateScanner) digits(from, most int) int {
	n := 0
	for n < most && from+n < len(s.text) && isDigit(s.text[from+n]) {
		n++
	}
	return n
}

func (s *dateScanner) take(digits int) int64 {
	var n int64
	for _, c := range []byte(s.text[s.pos : s.pos+digits]) {
		n = n*10 + int64(c-'0')
	}
	s.pos += digits
	return n
}

// widths returns how many digits a number may have.
func (s *dateScanner) widths(item *dateItem) (least, most int) {
	switch {
	case s.style == SimpleDates && item.fixed:
		return 1, min(item.max, maxDigits-1)
	case s.style == StrictDates || item.fixed && item.kind == numberItem:
		return item.min, min(item.max, maxDigits-1)
	}
	return 1, 9
}

func (s *dateScanner) number(item *dateItem) bool {
	strict := s.style == StrictDates
	start, sign := s.pos, byte(0)
	if start < len(s.text) && (s.text[start] == '+' || s.text[start] == '-') {
		if sign, start = s.text[start], start+1; !s.allowsSign(item, sign) {
			return false
		}
	}
	least, most := s.widths(item)
	digits := max(s.digits(start, most+item.reserved)-item.reserved, min(least, s.digits(start, least)))
	if digits < least || strict && item.sign == signedIfWide && sign != '-' && (sign == '+') != (digits > item.min) {
		return false
	}
	s.pos = start
	n := s.take(digits)
	switch isShortYear := item.kind == shortYearItem && digits == 2; {
	case sign == '-' && n == 0 && strict:
		return false
	case sign == '-':
		n = -n
	case s.style != SimpleDates && isShortYear:
		n += 2000
	case s.style == SimpleDates && digits == 2 && item.min <= 2 && (item.field == yearOfEra || item.field == weekYear):
		first := int64(time.Now().Year() - 80) // of the century that two digits stand for
		n = first + (n-first%100+100)%100
	}
	return s.note(item.field, n)
}

func (s *dateScanner) allowsSign(item *dateItem, sign byte) bool {
	switch item.sign {
	case signedIfNegative:
		return sign == '-' || s.style == LenientDates
	case neverSigned:
		return s.style == LenientDates && item.min != item.max
	default:
		return true
	}
}

// note records a field. DateTimeFormatter wants a field that comes twice to have one value.
func (s *dateScanner) note(field dateField, n int64) bool {
	if s.style == SimpleDates {
		s.drop(field)
	}
	return s.set(field, n)
}

func (s *dateScanner) fraction(item *dateItem) bool {
	least, most := item.min, item.max
	if s.style == LenientDates {
		least, most = 0, 9
	}
	digits := s.digits(s.pos, most)
	return digits >= least && s.note(nano, s.take(digits)*powersOfTen[9-digits])
}

func (s *dateScanner) name(item *dateItem) bool {
	best, size := 0, 0
	for width, names := range fieldNames[item.field] {
		if width != item.min && (s.style == StrictDates || s.style == SimpleDates && width == narrowName) {
			continue
		}
		for i, name := range names {
			if len(name) > size && s.startsWith(name, s.style != StrictDates) {
				best, size = i, len(name)
			}
		}
	}
	if size == 0 {
		return s.style == LenientDates && s.number(&dateItem{kind: numberItem, field: item.field, min: 1, max: maxDigits, sign: signedIfNegative})
	}
	s.pos += size
	return s.note(item.field, fieldRanges[item.field].min+int64(best))
}

func (s *dateScanner) offset(item *dateItem) bool {
	lenient := s.style == LenientDates
	if item.text != "" && s.accept(item.text, lenient) {
		return s.note(offsetSeconds, 0)
	}
	if s.style == SimpleDates && item.text == "" {
		return s.zoneName(true)
	}
	return s.plainOffset(item.offset.hasColons(), !lenient && !item.anyWidth && item.offset != offsetHours, lenient || item.offset >= offsetWithoutColons)
}

func (s *dateScanner) plainOffset(colons, needMinutes, allowSeconds bool) bool {
	seconds, size := scanOffset(s.text[s.pos:], colons, needMinutes, allowSeconds)
	s.pos += size
	return size > 0 && s.note(offsetSeconds, int64(seconds))
}

func (s *dateScanner) gmtOffset(long bool) bool {
	seconds, size, ok := scanGMTOffset(s.text[s.pos:], long)
	if ok {
		s.pos += size
	}
	return ok && s.note(offsetSeconds, int64(seconds))
}

func (s *dateScanner) zoneName(names bool) bool {
	zone, named, size := scanZone(s.text[s.pos:], names, s.style != StrictDates)
	s.zone, s.season, s.pos = zone, named, s.pos+size
	return zone != nil
}

func (s *dateScanner) padded(item *dateItem) bool {
	whole, end := s.text, s.pos+item.min
	if end > len(whole) && s.style == StrictDates {
		return false
	}
	s.text = whole[:min(end, len(whole))]
	s.pos = len(s.text) - len(strings.TrimLeft(s.text[s.pos:], " "))
	ok := s.scan(item.children) && (s.pos == end || s.style != StrictDates)
	s.text = whole
	return ok
}
