package xpath

import (
	"cmp"
	"math"
	"strconv"
	"strings"
)

const space = " \t\r\n"

// String returns a value's text. That of some nodes is the first one's.
func String(value any) string {
	switch v := value.(type) {
	case []*Node:
		if len(v) == 0 {
			return ""
		}
		return v[0].String()
	case float64:
		if math.IsInf(v, 0) {
			return strings.ToUpper(strings.TrimPrefix(strconv.FormatFloat(v, 'f', -1, 64), "+"))
		}
		return strconv.FormatFloat(v+0, 'f', -1, 64) // Adding zero drops the sign of one.
	case bool:
		return strconv.FormatBool(v)
	}
	return value.(string)
}

func toNumber(value any) float64 {
	switch v := value.(type) {
	case float64:
		return v
	case bool:
		if v {
			return 1
		}
		return 0
	}
	text := strings.Trim(String(value), space)
	// Go also reads hexadecimal, and words such as "infinity".
	if n, err := strconv.ParseFloat(text, 64); err == nil && (strings.Trim(text, "0123456789+-.eE") == "" || strings.TrimPrefix(text, "-") == "INF") {
		return n
	}
	return math.NaN()
}

func toBool(value any) bool {
	switch v := value.(type) {
	case []*Node:
		return len(v) > 0
	case float64:
		return v != 0 && !math.IsNaN(v)
	case string:
		return v != ""
	}
	return value.(bool)
}

func toNodes(value any) []*Node {
	nodes, ok := value.([]*Node)
	if !ok {
		fail("%.40q stands where nodes are needed", String(value))
	}
	return nodes
}

// compare reports whether any item of a stands in a relation to any item of b.
func compare(relation string, a, b any) bool {
	_, logical := a.(bool)
	if _, other := b.(bool); logical || other {
		return holds(relation, toNumber(toBool(a)), toNumber(toBool(b)))
	}
	_, numeric := a.(float64)
	if _, other := b.(float64); numeric || other {
		return anyPair(relation, items(a, toNumber), items(b, toNumber))
	}
	return anyPair(relation, items(a, String), items(b, String))
}

func items[T any](value any, convert func(any) T) []T {
	nodes, ok := value.([]*Node)
	if !ok {
		return []T{convert(value)}
	}
	all := make([]T, len(nodes))
	for i, n := range nodes {
		all[i] = convert(n.String())
	}
	return all
}

func anyPair[T cmp.Ordered](relation string, left, right []T) bool {
	for _, a := range left {
		for _, b := range right {
			if holds(relation, a, b) {
				return true
			}
		}
	}
	return false
}

func holds[T cmp.Ordered](relation string, a, b T) bool {
	switch relation {
	case "=":
		return a == b
	case "!=":
		return a != b
	case "<":
		return a < b
	case "<=":
		return a <= b
	case ">":
		return a > b
	}
	return a >= b
}

func operate(operator string, left, right expr) expr {
	arithmetic := func(do func(a, b float64) float64) expr {
		return func(f focus) any { return do(toNumber(left(f)), toNumber(right(f))) }
	}
	switch operator {
	case "or":
		return func(f focus) any { return toBool(left(f)) || toBool(right(f)) }
	case "and":
		return func(f focus) any { return toBool(left(f)) && toBool(right(f)) }
	case "|":
		return func(f focus) any { return inOrder(append(toNodes(left(f)), toNodes(right(f))...)) }
	case "+":
		return arithmetic(func(a, b float64) float64 { return a + b })
	case "-":
		return arithmetic(func(a, b float64) float64 { return a - b })
	case "*":
		return arithmetic(func(a, b float64) float64 { return a * b })
	case "div":
		return arithmetic(func(a, b float64) float64 { return a / b })
	case "mod":
		return arithmetic(math.Mod)
	}
	return func(f focus) any { return compare(operator, left(f), right(f)) }
}
