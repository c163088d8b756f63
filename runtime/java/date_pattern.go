package java

import (
	"errors"
	"fmt"
	"strings"
)

// A DateStyle says which of Java's classes reads a date pattern, and how.
type DateStyle uint8

const (
	// StrictDates is DateTimeFormatter.ofPattern, which NiFi 2 uses for records and for most properties.
	// Parsing wants each field as wide as the pattern has it.
	StrictDates DateStyle = iota
	// LenientDates is the same with parseLenient and parseCaseInsensitive, which toDate uses.
	// Parsing takes any width, any case, and a month's full name for MMM.
	LenientDates
	// SimpleDates is SimpleDateFormat, which NiFi 1 uses. S counts milliseconds and u is the day of the week.
	// Parsing rolls 32 January over into February, and ignores whatever follows the date.
	SimpleDates
)

// A DatePattern formats and parses dates in the proleptic Gregorian calendar, with English names.
type DatePattern struct {
	source string
	style  DateStyle
	items  []dateItem
}

type itemKind uint8

const (
	literalItem itemKind = iota
	numberItem
	shortYearItem // two digits
	fractionItem
	nameItem
	offsetItem
	gmtOffsetItem
	zoneIDItem
	zoneNameItem
	optionalItem // [children]
	paddedItem   // one child, after spaces
)

type signStyle uint8

const (
	neverSigned signStyle = iota
	signedIfNegative
	signedIfWide // also has a + if it is wider than its least width
)

const maxDigits = 19

type dateItem struct {
	kind     itemKind
	field    dateField
	sign     signStyle
	offset   offsetStyle
	min, max int    // widths; for a name, min is which of its widths
	long     bool   // of a zone's name or a GMT offset
	generic  bool   // of a zone's name
	anyWidth bool   // an offset may lack its minutes even when parsing is strict
	text     string // a literal, or what stands for an offset of zero
	children []dateItem

	// In a run of numbers with nothing between them, the first leaves reserved digits for the rest, whose
	// widths are then fixed.
	reserved int
	fixed    bool
}

func (d *dateItem) isNumber() bool {
	return d.kind == numberItem || d.kind == shortYearItem || d.kind == fractionItem
}

// CompileDatePattern compiles a pattern such as yyyy-MM-dd'T'HH:mm:ss.SSSXXX.
func CompileDatePattern(pattern string, style DateStyle) (*DatePattern, error) {
	reader := patternReader{rest: pattern, simple: style == SimpleDates}
	items, err := reader.section(0)
	if err != nil {
		return nil, fmt.Errorf("date pattern %s: %w", Excerpt(pattern), err)
	}
	return &DatePattern{source: pattern, style: style, items: items}, nil
}

// String returns the pattern as it was written.
func (p *DatePattern) String() string { return p.source }

type patternReader struct {
	rest   string
	simple bool
}

// section reads up to the ] that closes it, or to the end.
func (r *patternReader) section(depth int) ([]dateItem, error) {
	const maxDepth = 32
	var items []dateItem
	for r.rest != "" {
		var item dateItem
		var err error
		switch c := r.rest[0]; {
		case isLetter(c):
			item, err = r.letters()
		case c == '\'':
			item.text, err = r.quoted()
		case r.simple || strings.IndexByte("[]{}#", c) < 0:
			item.text, r.rest = r.rest[:1], r.rest[1:]
		case c == '[' && depth == maxDepth:
			err = fmt.Errorf("it nests deeper than %d levels", maxDepth)
		case c == '[':
			r.rest, item.kind = r.rest[1:], optionalItem
			item.children, err = r.section(depth + 1)
		case c == ']' && depth > 0:
			r.rest = r.rest[1:]
			return r.linkNumbers(items), nil
		default:
			err = fmt.Errorf("%c cannot stand here; write '%[1]c' for the character itself", c)
		}
		if err != nil {
			return nil, err
		}
		if last := len(items) - 1; item.kind == literalItem && last >= 0 && items[last].kind == literalItem {
			items[last].text += item.text
		} else {
			items = append(items, item)
		}
	}
	return r.linkNumbers(items), nil
}

func (r *patternReader) quoted() (string, error) {
	for end := 1; end < len(r.rest); end++ {
		if strings.HasPrefix(r.rest[end:], "''") && (end > 1 || !r.simple) {
			end++
		} else if r.rest[end] == '\'' {
			text := strings.ReplaceAll(r.rest[1:end], "''", "'")
			if r.rest = r.rest[end+1:]; text == "" {
				text = "'"
			}
			return text, nil
		}
	}
	return "", errors.New("a quote is not closed; write '' for the character itself")
}

func (r *patternReader) letters() (dateItem, error) {
	letter := r.rest[0]
	count := len(r.rest) - len(strings.TrimLeft(r.rest, r.rest[:1]))
	r.rest = r.rest[count:]
	if letter == 'p' && !r.simple {
		if r.rest == "" || !isLetter(r.rest[0]) {
			return dateItem{}, errors.New("p must be followed by the field to pad")
		}
		child, err := r.letters()
		return dateItem{kind: paddedItem, min: count, children: []dateItem{child}}, err
	}
	build, known := formatterItem, "GuyYQqMLwWFDdEecgBaHkKhmsSnANVvzZOXx"
	if r.simple {
		build, known = simpleItem, "GyYMLwWFDdEuaHkKhmsSzZX"
	}
	if strings.IndexByte(known, letter) < 0 {
		return dateItem{}, fmt.Errorf("%c is not a pattern letter; write '%[1]c' for the letter itself", letter)
	}
	item, ok := build(letter, count)
	if !ok {
		return dateItem{}, fmt.Errorf("%c cannot be repeated %d times", letter, count)
	}
	return item, nil
}

