package recordpath

import (
	"errors"
	"slices"
	"strings"

	"millrace.dev/millrace/runtime/java"
	"millrace.dev/millrace/runtime/record"
)

func testFunctions() map[string]function {
	textual := func(holds func(s, part string) bool) function {
		return mapping(2, 2, takeNulls, func(f *Field, p parameters) (record.Value, error) {
			return record.BoolValue(!f.Value.IsNull() && !p[0].IsNull() && holds(text(f.Value), text(p[0]))), nil
		})
	}
	matching := func(holds func(*java.Regex, string) (bool, error)) function {
		return prepared(2, 2, takeNulls, func(args []operand) (mapper, error) {
			compile, err := regexOf(args[1])
			return func(f *Field, p parameters) (record.Value, error) {
				if f.Value.IsNull() || p[0].IsNull() {
					return record.BoolValue(false), nil
				}
				regex, err := compile(text(p[0]))
				if err != nil {
					return record.Value{}, err
				}
				found, err := holds(regex, text(f.Value))
				return record.BoolValue(found), err
			}, err
		})
	}
	tests := map[string]function{
		"contains":      textual(strings.Contains),
		"startsWith":    textual(strings.HasPrefix),
		"endsWith":      textual(strings.HasSuffix),
		"matchesRegex":  matching((*java.Regex).Matches),
		"containsRegex": matching((*java.Regex).Contains),
		"isEmpty": mapping(1, 1, takeNulls, func(f *Field, _ parameters) (record.Value, error) {
			return record.BoolValue(text(f.Value) == ""), nil
		}),
		"isBlank": mapping(1, 1, takeNulls, func(f *Field, _ parameters) (record.Value, error) {
			return record.BoolValue(java.IsBlank(text(f.Value))), nil
		}),
		"not": prepared(1, 1, takeNulls, func(args []operand) (mapper, error) {
			if !args[0].test {
				return nil, errors.New("its argument must be a comparison, or a test such as isEmpty()")
			}
			return func(f *Field, _ parameters) (record.Value, error) { return record.BoolValue(!f.Value.Bool()), nil }, nil
		}),
	}
	for name, f := range tests {
		f.test = true
		tests[name] = f
	}
	return tests
}

// comparison compares each value on the left with the first on the right that
// is not null. With no such value, it selects nothing.
func comparison(operator string, left, right node) node {
	return func(s scope, dst []Field) ([]Field, error) {
		start := len(dst)
		dst, err := right(s, dst)
		if err != nil {
			return nil, err
		}
		at := slices.IndexFunc(dst[start:], func(f Field) bool { return !f.Value.IsNull() })
		if at < 0 {
			return dst[:start], nil
		}
		other := dst[start+at].Value
		dst, err = left(s, dst[:start])
		for i := start; i < len(dst); i++ {
			dst[i] = computed(operator, record.BoolValue(compare(operator, dst[i].Value, other)))
		}
		return dst, err
	}
}

func compare(operator string, a, b record.Value) bool {
	mixed := a.Kind().IsNumber() != b.Kind().IsNumber()
	switch {
	case a.IsNull():
		return false
	case operator == "=" && mixed:
		return a.Text() == b.Text()
	case operator == "=":
		return a.Equal(b)
	case operator == "!=":
		// As in NiFi, a number and a text never count as different.
		return !mixed && !a.Equal(b)
	}
	x, okA := number(a)
	y, okB := number(b)
	if !okA || !okB {
		return false
	}
	// NiFi compares whole parts only, unless one side is text with a fraction, such as '10.0'.
	if x.Kind() != record.BigInt && y.Kind() != record.BigInt &&
		(a.Kind().IsNumber() || x.Kind().IsInteger()) && (b.Kind().IsNumber() || y.Kind().IsInteger()) {
		x, y = record.LongValue(x.Int64()), record.LongValue(y.Int64())
	}
	order := record.CompareNumbers(x, y)
	return order < 0 && operator[0] == '<' || order > 0 && operator[0] == '>' || order == 0 && len(operator) == 2
}
