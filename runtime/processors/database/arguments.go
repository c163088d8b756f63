package database

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"millrace.dev/millrace/runtime/java"
	"millrace.dev/millrace/runtime/record"
	db "millrace.dev/millrace/runtime/services/database"
)

// argumentsOf returns the values of the attributes sql.args.1 to sql.args.n.
func argumentsOf(attribute func(string) (string, bool), n int) ([]record.Value, error) {
	arguments := make([]record.Value, n)
	for i := range arguments {
		prefix := "sql.args." + strconv.Itoa(i+1)
		text, _ := attribute(prefix + ".type")
		code, err := strconv.Atoi(text)
		if err != nil {
			return nil, fmt.Errorf("the statement takes %d arguments, so the attribute %s.type has to be the number of a JDBC type", n, prefix)
		}
		value, ok := attribute(prefix + ".value")
		if !ok {
			arguments[i] = db.Type(code).Convert(record.NullValue())
			continue
		}
		format, _ := attribute(prefix + ".format")
		if arguments[i], err = argument(db.Type(code), value, format); err != nil {
			return nil, fmt.Errorf("the attribute %s.value: %w", prefix, err)
		}
	}
	return arguments, nil
}

func argument(t db.Type, value, format string) (record.Value, error) {
	kind := t.Kind()
	switch {
	case kind == record.Bytes:
		return db.DecodeBinary(value, format)
	case kind.IsTemporal() && format != "":
		at, err := parseTime(value, format)
		return t.Convert(db.Temporal(at, kind)), err
	}
	return t.Convert(record.StringValue(value)), nil
}

func parseTime(value, format string) (time.Time, error) {
	const clock = "15:04:05.999999999"
	// These are the constants of Java's DateTimeFormatter.
	layouts, named := map[string][]string{
		"BASIC_ISO_DATE": {"20060102"}, "ISO_LOCAL_DATE": {time.DateOnly}, "ISO_OFFSET_DATE": {"2006-01-02Z07:00"}, "ISO_DATE": {time.DateOnly, "2006-01-02Z07:00"},
		"ISO_LOCAL_TIME": {clock, "15:04"}, "ISO_OFFSET_TIME": {clock + "Z07:00"}, "ISO_TIME": {clock, "15:04", clock + "Z07:00"}, "ISO_ORDINAL_DATE": {"2006-002"},
		"ISO_LOCAL_DATE_TIME": {"2006-01-02T" + clock, "2006-01-02T15:04"}, "ISO_OFFSET_DATE_TIME": {time.RFC3339}, "ISO_ZONED_DATE_TIME": {time.RFC3339},
		"ISO_INSTANT": {time.RFC3339}, "ISO_DATE_TIME": {time.RFC3339, "2006-01-02T" + clock}, "RFC_1123_DATE_TIME": {"Mon, 2 Jan 2006 15:04:05 MST", "Mon, 2 Jan 2006 15:04:05 -0700"},
	}[format]
	if !named {
		pattern, err := java.CompileDatePattern(format, java.StrictDates)
		if err != nil {
			return time.Time{}, err
		}
		return pattern.Parse(value, time.Local)
	}
	value, _, _ = strings.Cut(value, "[") // The offset before a zone's name says enough.
	for _, layout := range layouts {
		if at, err := time.ParseInLocation(layout, value, time.Local); err == nil {
			return at, nil
		}
	}
	return time.Time{}, fmt.Errorf("%s is not in the format %s", java.Excerpt(value), format)
}
