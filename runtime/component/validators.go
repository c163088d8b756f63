package component

import (
	"errors"
	"fmt"
	"math"
	"net/url"
	"strconv"
	"strings"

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
func NonBlank(text string) error { return NonEmpty(strings.TrimSpace(text)) }

// Boolean accepts true and false, in any letter case.
func Boolean(text string) error {
	return require(strings.EqualFold(text, "true") || strings.EqualFold(text, "false"), "is neither true nor false")
}

// Between returns a validator of whole numbers from low to high.
func Between(low, high int64) Validator {
	return func(text string) error {
		n, err := strconv.ParseInt(text, 10, 64)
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

// Number accepts a decimal number.
func Number(text string) error {
	_, err := ParseFloat(text)
	return err
}

// TimePeriod accepts what [ParseDuration] does.
func TimePeriod(text string) error {
	_, err := ParseDuration(text)
	return err
}

// DataSize accepts what [ParseSize] does.
func DataSize(text string) error {
	_, err := ParseSize(text)
	return err
}

// CharacterSet accepts the name of one of Java's character sets.
func CharacterSet(text string) error { return Parses("a character set", java.Charset)(text) }

// RegularExpression accepts a Java regular expression.
func RegularExpression(text string) error { return Parses("a regular expression", ParseRegex)(text) }

// ParseRegex compiles a Java regular expression with no flags.
func ParseRegex(text string) (*java.Regex, error) { return java.CompileRegex(text, 0) }

// AbsoluteURL accepts a URL with a scheme.
func AbsoluteURL(text string) error {
	u, err := url.Parse(strings.TrimSpace(text))
	return require(err == nil && u.Scheme != "", "is not a URL with a scheme, such as https")
}

func require(ok bool, otherwise string) error {
	if ok {
		return nil
	}
	return errors.New(otherwise)
}
