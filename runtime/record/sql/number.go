package sql

import (
	"math"
	"math/big"
	"math/rand/v2"
	"strings"

	"millrace.dev/millrace/runtime/java"
	"millrace.dev/millrace/runtime/record"
)

const (
	maxPrecision = 38
	// quotientDigits is how many digits of a decimal quotient Calcite keeps.
	quotientDigits = 16
	// maxScale keeps a small query from making a huge number.
	maxScale = 1000
)

func addNumbers(all map[string]function) {
	for name, op := range map[string]byte{"+": '+', "-": '-', "*": '*', "/": '/', "%": '%', "MOD": '%'} {
		all[name] = function{2, 2, func(c call) expr { return operate(c, op) }}
	}
	all["unary -"] = keepingType(negate)
	all["ABS"] = keepingType(func(v value) value {
		if sign(v) < 0 {
			return negate(v)
		}
		return v
	})
	all["SIGN"] = keepingType(func(v value) value { return convert(record.IntValue(int32(sign(v))), record.TypeOf(v)) })
	for name, mode := range map[string]rounding{"ROUND": halfUp, "TRUNCATE": towardZero, "FLOOR": down, "CEIL": up, "CEILING": up} {
		all[name] = function{1, 2, func(c call) expr { return round(c, mode) }}
	}
	for name, f := range map[string]func(float64) float64{
		"SQRT": math.Sqrt, "CBRT": math.Cbrt, "LN": math.Log, "LOG10": math.Log10, "EXP": math.Exp,
		"SIN": math.Sin, "COS": math.Cos, "TAN": math.Tan, "ASIN": math.Asin, "ACOS": math.Acos, "ATAN": math.Atan,
		"COT":     func(x float64) float64 { return 1 / math.Tan(x) },
		"DEGREES": func(x float64) float64 { return x * (180 / math.Pi) },
		"RADIANS": func(x float64) float64 { return x * (math.Pi / 180) },
	} {
		all[name] = strictly(1, 1, record.Double, func(v row) value { return record.DoubleValue(f(number(v[0]).Float64())) })
	}
	for name, f := range map[string]func(x, y float64) float64{"POWER": math.Pow, "ATAN2": math.Atan2} {
		all[name] = strictly(2, 2, record.Double, func(v row) value {
			return record.DoubleValue(f(number(v[0]).Float64(), number(v[1]).Float64()))
		})
	}
	all["PI"] = function{0, 0, func(call) expr { return literal(record.DoubleValue(math.Pi)) }}
	all["RAND"] = strictly(0, 0, record.Double, func(row) value { return record.DoubleValue(rand.Float64()) })
}

// numberLiteral is exact unless it has an exponent.
func numberLiteral(text string) value {
	if strings.ContainsAny(text, "eE") {
		return convert(record.StringValue(text), record.Of(record.Double))
	}
	v, _ := parseNumber(text)
	if v.Kind() <= record.Long {
		return record.IntegerValue(v.Kind(), v.Int64())
	}
	return v
}

// parseNumber reads text as an integer or else as an exact decimal.
func parseNumber(text string) (value, bool) {
	v, ok := record.NumberValue(text)
	if ok && v.Kind().IsInteger() {
		return v, true
	}
	v, err := record.Coerce(record.StringValue(text), record.Of(record.Decimal), nil)
	if whole, ok := record.NumberValue(v.Text()); ok && whole.Kind().IsInteger() {
		return whole, true
	}
	return v, err == nil
}

// number returns a value that is not null as a number.
func number(v value) value {
	switch {
	case v.Kind().IsNumber():
		return v
	case v.Kind() == record.Timestamp:
		return record.LongValue(v.Int64())
	}
	n, ok := parseNumber(v.Text())
	if !ok {
		panic(failure("%s is not a number", java.Excerpt(v.Text())))
	}
	return n
}

// integer returns an argument that counts something. A null is 0.
func integer(v value) int {
	if v.IsNull() {
		return 0
	}
	return int(min(max(number(v).Int64(), math.MinInt32), math.MaxInt32))
}

// numeric returns e as a number. As in Calcite, text becomes a decimal.
func numeric(e expr) expr {
	switch kind := e.kind(); {
	case kind.IsNumber():
		return e
	case kind.IsText():
		return converted(e, record.Of(record.Decimal))
	}
	return e.mapped(nil, number)
}

func operate(c call, op byte) expr {
	if (op == '+' || op == '-') && c.args[0].kind() == record.Date && c.args[1].kind().IsInteger() {
		return c.strict(c.args[0].typ, func(v row) value {
			return record.DaysValue(arithmetic(op, record.LongValue(v[0].Days()), v[1]).Int64())
		})
	}
	c.args = []expr{numeric(c.args[0]), numeric(c.args[1])}
	return c.strict(arithmeticType(op, c.args[0].typ, c.args[1].typ), func(v row) value { return arithmetic(op, v[0], v[1]) })
}

func isBinary(kind record.Kind) bool { return kind == record.Float || kind == record.Double }

