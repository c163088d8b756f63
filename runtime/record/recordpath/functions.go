package recordpath

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"strings"
	"sync"
	"sync/atomic"

	"millrace.dev/millrace/runtime/java"
	"millrace.dev/millrace/runtime/record"
)

type function struct {
	least, most int
	build       func(args []operand) (node, error)
	test        bool
}

const unlimited = math.MaxInt

var functions = sync.OnceValue(func() map[string]function {
	all := textFunctions()
	maps.Copy(all, conversionFunctions())
	maps.Copy(all, collectionFunctions())
	maps.Copy(all, testFunctions())
	maps.Copy(all, map[string]function{
		"add":      arithmetic("add", func(a, b int64) int64 { return a + b }, func(a, b float64) float64 { return a + b }),
		"subtract": arithmetic("subtract", func(a, b int64) int64 { return a - b }, func(a, b float64) float64 { return a - b }),
		"multiply": arithmetic("multiply", func(a, b int64) int64 { return a * b }, func(a, b float64) float64 { return a * b }),
		"divide":   arithmetic("divide", func(a, b int64) int64 { return a / b }, func(a, b float64) float64 { return a / b }),
	})
	return all
})

// parameters are the first values of a function's arguments after its subject.
// Those that are not given, or select nothing, are missing.
type parameters [2]record.Value

// A mapper computes one value from each that its subject selects.
type mapper func(subject *Field, p parameters) (record.Value, error)

// Whether a mapper is given the nulls that its subject selects.
const skipNulls, takeNulls = false, true

func mapping(least, most int, nulls bool, apply mapper) function {
	return prepared(least, most, nulls, func([]operand) (mapper, error) { return apply, nil })
}

// prepared is mapping for a function that does some work once for each call site.
func prepared(least, most int, nulls bool, prepare func(args []operand) (mapper, error)) function {
	return function{least: least, most: most, build: func(args []operand) (node, error) {
		apply, err := prepare(args)
		return func(s scope, dst []Field) ([]Field, error) {
			var p parameters
			for i, arg := range args[1:] {
				if arg.literal != nil {
					p[i] = *arg.literal
				} else if f, _, err := first(arg.node, s, dst); err != nil {
					return nil, err
				} else {
					p[i] = f.Value
				}
			}
			kept := len(dst)
			dst, err := args[0].node(s, dst)
			if err != nil {
				return nil, err
			}
			for i := kept; i < len(dst); i++ {
				if subject := &dst[i]; nulls || !subject.Value.IsNull() {
					v, err := apply(subject, p)
					if err != nil {
						return nil, err
					}
					if subject.become(v); kept < i {
						dst[kept] = *subject
					}
					kept++
				}
			}
			return dst[:kept], nil
		}, err
	}}
}

// remembered returns parse with a memory of its last answer, since an argument
// is nearly always the same for every record.
func remembered[T any](parse func(string) (T, error)) func(string) (T, error) {
	type answer struct {
		text  string
		value T
		err   error
	}
	var last atomic.Pointer[answer]
	return func(text string) (T, error) {
		a := last.Load()
		if a == nil || a.text != text {
			a = &answer{text: strings.Clone(text)}
			a.value, a.err = parse(a.text)
			last.Store(a)
		}
		return a.value, a.err
	}
}

// regexOf returns a compiler for an argument, which is checked now if it is a literal.
func regexOf(arg operand) (compile func(string) (*java.Regex, error), err error) {
	compile = remembered(func(text string) (*java.Regex, error) { return java.CompileRegex(text, 0) })
	if arg.literal != nil {
		_, err = compile(arg.literal.Text())
	}
	return compile, err
}

// text returns a value as NiFi's functions see it, which is milliseconds for a temporal one.
func text(v record.Value) string {
	s, _ := record.Coerce(v, record.Of(record.String), nil)
	return s.Text()
}

// number returns v as a number, if it is one or spells one.
func number(v record.Value) (record.Value, bool) {
	switch kind := v.Kind(); {
	case kind.IsNumber():
		return v, true
	case kind.IsTemporal():
		return record.LongValue(v.Int64()), true
	case !kind.IsText() || v.Text() == "" || v.Text()[len(v.Text())-1] > '9':
		return v, false
	}
	if n, err := java.ParseLong(v.Text()); err == nil {
		return record.LongValue(n), true
	}
	if exact, ok := record.NumberValue(v.Text()); ok {
		return exact, true
	}
	f, err := java.ParseDouble(v.Text())
	return record.DoubleValue(f), err == nil
}

func toNumber(f *Field, _ parameters) (record.Value, error) {
	n, ok := number(f.Value)
	if !ok && !f.Value.IsNull() {
		return n, fmt.Errorf("%s is not a number", java.Excerpt(f.Value.Text()))
	}
	return n, nil
}

// arithmetic works on the first value of each side. As in Java, long integers wrap around.
func arithmetic(name string, whole func(a, b int64) int64, fractional func(a, b float64) float64) function {
	return function{least: 2, most: 2, build: func(args []operand) (node, error) {
		return func(s scope, dst []Field) ([]Field, error) {
			left, _, leftErr := first(args[0].node, s, dst)
			right, _, rightErr := first(args[1].node, s, dst)
			if err := cmp.Or(leftErr, rightErr); err != nil || left.Value.IsNull() || right.Value.IsNull() {
				return dst, err
			}
			a, leftErr := toNumber(&left, parameters{})
			b, rightErr := toNumber(&right, parameters{})
			switch err := cmp.Or(leftErr, rightErr); {
			case err != nil:
				return nil, fmt.Errorf("%s: %w", name, err)
			case name == "divide" && b.Float64() == 0:
				return nil, errors.New("divide: the divisor is zero")
			case a.Kind() <= record.Long && b.Kind() <= record.Long:
				return append(dst, computed(name, record.LongValue(whole(a.Int64(), b.Int64())))), nil
			default:
				return append(dst, computed(name, record.DoubleValue(fractional(a.Float64(), b.Float64())))), nil
			}
		}, nil
	}}
}
