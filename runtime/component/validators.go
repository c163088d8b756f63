package component

import (
	"errors"
	"fmt"
	"math"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode"

	"millrace.dev/millrace/runtime/java"
)

// A Validator checks a property's text. Its error reads on from the value, as
// in "is not a whole number". Anything that may quote the value comes after a
// colon, which is where the message for a sensitive value is cut.
type Validator func(text string) error

// Parses returns a validator that accepts what parse does. what names the
// expected thing, as in "a JSON path".
func Parses[T any](what string, parse func(string) (T, error)) Validator {
	return func(text string) error {
		if _, err := parse(text); err != nil {
			return fmt.Errorf("is not %s: %w", what, err)
		}
		return nil
	}
}

// NonEmpty refuses "".
func NonEmpty(text string) error {
	return require(text != "", "is empty; give a value, or leave the property out")
}

// NonBlank refuses text that is only white space.
func NonBlank(text string) error { return NonEmpty(java.Trim(text)) }

// Boolean accepts true and false, in any letter case.
func Boolean(text string) error {
	return require(strings.EqualFold(text, "true") || strings.EqualFold(text, "false"), "is neither true nor false")
}

// Between returns a validator of whole numbers from low to high.
func Between(low, high int64) Validator {
	return func(text string) error {
		n, err := java.ParseLong(text)
		if err != nil {
			return errNotInteger
		}
		if n < low || n > high {
			return fmt.Errorf("is not between %d and %d", low, high)
		}
		return nil
	}
}

// Integer accepts a 32-bit whole number.
func Integer(text string) error { return Between(math.MinInt32, math.MaxInt32)(text) }

// PositiveInteger accepts a 32-bit whole number above zero.
func PositiveInteger(text string) error { return Between(1, math.MaxInt32)(text) }

// NonNegativeInteger accepts a 32-bit whole number from zero.
func NonNegativeInteger(text string) error { return Between(0, math.MaxInt32)(text) }

// Long accepts a 64-bit whole number.
func Long(text string) error { return Between(math.MinInt64, math.MaxInt64)(text) }

// PositiveLong accepts a 64-bit whole number above zero.
func PositiveLong(text string) error { return Between(1, math.MaxInt64)(text) }

// Port accepts a port number.
func Port(text string) error { return Between(0, math.MaxUint16)(text) }

// Number accepts text that starts with a decimal number, which is all that NiFi
// asks. [Config.Float] refuses the rest when it reads the value.
func Number(text string) error {
	rest := strings.TrimLeft(strings.TrimPrefix(text, "-"), ",")
	digit := strings.IndexFunc(strings.TrimPrefix(rest, "."), unicode.IsDigit) == 0
	if digit || strings.HasPrefix(rest, "∞") || strings.HasPrefix(text, "NaN") {
		return nil
	}
	return errNotNumber
}

// TimePeriod accepts what [ParseDuration] does, with no space around it.
func TimePeriod(text string) error {
	if _, err := ParseDuration(text); err != nil {
		return err
	}
	return unpadded(text)
}

// TimePeriodBetween returns a validator of time periods from low to high.
func TimePeriodBetween(low, high time.Duration) Validator {
	return bounded(TimePeriod, ParseDuration, FormatDuration, low, high)
}

// DataSize accepts what [ParseSize] does, with no space around it and a digit
// on each side of any decimal point.
func DataSize(text string) error {
	_, err := ParseSize(text)
	whole, fraction, pointed := strings.Cut(strings.TrimSpace(text), ".")
	if err != nil || whole == "" || pointed && strings.IndexFunc(fraction, unicode.IsDigit) != 0 {
		return errNotSize
	}
	return unpadded(text)
}

// DataSizeBetween returns a validator of data sizes from low to high bytes.
func DataSizeBetween(low, high int64) Validator {
	return bounded(DataSize, ParseSize, FormatSize, low, high)
}

func bounded[T ~int64](valid Validator, parse func(string) (T, error), format func(T) string, low, high T) Validator {
	return func(text string) error {
		if err := valid(text); err != nil {
			return err
		}
		if n, _ := parse(text); n < low || n > high {
			return fmt.Errorf("is not between %s and %s", format(low), format(high))
		}
		return nil
	}
}

func unpadded(text string) error {
	return require(text == strings.TrimSpace(text), "has space around it; remove that")
}

// SingleCharacter accepts one UTF-16 unit.
func SingleCharacter(text string) error {
	return require(java.Length(text) == 1, "is not exactly one character")
}

// Instant accepts a time in ISO 8601, with seconds and an offset.
func Instant(text string) error {
	_, err := java.ParseInstant(text)
	_, clock, _ := strings.Cut(strings.ToUpper(text), "T")
	iso := len(clock) > len("17:04:05") && clock[2] == ':' && clock[5] == ':'
	return require(err == nil && iso, "is not an ISO 8601 instant: write it as 2022-08-09T17:04:05Z")
}

