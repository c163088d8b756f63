package jolt

import (
	"math"
	"math/big"
	"strconv"
	"strings"

	"github.com/cockroachdb/apd/v3"

	"millrace.dev/millrace/runtime/java"
)

// Whole numbers widen where Java's would wrap: from int32 to int64 to Digits.

func narrow(n int64) any {
	if n < math.MinInt32 || n > math.MaxInt32 {
		return n
	}
	return int32(n)
}

func fromBig(n *big.Int) any {
	if n.IsInt64() {
		return n.Int64()
	}
	return Digits(n.String())
}

// maxDigits is the longest number with which arithmetic is done. It is Jackson's limit too.
const maxDigits = 1000

// toBig returns a result of toLong.
func toBig(v any) *big.Int {
	if n, ok := v.(int64); ok {
		return big.NewInt(n)
	}
	if len(text(v)) > maxDigits {
		failf("a number has more than %d digits", maxDigits)
	}
	n, _ := new(big.Int).SetString(text(v), 10)
	return n
}

func onlyNumber(v any) any {
	switch v.(type) {
	case int32, int64, float64, Digits:
		return v
	}
	return nil
}

// isDouble reports whether Java would hold v as a Double.
func isDouble(v any) bool {
	if d, ok := v.(Digits); ok {
		return !d.isWhole()
	}
	_, ok := v.(float64)
	return ok
}

// toNumber returns a number as it is, and reads a string as one.
func toNumber(v any) any {
	s, ok := v.(string)
	if !ok {
		return onlyNumber(v)
	}
	if n, err := strconv.ParseInt(s, 10, 64); err == nil {
		return narrow(n)
	}
	f, err := java.ParseDouble(s)
	if err != nil {
		return nil
	}
	if len(s) <= maxDigits {
		if n, ok := new(big.Int).SetString(s, 10); ok {
			return fromBig(n)
		}
	}
	return f
}

// double returns the value of a number.
func double(v any) float64 {
	switch v := v.(type) {
	case int32:
		return float64(v)
	case int64:
		return float64(v)
	case float64:
		return v
	}
	f, _ := strconv.ParseFloat(text(v), 64)
	return f
}

func toDouble(v any) any {
	if v = toNumber(v); v == nil {
		return nil
	}
	return double(v)
}

func toLong(v any) any {
	v = toNumber(v)
	if n, ok := v.(int32); ok {
		return int64(n)
	}
	if !isDouble(v) {
		return v
	}
	f := double(v)
	if math.Abs(f) < 1<<63 || math.IsNaN(f) || math.IsInf(f, 0) {
		return java.DoubleToLong(f)
	}
	return Number(strconv.FormatFloat(f, 'f', -1, 64))
}

func toInteger(v any) any {
	v = toLong(v)
	if n, ok := v.(int64); ok {
		return narrow(n)
	}
	return v
}

func abs(v any) any {
	switch v := toNumber(v).(type) {
	case int32:
		return narrow(max(int64(v), -int64(v)))
	case int64:
		return fromBig(new(big.Int).Abs(big.NewInt(v)))
	case float64:
		return math.Abs(v)
	case Digits:
		return Digits(strings.TrimPrefix(string(v), "-"))
	}
	return nil
}

// extreme returns max for a sign of 1, and min for -1. Jolt compares numbers of
// different types without their fractions, and of two that then tie takes the whole one.
func extreme(sign int) func([]any) any {
	return func(items []any) any {
		var whole, fractional any
		for _, item := range items {
			switch n := toNumber(item); {
			case n == nil:
			case isDouble(n):
				if fractional == nil || float64(sign)*double(n) > float64(sign)*double(fractional) {
					fractional = n
				}
			case whole == nil || sign*compareWhole(n, whole) > 0:
				whole = n
			}
		}
		if whole == nil || fractional != nil && sign*compareWhole(fractional, whole) > 0 {
			return fractional
		}
		return whole
	}
}

func compareWhole(a, b any) int { return toBig(toLong(a)).Cmp(toBig(toLong(b))) }

func total(items []any) (sum float64, count int) {
	for _, item := range items {
		if n := toNumber(item); n != nil {
			sum, count = sum+double(n), count+1
		}
	}
	return sum, count
}

func doubleSum(items []any) any {
	sum, _ := total(items)
	return sum
}