// linkNumbers shares out the digits of runs such as yyyyMMdd.
func (r *patternReader) linkNumbers(items []dateItem) []dateItem {
	var first *dateItem
	for i := range items {
		switch item := &items[i]; {
		case !item.isNumber():
			first = nil
		case first == nil:
			first = item
		case !r.simple && item.min == item.max && item.sign == neverSigned:
			first.reserved += item.max
			first.fixed = first.min == first.max && first.sign == neverSigned
			item.fixed = true
		default:
			first.fixed, first.reserved, first = true, 0, item
		}
	}
	return items
}

func letterField(letter byte) dateField {
	const letters = "GuyYQqMLwWFDdEecgBaHkKhmsSnAN"
	return [len(letters)]dateField{
		era, year, yearOfEra, weekYear, quarter, quarter, month, month, weekOfYear, weekOfMonth, weekdayInMonth,
		dayOfYear, dayOfMonth, isoWeekday, usWeekday, usWeekday, julianDay, dayPeriod, halfDay, hourOfDay,
		clockHourOfDay, hourOfHalfDay, clockHourOfHalfDay, minute, second, nano, nano, milliOfDay, nanoOfDay,
	}[strings.IndexByte(letters, letter)]
}

// formatterItem gives DateTimeFormatter's meaning to a run of one letter.
func formatterItem(letter byte, count int) (dateItem, bool) {
	if strings.IndexByte("VvzZOXx", letter) >= 0 {
		return zoneItem(letter, count)
	}
	field := letterField(letter)
	number := func(most int, sign signStyle) dateItem {
		return dateItem{kind: numberItem, field: field, min: count, max: most, sign: sign}
	}
	switch {
	case letter == 'S':
		return dateItem{kind: fractionItem, field: nano, min: count, max: count}, count <= 9
	case (field == year || field == yearOfEra || field == weekYear) && count == 2:
		return dateItem{kind: shortYearItem, field: field, min: 2, max: 2}, true
	case (field == year || field == yearOfEra || field == weekYear) && count >= 4:
		return number(maxDigits, signedIfWide), count <= maxDigits
	case field == year || field == yearOfEra || field == weekYear || field == julianDay:
		return number(maxDigits, signedIfNegative), count <= maxDigits
	case field >= nano:
		return number(maxDigits, neverSigned), count <= maxDigits
	case field == era || field == isoWeekday || count > 2 && (field == quarter || field == month):
		return dateItem{kind: nameItem, field: field, min: max(count-3, shortName)}, count <= 5
	case field == usWeekday && count > 2:
		return formatterItem('E', count)
	case field == dayPeriod || field == halfDay:
		return dateItem{kind: nameItem, field: field, min: max(count-3, shortName)}, count == 1 || field == dayPeriod && (count == 4 || count == 5)
	case field == usWeekday || field == weekOfMonth:
		return number(count, neverSigned), count == 1 || letter == 'e'
	case field == weekOfYear:
		return number(2, neverSigned), count <= 2
	case count == 1:
		return number(maxDigits, signedIfNegative), true
	case field == dayOfYear:
		return number(3, neverSigned), count <= 3
	}
	return number(2, neverSigned), count == 2 && field != weekdayInMonth
}

func zoneItem(letter byte, count int) (dateItem, bool) {
	switch {
	case letter == 'V':
		return dateItem{kind: zoneIDItem}, count == 2
	case letter == 'z':
		return dateItem{kind: zoneNameItem, long: count == 4}, count <= 4
	case letter == 'v':
		return dateItem{kind: zoneNameItem, long: count == 4, generic: true}, count == 1 || count == 4
	case letter == 'O' || letter == 'Z' && count == 4:
		return dateItem{kind: gmtOffsetItem, long: count == 4}, count == 1 || count == 4
	case letter == 'Z' && count < 4:
		return dateItem{kind: offsetItem, offset: offsetMinutes}, true
	case letter == 'x':
		return dateItem{kind: offsetItem, offset: offsetStyle(count)}, count <= 5
	}
	return dateItem{kind: offsetItem, offset: offsetStyle(count), text: "Z"}, count <= 5
}

// simpleItem gives SimpleDateFormat's meaning to a run of one letter.
func simpleItem(letter byte, count int) (dateItem, bool) {
	item := dateItem{kind: numberItem, min: count, max: count, sign: signedIfNegative}
	switch letter {
	case 'z':
		return zoneItem(letter, min(count, 4))
	case 'Z':
		return zoneItem(letter, 1)
	case 'X':
		item, _ = zoneItem(letter, count)
		return item, count <= 3
	case 'u':
		item.field = isoWeekday
	case 'S':
		item.field = milli
	default:
		item.field = letterField(letter)
	}
	switch {
	case letter == 'G' || letter == 'a':
		item.kind, item.min = nameItem, shortName
	case letter == 'E' || item.field == month && count > 2:
		item.kind, item.min = nameItem, min(max(count-3, shortName), fullName)
	case (letter == 'y' || letter == 'Y') && count == 2:
		item.kind = shortYearItem
	}
	return item, true
}
