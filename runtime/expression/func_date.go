package expression

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"millrace.dev/millrace/runtime/java"
)

var (
	strictPatterns  = datePatterns(java.StrictDates)
	lenientPatterns = datePatterns(java.LenientDates)
	zones           = cache[*time.Location]{compile: java.Zone}
)

func datePatterns(style java.DateStyle) *cache[*java.DatePattern] {
	return &cache[*java.DatePattern]{compile: func(s string) (*java.DatePattern, error) { return java.CompileDatePattern(s, style) }}
}

func dateFunctions() map[string]*function {
	patternAndZone := []Type{String, String}
	return map[string]*function{
		"format": {
			subject: Date, params: patternAndZone, optional: 1, result: String, ifNull: &null, nullArgs: nullPasses,
			prepare: withPattern(strictPatterns, true, format),
		},
		"formatInstant": {
			subject: Instant, params: patternAndZone, result: String, ifNull: &null,
			prepare: withPattern(strictPatterns, false, format),
		},
		"toDate": parserOrCount(false, &function{
			subject: String, params: patternAndZone, optional: 1, result: Date, ifNull: &null, nullArgs: nullPasses,
			prepare: unlessNoPattern(withPattern(lenientPatterns, true, parseDate)),
		}),
		"toInstant": parserOrCount(true, &function{
			subject: String, params: patternAndZone, result: Instant, ifNull: &null, nullArgs: nullPasses,
			prepare: unlessNoPattern(withPattern(strictPatterns, false, parseInstant)),
		}),
		"isValidDate": {
			subject: String, params: patternAndZone, optional: 1, result: Boolean, ifNull: &falseValue, nullArgs: nullPasses,
			prepare: isValidDate,
		},
		"isValidInstant": testValue(func(v value) bool {
			_, err := java.ParseInstant(java.Trim(v.s))
			return err == nil
		}),
		"toMicros": sinceEpoch(time.Microsecond),
		"toNanos":  sinceEpoch(time.Nanosecond),
	}
}

// A patternUse is given a nil zone if the call names none.
type patternUse func(v value, pattern *java.DatePattern, zone *time.Location) (value, error)

// withPattern prepares a function of a date pattern and an optional zone. If early is set, malformed
// literals are refused at compile time.
func withPattern(patterns *cache[*java.DatePattern], early bool, use patternUse) func([]operand) (applier, error) {
	return func(args []operand) (applier, error) {
		getPattern, getZone := patterns.lookup(args[0]), zones.lookup(args[len(args)-1])
		if early && args[0].isLiteral {
			if _, err := getPattern(""); err != nil {
				return nil, err
			}
			if _, err := zones.checked(args[len(args)-1]); err != nil && len(args) == 2 {
				return nil, err
			}
		}
		return func(v value, args []value) (value, error) {
			if args[0].isNull() {
				return null, errNoValue(0)
			}
			pattern, err := getPattern(args[0].s)
			var zone *time.Location
			if err == nil && len(args) == 2 && !args[1].isNull() {
				zone, err = getZone(args[1].s)
			}
			if err != nil {
				return null, err
			}
			return use(v, pattern, zone)
		}, nil
	}
}

// unlessNoPattern makes a null pattern give null.
func unlessNoPattern(prepare func([]operand) (applier, error)) func([]operand) (applier, error) {
	return func(args []operand) (applier, error) {
		apply, err := prepare(args)
		return func(v value, args []value) (value, error) {
			if args[0].isNull() {
				return null, nil
			}
			return apply(v, args)
		}, err
	}
}

// parserOrCount is toDate or toInstant. Without arguments, or on a subject that is not text, these take
// the subject as a count of milliseconds and ignore any pattern.
func parserOrCount(needsZone bool, parser *function) *function {
	count := &function{
		subject: WholeNumber, params: []Type{untyped, untyped}, optional: 2, result: parser.result, ifNull: &null, nullArgs: nullPasses,
		apply: func(v value, _ []value) (value, error) { return conversionBetween(WholeNumber, parser.result)(v) },
	}
	return &function{overload: func(subject Type, args int) (*function, error) {
		switch {
		case needsZone && args == 1:
			return nil, errors.New("takes a pattern and a time zone, or no arguments")
		case subject == String && args > 0:
			return parser, nil
		}
		return count, nil
	}}
}

func format(v value, pattern *java.DatePattern, zone *time.Location) (value, error) {
	return stringValue(pattern.Format(v.time().In(cmp.Or(zone, time.Local)))), nil
}

func parseDate(v value, pattern *java.DatePattern, zone *time.Location) (value, error) {
	t, err := pattern.Parse(v.s, cmp.Or(zone, time.Local))
	if err == nil && max(t.Unix(), -t.Unix()) > maxSeconds {
		err = errDateRange
	}
	return dateValue(t), err
}

func parseInstant(v value, pattern *java.DatePattern, zone *time.Location) (value, error) {
	if zone == nil {
		return null, errNoValue(1)
	}
	parsed, err := pattern.ParseFields(v.s)
	if err == nil && (!parsed.HasDate || !parsed.HasTime) {
		err = fmt.Errorf("the pattern %s must give both a day and a time of day; for less, use toDate", java.Excerpt(pattern.String()))
	}
	return instantValue(parsed.In(zone)), err
}

// isValidDate is false, and no error, for a computed pattern or zone that is malformed.
func isValidDate(args []operand) (applier, error) {
	apply, err := withPattern(lenientPatterns, true, func(v value, pattern *java.DatePattern, zone *time.Location) (value, error) {
		return boolValue(pattern.Exists(java.Trim(v.s), zone)), nil
	})(args)
	return func(v value, args []value) (value, error) {
		valid, err := apply(v, args)
		return boolValue(err == nil && valid.isTrue()), nil
	}, err
}

func sinceEpoch(unit time.Duration) *function {
	perSecond := int64(time.Second / unit)
	fn := &function{subject: Instant, result: Number, ifNull: &null, apply: func(v value, _ []value) (value, error) {
		whole, err := multiplyExact(v.n, perSecond)
		if err != nil {
			return null, err
		}
		n, err := addExact(whole, int64(v.nanos)/int64(unit))
		return wholeValue(n), err
	}}
	return &function{overload: func(subject Type, _ int) (*function, error) {
		if subject != Instant {
			return nil, fmt.Errorf("needs an instant, not %s; put toInstant before it", subject)
		}
		return fn, nil
	}}
}
