package expression

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"math/bits"
	"math/rand/v2"
	"slices"

	"millrace.dev/millrace/runtime/java"
	"millrace.dev/millrace/runtime/suggest"
)

// A mathSignature picks a method of java.lang.Math. NiFi matches types exactly, so sqrt takes no whole number.
type mathSignature struct {
	name          string
	first, second Type
}

type mathMethod func(a, b value) (value, error)

var errOverflow = errors.New("the result does not fit in a whole number")

func mathFunctions() map[string]*function {
	methods := map[mathSignature]mathMethod{}
	addDecimalMethods(methods)
	addWholeMethods(methods)
	return map[string]*function{"math": {
		subject: Number, params: []Type{String, Number}, optional: 1, result: Number, ifNull: &null, nullArgs: nullAsSubject,
		apply: func(v value, args []value) (value, error) {
			other := null
			if len(args) == 2 {
				other = args[1]
			}
			method, ok := methods[mathSignature{args[0].s, v.typ, other.typ}]
			if !ok {
				return null, noMethod(methods, args[0].s)
			}
			return method(v, other)
		},
	}}
}

// mathSource is math without a subject.
func mathSource(_ value, args []value) (value, error) {
	switch {
	case args[0].isNull():
		return null, nil
	case args[0].s == "random":
		return decimalValue(rand.Float64()), nil
	}
	return null, fmt.Errorf("only random works without a subject, not %s", java.Excerpt(args[0].s))
}

func noMethod(methods map[mathSignature]mathMethod, name string) error {
	var names, forms []string
	for signature := range methods {
		names = append(names, signature.name)
		if signature.name == name && signature.second == untyped {
			forms = append(forms, signature.first.String())
		} else if signature.name == name {
			forms = append(forms, fmt.Sprintf("%s and %s", signature.first, signature.second))
		}
	}
	if len(forms) == 0 {
		slices.Sort(names)
		return fmt.Errorf("unknown method %s%s", java.Excerpt(name), suggest.Hint(name, slices.Compact(names)))
	}
	return fmt.Errorf("%s takes %s; convert with toDecimal or toNumber", name, slices.Min(forms))
}

func addDecimalMethods(methods map[mathSignature]mathMethod) {
	for name, f := range map[string]func(float64) float64{
		"abs": math.Abs, "ceil": math.Ceil, "floor": math.Floor, "rint": math.RoundToEven, "sqrt": math.Sqrt, "cbrt": math.Cbrt,
		"exp": math.Exp, "expm1": math.Expm1, "log": math.Log, "log1p": math.Log1p, "log10": log10,
		"sin": math.Sin, "cos": math.Cos, "tan": math.Tan, "asin": math.Asin, "acos": math.Acos, "atan": math.Atan,
		"sinh": math.Sinh, "cosh": math.Cosh, "tanh": math.Tanh, "signum": signum, "ulp": ulp,
		"toDegrees": func(x float64) float64 { return x * (180 / math.Pi) },
		"toRadians": func(x float64) float64 { return x * (math.Pi / 180) },
		"nextUp":    func(x float64) float64 { return math.Nextafter(x, math.Inf(1)) },
		"nextDown":  func(x float64) float64 { return math.Nextafter(x, math.Inf(-1)) },
	} {
		methods[mathSignature{name, Decimal, untyped}] = func(a, _ value) (value, error) { return decimalValue(f(a.float())), nil }
	}
	for name, f := range map[string]func(a, b float64) float64{
		"pow": pow, "atan2": math.Atan2, "hypot": math.Hypot, "IEEEremainder": math.Remainder,
		"copySign": math.Copysign, "nextAfter": math.Nextafter,
		"max": func(a, b float64) float64 { return max(a, b) },
		"min": func(a, b float64) float64 { return min(a, b) },
	} {
		methods[mathSignature{name, Decimal, Decimal}] = func(a, b value) (value, error) { return decimalValue(f(a.float(), b.float())), nil }
	}
	methods[mathSignature{"round", Decimal, untyped}] = func(a, _ value) (value, error) {
		rounded := math.Floor(a.float())
		if a.float()-rounded >= 0.5 {
			rounded++
		}
		return wholeValue(java.DoubleToLong(rounded)), nil
	}
	methods[mathSignature{"getExponent", Decimal, untyped}] = func(a, _ value) (value, error) {
		return wholeValue(a.n>>52&0x7ff - 1023), nil
	}
	methods[mathSignature{"scalb", Decimal, WholeNumber}] = func(a, b value) (value, error) {
		return decimalValue(math.Ldexp(a.float(), asInt(b))), nil
	}
}