func average(items []any) any {
	if sum, count := total(items); count > 0 {
		return sum / float64(count)
	}
	return nil
}

func wholeSum(convert func(any) any) func([]any) any {
	return func(items []any) any {
		sum := new(big.Int)
		for _, item := range items {
			if n := toLong(item); n != nil {
				sum.Add(sum, toBig(n))
			}
		}
		return convert(fromBig(sum))
	}
}

func longSubtract(a, b int64) any { return fromBig(new(big.Int).Sub(big.NewInt(a), big.NewInt(b))) }

func numberPair(items []any) (a, b any, ok bool) {
	if len(items) != 2 {
		return nil, nil, false
	}
	a, b = toNumber(items[0]), toNumber(items[1])
	return a, b, a != nil && b != nil
}

func multiply(items []any) any {
	switch a, b, ok := numberPair(items); {
	case !ok:
		return nil
	case isDouble(a) && isHuge(b) || isHuge(a) && isDouble(b):
		var product apd.Decimal
		must(apd.BaseContext.Mul(&product, decimal(a), decimal(b)))
		return Digits(product.String())
	case isDouble(a) || isDouble(b):
		return double(a) * double(b)
	default:
		return fromBig(new(big.Int).Mul(toBig(toLong(a)), toBig(toLong(b))))
	}
}

// isHuge reports whether Java would hold v as a BigInteger.
func isHuge(v any) bool {
	d, ok := v.(Digits)
	return ok && d.isWhole()
}

func decimal(v any) *apd.Decimal {
	d, _, err := apd.NewFromString(text(v))
	if err != nil || d.Form != apd.Finite {
		failf("%s is not a decimal number", java.Excerpt(text(v)))
	}
	return d
}

func divide(items []any) any {
	if a, b, ok := numberPair(items); ok && double(b) != 0 {
		return double(a) / double(b)
	}
	return nil
}

// asWritten is the decimal that a double is printed as, and asStored its exact
// binary value. Both are nil for NaN and the infinities.
func asWritten(f float64) *big.Rat {
	r, _ := new(big.Rat).SetString(strconv.FormatFloat(f, 'g', -1, 64))
	return r
}

func asStored(f float64) *big.Rat { return new(big.Rat).SetFloat64(f) }

// rounding makes a function of (digits, a, b) or (digits, mode, a, b) from one of (a, b).
func rounding(operate func([]any) any, exact func(float64) *big.Rat) func([]any) any {
	return func(items []any) any {
		digits, ok := items[0].(int32)
		operands, mode := items[1:], "HALF_UP"
		if len(operands) > 2 {
			operands, mode = operands[1:], strings.ToUpper(text(operands[0]))
		}
		if _, known := roundsAway(mode, 0, 0, false); !ok || !known || digits < -maxDigits || digits > maxDigits {
			return nil
		}
		result := operate(operands)
		if f, ok := result.(float64); ok {
			return round(exact(f), int64(digits), mode)
		}
		return result
	}
}

func round(r *big.Rat, digits int64, mode string) any {
	if r == nil {
		return nil
	}
	scale, _ := new(big.Rat).SetString("1e" + strconv.FormatInt(digits, 10))
	r.Mul(r, scale)
	whole, remainder := new(big.Int).QuoRem(r.Num(), r.Denom(), new(big.Int))
	if sign := remainder.Sign(); sign != 0 {
		if mode == "UNNECESSARY" {
			return nil
		}
		if away, _ := roundsAway(mode, sign, remainder.Lsh(remainder, 1).CmpAbs(r.Denom()), whole.Bit(0) == 1); away {
			whole.Add(whole, big.NewInt(int64(sign)))
		}
	}
	f, _ := r.Quo(r.SetInt(whole), scale).Float64()
	return f
}

// roundsAway reports whether one of Java's rounding modes moves away from zero.
// half compares what is cut off with one half.
func roundsAway(mode string, sign, half int, odd bool) (away, known bool) {
	switch mode {
	case "UP", "DOWN", "UNNECESSARY":
		return mode == "UP", true
	case "CEILING":
		return sign > 0, true
	case "FLOOR":
		return sign < 0, true
	case "HALF_UP":
		return half >= 0, true
	case "HALF_DOWN":
		return half > 0, true
	case "HALF_EVEN":
		return half > 0 || half == 0 && odd, true
	}
	return false, false
}
