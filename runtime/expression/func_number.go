package expression

import (
	"errors"
	"fmt"
	"math"
	"strconv"

	"millrace.dev/millrace/runtime/java"
)

func numberFunctions() map[string]*function {
	return map[string]*function{
		"toNumber":  cast(WholeNumber),
		"toDecimal": cast(Decimal),
		"gt":        comparison(func(a, b int64) bool { return a > b }, func(a, b float64) bool { return a > b }),
		"ge":        comparison(func(a, b int64) bool { return a >= b }, func(a, b float64) bool { return a >= b }),
		"lt":        comparison(func(a, b int64) bool { return a < b }, func(a, b float64) bool { return a < b }),
		"le":        comparison(func(a, b int64) bool { return a <= b }, func(a, b float64) bool { return a <= b }),
		"plus":      arithmetic(false, func(a, b int64) int64 { return a + b }, func(a, b float64) float64 { return a + b }),
		"minus":     arithmetic(false, func(a, b int64) int64 { return a - b }, func(a, b float64) float64 { return a - b }),
		"multiply":  arithmetic(false, func(a, b int64) int64 { return a * b }, func(a, b float64) float64 { return a * b }),
		"divide":    arithmetic(true, func(a, b int64) int64 { return a / b }, func(a, b float64) float64 { return a / b }),
		"mod":       arithmetic(true, func(a, b int64) int64 { return a % b }, math.Mod),
		"toRadix":   {subject: WholeNumber, params: []Type{WholeNumber, WholeNumber}, optional: 1, result: String, ifNull: &null, nullArgs: nullPasses, apply: toRadix},
		"fromRadix": {subject: String, params: []Type{WholeNumber}, result: WholeNumber, ifNull: &null, nullArgs: nullAsSubject, apply: fromRadix},
	}
}

var errDivisionByZero = errors.New("division by zero")

func comparison(wholes func(a, b int64) bool, decimals func(a, b float64) bool) *function {
	return &function{
		subject: Number, params: []Type{Number}, result: Boolean, ifNull: &falseValue, nullArgs: nullAsSubject,
		apply: func(v value, args []value) (value, error) {
			if v.typ == Decimal || args[0].typ == Decimal {
				return boolValue(decimals(v.float(), args[0].float())), nil
			}
			return boolValue(wholes(v.n, args[0].n)), nil
		},
	}
}

// arithmetic works in decimals if either side is one. Whole numbers wrap around, as Java's do.
func arithmetic(divides bool, wholes func(a, b int64) int64, decimals func(a, b float64) float64) *function {
	return &function{
		subject: Number, params: []Type{Number}, result: Number, ifNull: &null, nullArgs: nullAsSubject,
		apply: func(v value, args []value) (value, error) {
			if v.typ == Decimal || args[0].typ == Decimal {
				return decimalValue(decimals(v.float(), args[0].float())), nil
			}
			if divides && args[0].n == 0 {
				return null, errDivisionByZero
			}
			return wholeValue(wholes(v.n, args[0].n)), nil
		},
	}
}

func isRadix(radix int) bool { return radix >= 2 && radix <= 36 }

func toRadix(v value, args []value) (value, error) {
	if args[0].isNull() {
		return null, nil
	}
	radix := asInt(args[0])
	if !isRadix(radix) {
		radix = 10 // as Long.toString does
	}
	digits := strconv.FormatInt(v.n, radix)
	if len(args) == 1 {
		return stringValue(digits), nil
	}
	zeros, err := repeated("0", max(0, asInt(args[1])-len(digits)))
	return stringValue(zeros + digits), err
}

func fromRadix(v value, args []value) (value, error) {
	radix := asInt(args[0])
	if !isRadix(radix) {
		return null, fmt.Errorf("the radix must be from 2 to 36, not %d", radix)
	}
	n, err := strconv.ParseInt(v.s, radix, 64)
	if err != nil {
		return null, fmt.Errorf("%s is not a 64-bit whole number in base %d", java.Excerpt(v.s), radix)
	}
	return wholeValue(n), nil
}
