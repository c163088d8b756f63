package expression

import (
	"errors"
	"slices"
	"strconv"

	"millrace.dev/millrace/runtime/java"
)

func logicFunctions() map[string]*function {
	return map[string]*function{
		"isNull":           testValue(value.isNull),
		"notNull":          testValue(func(v value) bool { return !v.isNull() }),
		"isEmpty":          testValue(isBlank),
		"equalsIgnoreCase": testText(java.EqualsIgnoreCase),
		"equals":           {params: []Type{untyped}, result: Boolean, ifNull: &falseValue, nullArgs: nullAsSubject, apply: equals},
		"in":               {subject: String, params: []Type{String}, variadic: true, result: Boolean, ifNull: &falseValue, nullArgs: nullPasses, apply: in},
		"not":              {subject: Boolean, result: Boolean, apply: not},
		"and":              orElse(Boolean, func(v value) bool { return v == falseValue }),
		"or":               orElse(Boolean, value.isTrue),
		"replaceNull":      orElse(String, func(v value) bool { return !v.isNull() }),
		"replaceEmpty":     orElse(String, func(v value) bool { return !isBlank(v) }),
		"ifElse":           {subject: Boolean, params: []Type{String, String}, result: String, bind: ifElse},
	}
}

func testValue(test func(value) bool) *function {
	return &function{subject: String, result: Boolean, apply: func(v value, _ []value) (value, error) {
		return boolValue(test(v)), nil
	}}
}

func isBlank(v value) bool { return java.IsBlank(v.s) }

// equals compares values of different types by their text, and a Date by its milliseconds. So 1 equals '1'
// and does not equal 1.0.
func equals(a value, args []value) (value, error) {
	b := args[0]
	if a.typ == b.typ && a.typ != Decimal {
		return boolValue(a == b), nil
	}
	if b.typ == WholeNumber || b.typ == Date {
		a, b = b, a
	}
	switch {
	case a.typ != WholeNumber && a.typ != Date:
		return boolValue(a.text() == b.text()), nil
	case b.typ == WholeNumber || b.typ == Date:
		return boolValue(a.n == b.n), nil
	}
	var buf [20]byte
	return boolValue(string(strconv.AppendInt(buf[:0], a.n, 10)) == b.text()), nil
}

func in(v value, args []value) (value, error) { return boolValue(slices.Contains(args, v)), nil }

func not(v value, _ []value) (value, error) {
	if v.isNull() {
		return null, errors.New("the subject has no value; test for that with isNull or equals")
	}
	return boolValue(!v.isTrue()), nil
}

// orElse is a function that gives its subject if keep says so, and only otherwise evaluates its argument.
func orElse(typ Type, keep func(value) bool) *function {
	return &function{subject: typ, params: []Type{typ}, result: typ, bind: func(subject operand, args []operand) (evaluator, error) {
		return func(e *env) (value, error) {
			if v, err := subject.eval(e); err != nil || keep(v) {
				return v, err
			}
			return args[0].eval(e)
		}, nil
	}}
}

func ifElse(subject operand, args []operand) (evaluator, error) {
	return func(e *env) (value, error) {
		v, err := subject.eval(e)
		switch {
		case err != nil:
			return null, err
		case v.isTrue():
			return args[0].eval(e)
		}
		return args[1].eval(e)
	}, nil
}