// arithmeticType is the type of what [arithmetic] gives.
func arithmeticType(op byte, a, b *record.Type) *record.Type {
	switch {
	case a == nil || b == nil:
		return nil
	case isBinary(a.Kind) || isBinary(b.Kind):
		return record.Of(record.Double)
	case a.Kind <= record.Long && b.Kind <= record.Long:
		return record.Of(record.Long)
	}
	scale := max(a.Scale, b.Scale)
	switch op {
	case '*':
		scale = a.Scale + b.Scale
	case '/':
		scale += quotientDigits
	}
	return record.DecimalOf(max(maxPrecision, scale+maxPrecision/2, a.Precision, b.Precision), scale)
}

func arithmetic(op byte, a, b value) value {
	switch {
	case isBinary(a.Kind()) || isBinary(b.Kind()):
		x, y := a.Float64(), b.Float64()
		if op == '%' {
			return record.DoubleValue(math.Mod(x, y))
		}
		return record.DoubleValue(basic(op, x, y))
	case (op == '/' || op == '%') && sign(b) == 0:
		panic(failure("division by zero"))
	case a.Kind() > record.Long || b.Kind() > record.Long:
		return decimalArithmetic(op, a, b)
	case op == '%':
		return record.LongValue(a.Int64() % b.Int64())
	}
	x, y := a.Int64(), b.Int64()
	result := basic(op, x, y)
	// A result that has wrapped round is at least 2^64 from the estimate.
	if math.Abs(basic(op, float64(x), float64(y))-float64(result)) > 1<<62 {
		panic(failure("%d %c %d does not fit a BIGINT; cast one of them to DECIMAL", x, op, y))
	}
	return record.LongValue(result)
}

func basic[T int64 | float64](op byte, x, y T) T {
	switch op {
	case '+':
		return x + y
	case '-':
		return x - y
	case '*':
		return x * y
	}
	return x / y
}

func decimalArithmetic(op byte, a, b value) value {
	x, scaleX := a.Decimal()
	y, scaleY := b.Decimal()
	if op == '*' {
		return record.DecimalValue(x.Mul(x, y), scaleX+scaleY)
	}
	scale := max(scaleX, scaleY)
	x.Mul(x, powerOfTen(scale-scaleX))
	y.Mul(y, powerOfTen(scale-scaleY))
	switch op {
	case '+':
		return record.DecimalValue(x.Add(x, y), scale)
	case '-':
		return record.DecimalValue(x.Sub(x, y), scale)
	case '%':
		return record.DecimalValue(x.Rem(x, y), scale)
	}
	// Sixteen significant digits, but never fewer places than the dividend has.
	exact := scale + quotientDigits + 2
	quotient := x.Quo(x.Mul(x, powerOfTen(exact)), y)
	whole := len(strings.TrimPrefix(quotient.String(), "-")) - exact
	places := min(max(quotientDigits-whole, scaleX), scale+quotientDigits)
	result := trimmed(rescaled(record.DecimalValue(quotient, exact), places, halfUp), places)
	if _, kept := result.Decimal(); kept < scaleX-scaleY {
		return record.DecimalValue(rescaled(result, scaleX-scaleY, halfUp), scaleX-scaleY)
	}
	return result
}

func powerOfTen(n int) *big.Int {
	if n <= 18 {
		return big.NewInt(int64(math.Pow10(n)))
	}
	return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil)
}

// trimmed returns a decimal without the zeros that end its fraction.
func trimmed(unscaled *big.Int, scale int) value {
	v := record.DecimalValue(unscaled, scale)
	if scale <= 0 {
		return v
	}
	return convert(record.StringValue(strings.TrimSuffix(strings.TrimRight(v.Text(), "0"), ".")), record.Of(record.Decimal))
}

func sign(v value) int { return record.CompareNumbers(v, record.IntValue(0)) }

func negate(v value) value {
	result := arithmetic('-', record.IntValue(0), v)
	if v.Kind() == record.Int && v.Int64() != math.MinInt32 {
		return record.IntValue(int32(result.Int64()))
	}
	return result
}

func keepingType(f func(value) value) function {
	return function{1, 1, func(c call) expr {
		e := numeric(c.args[0])
		return e.mapped(e.typ, f)
	}}
}

type rounding int

const (
	halfUp rounding = iota
	towardZero
	down
	up
)

// rescaled returns a finite number × 10^scale, as an integer.
func rescaled(v value, scale int, mode rounding) *big.Int {
	if scale < -maxScale || scale > maxScale {
		panic(failure("a number has at most %d decimal places, not %d", maxScale, scale))
	}
	digits, own := v.Decimal()
	if mode == halfUp || scale >= own {
		digits, _ = v.Unscaled(scale)
		return digits
	}
	_, rest := digits.QuoRem(digits, powerOfTen(own-scale), new(big.Int))
	if mode == down && rest.Sign() < 0 || mode == up && rest.Sign() > 0 {
		digits.Add(digits, big.NewInt(int64(rest.Sign())))
	}
	return digits
}

func round(c call, mode rounding) expr {
	if c.Option != "" {
		return roundTime(c, mode)
	}
	c.args[0] = numeric(c.args[0])
	return c.strict(c.args[0].typ, func(v row) value {
		places := 0
		if len(v) > 1 {
			places = integer(v[1])
		}
		kind := v[0].Kind()
		if !v[0].IsFinite() || kind.IsInteger() && places >= 0 {
			return v[0]
		}
		return convert(record.DecimalValue(rescaled(v[0], places, mode), places), record.Of(kind))
	})
}
