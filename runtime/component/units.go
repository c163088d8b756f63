package component

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"

	"millrace.dev/millrace/runtime/java"
)

var (
	errNotInteger  = errors.New("is not a whole number")
	errNotNumber   = errors.New("is not a number")
	errNotDuration = errors.New(`is not a time period such as "500 ms", "30 sec" or "2 hours"`)
	errNotSize     = errors.New(`is not a data size such as "512 B", "10 KB" or "1.5 GB"`)
)

// ParseInt reads a whole number, ignoring the space around it.
func ParseInt(text string) (int, error) {
	n, err := java.ParseLong(strings.TrimSpace(text))
	if err != nil {
		return 0, errNotInteger
	}
	return int(n), nil
}

// ParseFloat reads a number, ignoring the space around it.
func ParseFloat(text string) (float64, error) {
	n, err := java.ParseDouble(text)
	if err != nil {
		return 0, errNotNumber
	}
	return n, nil
}

// ParseDuration reads one of NiFi's time periods, such as "30 sec".
func ParseDuration(text string) (time.Duration, error) {
	amount, name, ok := quantity(text)
	unit := timeUnit(name)
	if !ok || unit == 0 {
		return 0, errNotDuration
	}
	return time.Duration(saturate(math.Round(amount * float64(unit)))), nil
}

// ParseSize reads one of NiFi's data sizes, such as "1 MB", as bytes.
func ParseSize(text string) (int64, error) {
	amount, name, ok := quantity(text)
	shift, known := map[string]int{"b": 0, "kb": 10, "mb": 20, "gb": 30, "tb": 40}[name]
	if !ok || !known {
		return 0, errNotSize
	}
	return saturate(math.Ldexp(amount, shift)), nil
}

// FormatDuration writes d as [ParseDuration] reads it, in the largest unit that fits exactly.
func FormatDuration(d time.Duration) string {
	for _, name := range []string{"day", "hour", "min", "sec", "ms"} {
		if unit := timeUnit(name); d%unit == 0 && (d != 0 || unit == time.Second) {
			return fmt.Sprintf("%d %s", d/unit, name)
		}
	}
	return fmt.Sprintf("%d ns", d)
}

// FormatSize writes bytes as [ParseSize] reads them, in the largest unit that fits exactly.
func FormatSize(bytes int64) string {
	units := []string{"B", "KB", "MB", "GB", "TB"}
	for len(units) > 1 && bytes != 0 && bytes%1024 == 0 {
		bytes, units = bytes/1024, units[1:]
	}
	return fmt.Sprintf("%d %s", bytes, units[0])
}

// SplitList returns the items of a comma-separated list, trimmed, without empty ones.
func SplitList(text string) []string {
	var items []string
	for item := range strings.SplitSeq(text, ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

// quantity splits text into a plain decimal number and a lower-case unit.
func quantity(text string) (amount float64, unit string, ok bool) {
	text = strings.ToLower(strings.TrimSpace(text))
	rest := strings.TrimLeft(text, "0123456789.")
	amount, err := strconv.ParseFloat(text[:len(text)-len(rest)], 64)
	return amount, strings.TrimLeftFunc(rest, unicode.IsSpace), err == nil
}

func saturate(n float64) int64 {
	if n >= math.MaxInt64 {
		return math.MaxInt64
	}
	return int64(n)
}

func timeUnit(name string) time.Duration {
	switch name {
	case "ns", "nano", "nanos", "nanosecond", "nanoseconds":
		return time.Nanosecond
	case "ms", "milli", "millis", "millisecond", "milliseconds":
		return time.Millisecond
	case "s", "sec", "secs", "second", "seconds":
		return time.Second
	case "m", "min", "mins", "minute", "minutes":
		return time.Minute
	case "h", "hr", "hrs", "hour", "hours":
		return time.Hour
	case "d", "day", "days":
		return 24 * time.Hour
	case "w", "wk", "wks", "week", "weeks":
		return 7 * 24 * time.Hour
	}
	return 0
}