func addWholeMethods(methods map[mathSignature]mathMethod) {
	add := func(name string, second Type, f func(a, b int64) (int64, error)) {
		methods[mathSignature{name, WholeNumber, second}] = func(a, b value) (value, error) {
			n, err := f(a.n, b.n)
			return wholeValue(n), err
		}
	}
	add("abs", untyped, func(a, _ int64) (int64, error) { return max(a, -a), nil })
	add("absExact", untyped, func(a, _ int64) (int64, error) { return multiplyExact(a, a>>63|1) })
	add("negateExact", untyped, func(a, _ int64) (int64, error) { return multiplyExact(a, -1) })
	add("incrementExact", untyped, func(a, _ int64) (int64, error) { return addExact(a, 1) })
	add("decrementExact", untyped, func(a, _ int64) (int64, error) { return addExact(a, -1) })
	add("toIntExact", untyped, func(a, _ int64) (int64, error) { return exact(a, a == int64(int32(a))) })
	add("max", WholeNumber, func(a, b int64) (int64, error) { return max(a, b), nil })
	add("min", WholeNumber, func(a, b int64) (int64, error) { return min(a, b), nil })
	add("addExact", WholeNumber, addExact)
	add("subtractExact", WholeNumber, func(a, b int64) (int64, error) { return exact(a-b, (a-b < a) == (b > 0)) })
	add("multiplyExact", WholeNumber, multiplyExact)
	add("unsignedMultiplyHigh", WholeNumber, func(a, b int64) (int64, error) { return unsignedHigh(a, b), nil })
	add("multiplyHigh", WholeNumber, func(a, b int64) (int64, error) { return unsignedHigh(a, b) - a>>63&b - b>>63&a, nil })

	for name, quotient := range map[string]func(a, b int64) int64{"floor": floorDiv, "ceil": ceilDiv} {
		add(name+"Div", WholeNumber, dividing(false, quotient))
		add(name+"DivExact", WholeNumber, dividing(true, quotient))
		add(name+"Mod", WholeNumber, dividing(false, func(a, b int64) int64 { return a - b*quotient(a, b) }))
	}
	add("divideExact", WholeNumber, dividing(true, func(a, b int64) int64 { return a / b }))
}

func exact(n int64, fits bool) (int64, error) {
	if !fits {
		return 0, errOverflow
	}
	return n, nil
}

func addExact(a, b int64) (int64, error) { return exact(a+b, (a+b > a) == (b > 0)) }

func multiplyExact(a, b int64) (int64, error) {
	return exact(a*b, b == 0 || a*b/b == a && (a != math.MinInt64 || b != -1))
}

func unsignedHigh(a, b int64) int64 {
	high, _ := bits.Mul64(uint64(a), uint64(b))
	return int64(high)
}

func dividing(checked bool, f func(a, b int64) int64) func(a, b int64) (int64, error) {
	return func(a, b int64) (int64, error) {
		if b == 0 {
			return 0, errDivisionByZero
		}
		return exact(f(a, b), !checked || a != math.MinInt64 || b != -1)
	}
}

func floorDiv(a, b int64) int64 {
	if a%b != 0 && a^b < 0 {
		return a/b - 1
	}
	return a / b
}

func ceilDiv(a, b int64) int64 {
	if a%b != 0 && a^b >= 0 {
		return a/b + 1
	}
	return a / b
}

func signum(x float64) float64 {
	if x == 0 || math.IsNaN(x) {
		return x
	}
	return math.Copysign(1, x)
}

func ulp(x float64) float64 {
	switch x = math.Abs(x); {
	case math.IsInf(x, 0):
		return x
	case x == math.MaxFloat64:
		return x - math.Nextafter(x, 0)
	}
	return math.Nextafter(x, math.Inf(1)) - x
}

// log10 is exact for powers of ten, as Java's is. Go's gives 2.9999999999999996 for 1000.
func log10(x float64) float64 {
	log := math.Log(x) / math.Ln10
	if whole := math.Round(log); math.Abs(whole) < 400 && math.Pow10(int(whole)) == x {
		return whole
	}
	return log
}

// pow rounds once for a whole exponent, where Go's rounds at each multiplication and strays from Java's.
func pow(x, y float64) float64 {
	result := math.Pow(x, y)
	if math.IsNaN(y) || math.IsInf(y, 0) && math.Abs(x) == 1 {
		return math.NaN()
	}
	if y != math.Trunc(y) || math.Abs(y) > 1<<20 || result == 0 || math.IsInf(result, 0) || math.IsNaN(result) || y == 0 {
		return result
	}
	const precision = 128
	product, base := big.NewFloat(1).SetPrec(precision), big.NewFloat(x).SetPrec(precision)
	for n := int(math.Abs(y)); n > 0; n /= 2 {
		if n%2 == 1 {
			product.Mul(product, base)
		}
		base.Mul(base, base)
	}
	if y < 0 {
		product.Quo(big.NewFloat(1), product)
	}
	result, _ = product.Float64()
	return result
}