// ListOf returns a validator of comma-separated lists whose items, trimmed, are
// each empty or valid.
func ListOf(valid Validator) Validator {
	return func(text string) error {
		for i, item := range SplitList(text) {
			if err := valid(item); err != nil {
				return fmt.Errorf("has an item, number %d, that %w", i+1, err)
			}
		}
		return NonEmpty(text)
	}
}

// HostPort accepts a host and a port, as in broker:9092.
func HostPort(text string) error {
	_, port, _ := strings.Cut(text, ":")
	return require(Between(1, math.MaxUint16)(strings.TrimSpace(port)) == nil, "is not a host and a port joined by a colon, with no scheme")
}

// HostPortList accepts one or more of what [HostPort] does, separated by commas.
func HostPortList(text string) error {
	if slices.Contains(strings.Split(strings.TrimRight(text, ","), ","), "") {
		return errors.New("has an empty item; list hosts with their ports, separated by commas")
	}
	return ListOf(HostPort)(text)
}

// CharacterSet accepts the name of one of Java's character sets.
func CharacterSet(text string) error { return Parses("a character set", java.Charset)(text) }

// RegularExpression accepts a Java regular expression.
func RegularExpression(text string) error { return Parses("a regular expression", ParseRegex)(text) }

// ParseRegex compiles a Java regular expression with no flags.
func ParseRegex(text string) (*java.Regex, error) { return java.CompileRegex(text, 0) }

// AbsoluteURL accepts a URL with a scheme. As in NiFi, it may hold characters
// that are still to be percent-encoded.
func AbsoluteURL(text string) error {
	u, err := url.Parse(strings.ReplaceAll(strings.TrimSpace(text), "%", "%25"))
	return require(err == nil && u.Scheme != "" && (u.Opaque == "" || u.Scheme == "file"), "is not a URL with a scheme, such as https")
}

// URI accepts a URI, absolute or relative, in which everything that has to be
// percent-encoded is.
func URI(text string) error {
	forbidden := func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r) || strings.ContainsRune("\"<>\\^`{|}", r)
	}
	_, escapes := url.PathUnescape(text)
	ok := escapes == nil && !strings.ContainsFunc(text, forbidden) && strings.Count(text, "#") <= 1 && !strings.HasPrefix(text, ":")
	return require(ok, "is not a URI; percent-encode its spaces and other special characters")
}

// StandardValidator returns the validator that NiFi's StandardValidators class
// has under a name such as PORT_VALIDATOR, or nil.
//
// A validator sees neither expressions, which [Definition.Configure] checks, nor
// the file system, for which there is [Property.Resource]. So those that only
// check one of these accept any text here.
func StandardValidator(name string) Validator {
	anything := func(string) error { return nil }
	return map[string]Validator{
		"ALWAYS_VALID": anything,
		"ATTRIBUTE_EXPRESSION_LANGUAGE_VALIDATOR": anything,
		"ATTRIBUTE_KEY_PROPERTY_NAME_VALIDATOR":   anything,
		"ATTRIBUTE_KEY_VALIDATOR":                 NonBlank,
		"BOOLEAN_VALIDATOR":                       Boolean,
		"CHARACTER_SET_VALIDATOR":                 CharacterSet,
		"CHARACTER_SET_VALIDATOR_WITH_EVALUATION": CharacterSet,
		"DATA_SIZE_VALIDATOR":                     DataSize,
		"FILE_EXISTS_VALIDATOR":                   NonEmpty,
		"HOSTNAME_PORT_LIST_VALIDATOR":            HostPortList,
		"HOSTNAME_PORT_VALIDATOR":                 HostPort,
		"INTEGER_VALIDATOR":                       Integer,
		"ISO8601_INSTANT_VALIDATOR":               Instant,
		"LONG_VALIDATOR":                          Long,
		"NON_BLANK_VALIDATOR":                     NonBlank,
		"NON_EMPTY_EL_VALIDATOR":                  NonEmpty,
		"NON_EMPTY_VALIDATOR":                     NonEmpty,
		"NON_NEGATIVE_INTEGER_VALIDATOR":          NonNegativeInteger,
		"NUMBER_VALIDATOR":                        Number,
		"PORT_VALIDATOR":                          Port,
		"POSITIVE_INTEGER_VALIDATOR":              PositiveInteger,
		"POSITIVE_LONG_VALIDATOR":                 PositiveLong,
		"REGULAR_EXPRESSION_VALIDATOR":            RegularExpression,
		"REGULAR_EXPRESSION_WITH_EL_VALIDATOR":    RegularExpression,
		"SINGLE_CHAR_VALIDATOR":                   SingleCharacter,
		"TIME_PERIOD_VALIDATOR":                   TimePeriod,
		"URI_LIST_VALIDATOR":                      ListOf(URI),
		"URI_VALIDATOR":                           URI,
		"URL_VALIDATOR":                           AbsoluteURL,
	}[name]
}

func require(ok bool, otherwise string) error {
	if ok {
		return nil
	}
	return errors.New(otherwise)
}
