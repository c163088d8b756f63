package expression

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"

	"millrace.dev/millrace/runtime/java"
)

func textFunctions() map[string]*function {
	return map[string]*function{
		"toString":            cast(String),
		"toUpper":             mapText(null, java.ToUpper),
		"toLower":             mapText(null, java.ToLower),
		"trim":                mapText(null, java.Trim),
		"append":              editText(func(s, suffix string) string { return s + suffix }),
		"prepend":             editText(func(s, prefix string) string { return prefix + s }),
		"substringBefore":     cutText(strings.Index, false, nullPasses),
		"substringAfter":      cutText(strings.Index, true, nullPasses),
		"substringBeforeLast": cutText(strings.LastIndex, false, nullFails),
		"substringAfterLast":  cutText(strings.LastIndex, true, nullFails),
		"padLeft":             pad(func(s, padding string) string { return padding + s }),
		"padRight":            pad(func(s, padding string) string { return s + padding }),
		"evaluateELString":    {subject: String, result: String, varies: true, bind: evaluateNested},
		"length":              {subject: String, result: WholeNumber, apply: length},
		"substring":           {subject: String, params: []Type{WholeNumber, WholeNumber}, optional: 1, result: String, ifNull: &emptyText, apply: substring},
		"repeat":              {subject: String, params: []Type{WholeNumber, WholeNumber}, optional: 1, result: String, ifNull: &emptyText, varies: true, apply: repeat},
		"replace":             {subject: String, params: []Type{String, String}, result: String, ifNull: &null, apply: replace},
	}
}

// asInt is Java's cast from long to int, which NiFi applies to indexes and counts.
func asInt(v value) int { return int(int32(v.n)) }

func length(v value, _ []value) (value, error) { return wholeValue(int64(java.Length(v.s))), nil }

// substring gives nothing for an index that is out of range.
func substring(v value, args []value) (value, error) {
	var end int
	if len(args) == 2 {
		end = asInt(args[1])
	} else {
		end = java.Length(v.s)
	}
	s, _ := java.Substring(v.s, asInt(args[0]), end)
	return stringValue(s), nil
}

// cutText keeps what comes before or after a separator, and the whole subject if that is not found.
func cutText(index func(s, separator string) int, after bool, nullArgs nullRule) *function {
	return &function{
		subject: String, params: []Type{String}, result: String, ifNull: &emptyText, nullArgs: nullArgs,
		apply: func(v value, args []value) (value, error) {
			separator := args[0].s
			switch i := index(v.s, separator); {
			case i < 0 || separator == "":
				return v, nil
			case after:
				return stringValue(v.s[i+len(separator):]), nil
			default:
				return stringValue(v.s[:i]), nil
			}
		},
	}
}

func pad(attach func(s, padding string) string) *function {
	return &function{
		subject: String, params: []Type{WholeNumber, String}, optional: 1, result: String, ifNull: &null, nullArgs: nullPasses,
		apply: func(v value, args []value) (value, error) {
			width, have := args[0].n, int64(java.Length(v.s))
			if width <= have || width > math.MaxInt32 {
				return v, nil
			}
			filler, missing := "_", int(width-have)
			if len(args) == 2 && args[1].s != "" {
				filler = args[1].s
			}
			size := java.Length(filler)
			whole, err := repeated(filler, missing/size)
			rest, _ := java.Substring(filler, 0, missing%size)
			return stringValue(attach(v.s, whole+rest)), err
		},
	}
}

func repeated(s string, count int) (string, error) {
	if len(s)*count > maxText {
		return "", errTooLong
	}
	return strings.Repeat(s, count), nil
}

// repeat with two arguments picks a count between them at random.
func repeat(v value, args []value) (value, error) {
	least, most := asInt(args[0]), asInt(args[len(args)-1])
	if least < 1 {
		return null, fmt.Errorf("the count must be at least 1, not %d", least)
	}
	if most < least {
		return null, fmt.Errorf("the least count, %d, is above the greatest, %d", least, most)
	}
	s, err := repeated(v.s, least+rand.IntN(most-least+1))
	return stringValue(s), err
}

func replace(v value, args []value) (value, error) {
	old, replacement := args[0].s, args[1].s
	if growth := len(replacement) - len(old); growth*len(v.s) > maxText && growth*strings.Count(v.s, old) > maxText {
		return null, errTooLong
	}
	return stringValue(strings.ReplaceAll(v.s, old, replacement)), nil
}
