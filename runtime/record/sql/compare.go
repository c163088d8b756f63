package sql

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"
	"strconv"
	"strings"

	"millrace.dev/millrace/runtime/record"
)

func addComparisons(all map[string]function) {
	for _, operator := range []string{"=", "<>", "<", "<=", ">", ">="} {
		all[operator] = function{2, 2, func(c call) expr { return comparison(operator, c.args[0], c.args[1]) }}
	}
	all["BETWEEN"] = function{3, 3, func(c call) expr {
		return connective(false, []expr{comparison(">=", c.args[0], c.args[1]), comparison("<=", c.args[0], c.args[2])})
	}}
	all["IS DISTINCT FROM"] = function{2, 2, func(c call) expr {
		a, b := aligned(c.args[0], c.args[1]), aligned(c.args[1], c.args[0])
		return expr{typ: record.Of(record.Boolean), eval: func(row row) value {
			x, y := a.eval(row), b.eval(row)
			return record.BoolValue(x.IsNull() != y.IsNull() || !x.IsNull() && !equal(x, y))
		}}
	}}
	all["IN"] = function{2, many, in}
}

func comparison(operator string, left, right expr) expr {
	a, b := aligned(left, right).eval, aligned(right, left).eval
	ordered := operator != "=" && operator != "<>"
	// holds is the answer for less, equal and greater.
	holds := [3]bool{strings.Contains(operator, "<"), strings.Contains(operator, "="), strings.Contains(operator, ">")}
	return expr{typ: record.Of(record.Boolean), eval: func(row row) value {
		switch x, y := a(row), b(row); {
		case x.IsNull() || y.IsNull():
			return null
		case ordered:
			return record.BoolValue(holds[compare(x, y)+1])
		default:
			return record.BoolValue(equal(x, y) == holds[1])
		}
	}}
}

// aligned prepares e for being compared with other.
func aligned(e, other expr) expr {
	switch kind := other.kind(); {
	case e.kind() == record.Choice && kind.IsText() && e.typ.Option(record.String) != nil && e.typ.Option(record.Array) == nil:
		// In a column that holds 007 and 7, only the first is '007'.
		return converted(e, record.Of(record.String))
	case e.constant && e.kind() == record.Decimal && (kind == record.Float || kind == record.Double):
		return e.mapped(other.typ, func(v value) value { return record.DoubleValue(v.Float64()) })
	}
	return e
}

func in(c call) expr {
	const short = 8
	sought, list := c.args[0], c.args[1:]
	uniform := !slices.ContainsFunc(list, func(e expr) bool { return !e.constant || e.kind() != list[0].kind() })
	switch {
	case uniform && len(list) <= short && sought.kind().IsText() && list[0].kind().IsText():
		var texts []string
		for _, e := range list {
			if v := e.eval(nil); !v.IsNull() {
				texts = append(texts, v.Text())
			}
		}
		if len(texts) == len(list) {
			return sought.mapped(record.Of(record.Boolean), func(v value) value { return record.BoolValue(slices.Contains(texts, v.Text())) })
		}
	case uniform:
		set := &rowSet{run: c.run}
		var key, member evaluator
		for _, e := range list {
			key, member = hashable(sought, e)
			set.add(member(nil))
		}
		return expr{typ: record.Of(record.Boolean), eval: func(row row) value { return set.contains(key(row)) }}
	}
	var tests []expr
	for _, e := range list {
		tests = append(tests, comparison("=", sought, e))
	}
	return connective(true, tests)
}

// alike converts one of two values to the other's sort, where SQL would.
func alike(a, b value) (_, _ value, ok bool) {
	x, y := a.Kind(), b.Kind()
	switch {
	case x.IsNumber() && y.IsNumber(), x.IsText() && y.IsText(), x == y:
		return a, b, true
	case x.IsTemporal() || y.IsTemporal():
		kind := record.Timestamp
		if x == record.Time || y == record.Time {
			kind = record.Time
		}
		return toTemporal(a, kind), toTemporal(b, kind), true
	case y.IsText():
		b, a, ok = alike(b, a)
		return a, b, ok
	case x.IsText() && y.IsNumber():
		a, ok = parseNumber(a.Text())
		return a, b, ok
	case x.IsText() && y == record.Boolean:
		a, err := record.Coerce(a, record.Of(record.Boolean), nil)
		return a, b, err == nil
	}
	return a, b, false
}

func equal(a, b value) bool {
	a, b, ok := alike(a, b)
	return ok && a.Equal(b)
}

// compare orders two values that are not null, as -1, 0 or 1.
func compare(a, b value) int {
	if a.Kind().IsNumber() && b.Kind().IsNumber() {
		return record.CompareNumbers(a, b)
	}
	x, y, ok := alike(a, b)
	if !ok {
		panic(failure("cannot compare the %s %.60q with the %s %.60q", a.Kind(), a.Text(), b.Kind(), b.Text()))
	}
	return collate(x, y)
}

// collate is an order over all values that are not null, whatever their kinds.
func collate(a, b value) int {
	switch x, y := a.Kind(), b.Kind(); {
	case x.IsNumber() && y.IsNumber():
		return record.CompareNumbers(a, b)
	case x.IsTemporal() && y.IsTemporal():
		return a.Time().Compare(b.Time())
	case x != y && (!x.IsText() || !y.IsText()):
		return cmp.Compare(x, y)
	case x == record.Array:
		return slices.CompareFunc(a.Elements(), b.Elements(), collate)
	}
	return strings.Compare(a.Text(), b.Text())
}

// hashable returns evaluators whose values have the same key where a and b are equal.
func hashable(a, b expr) (_, _ evaluator) {
	a, b = aligned(a, b), aligned(b, a)
	x, y := a.kind(), b.kind()
	switch {
	case x.IsText() && y.IsText(), x.IsNumber() && y.IsNumber(), x == y && x != record.Null && x != record.Choice:
		return a.eval, b.eval
	case x == record.Time || x == record.Boolean:
		return a.eval, converted(b, a.typ).eval
	case y == record.Time || y == record.Boolean:
		return converted(a, b.typ).eval, b.eval
	case x.IsTemporal() || y.IsTemporal():
		return converted(a, record.Of(record.Timestamp)).eval, converted(b, record.Of(record.Timestamp)).eval
	}
	asNumber := func(v value) value {
		if v.Kind().IsText() {
			if number, ok := parseNumber(v.Text()); ok {
				return number
			}
		}
		return v
	}
	if x.IsNumber() || y.IsNumber() {
		return a.mapped(nil, asNumber).eval, b.mapped(nil, asNumber).eval
	}
	// Neither is known to be a number, so 7 meets '7' and '007' does not.
	asText := func(v value) value { return record.StringValue(textOf(v)) }
	return a.mapped(nil, asText).eval, b.mapped(nil, asText).eval
}

// appendKey appends bytes that are the same for rows that are not distinct.
func appendKey(key []byte, values row) []byte {
	for _, v := range values {
		start := len(key)
		switch kind := v.Kind(); {
		case kind.IsNumber():
			key = appendNumberKey(append(key, byte(record.Int)), v)
		case kind.IsText():
			key = append(append(key, byte(record.String)), v.Text()...)
		case kind == record.Array:
			key = appendKey(append(key, byte(kind)), v.Elements())
		case kind.IsContainer():
			members := v.Members()
			slices.SortFunc(members, func(a, b record.Entry) int { return strings.Compare(a.Key, b.Key) })
			for _, member := range members {
				if !member.Value.IsNull() {
					key = appendKey(key, row{record.StringValue(member.Key), member.Value})
				}
			}
		case kind == record.Timestamp:
			key = binary.AppendVarint(binary.AppendVarint(append(key, byte(kind)), v.Time().Unix()), int64(v.Time().Nanosecond()))
		default:
			key = v.AppendText(append(key, byte(kind)))
		}
		key = binary.LittleEndian.AppendUint32(key, uint32(len(key)-start))
	}
	return key
}

func appendNumberKey(key []byte, v value) []byte {
	switch kind := v.Kind(); {
	case kind <= record.Long:
		return strconv.AppendInt(key, v.Int64(), 10)
	case kind == record.Float || kind == record.Double:
		if f := v.Float64(); math.Abs(f) > 0 || math.IsNaN(f) {
			return strconv.AppendFloat(key, f, 'f', -1, 64)
		}
		return append(key, '0')
	}
	return trimmed(v.Decimal()).AppendText(key)
}
