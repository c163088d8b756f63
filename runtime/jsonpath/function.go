package jsonpath

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"millrace.dev/millrace/runtime/java"
)

// call applies a step's function to v.
func (s *scope) call(c *step, v Value) (result Value, err error) {
	name := c.names[0]
	if c.subject != nil {
		if v, err = c.subject.read(s, s.root, false); err != nil {
			return Value{}, err
		}
	}
	arguments := make([]Value, len(c.arguments))
	for i, argument := range c.arguments {
		if arguments[i] = argument.value(s, s.root); arguments[i].Kind() == Missing {
			return Value{}, ErrNotFound
		}
	}
	switch name {
	case "length", "size":
		if len(arguments) > 0 {
			v = arguments[0]
		}
		if !v.IsContainer() {
			return NullValue(), nil
		}
		return Value{strconv.Itoa(v.Len()), computed}, nil
	case "keys":
		return keys(v), nil
	case "concat":
		return concat(v, arguments), nil
	case "append":
		if v.Kind() != Array {
			return v, nil
		}
		return arrayOf(append(v.elements(), arguments...)), nil
	case "first":
		return pick(name, v, 0)
	case "last":
		return pick(name, v, -1)
	case "index":
		if indexes := numbers(flatten(arguments)); len(indexes) > 0 {
			return pick(name, v, int(java.DoubleToLong(indexes[0])))
		}
		return Value{}, fmt.Errorf("%s() needs a number as its argument", name)
	case "min", "max", "sum", "avg", "stddev":
		if v.Kind() == Array {
			arguments = slices.Insert(arguments, 0, v)
		}
		return aggregate(name, numbers(flatten(arguments)))
	}
	return Value{}, fmt.Errorf("%s() is not a JSON path function; write a key that has parentheses as ['key']", name)
}

func keys(v Value) Value {
	if v.Kind() != Object {
		return NullValue()
	}
	var names []Value
	for name := range v.children {
		names = append(names, StringValue(name))
	}
	return arrayOf(names)
}

// concat joins an array's strings, and then arguments of any kind.
func concat(v Value, arguments []Value) Value {
	var text strings.Builder
	if v.Kind() == Array {
		for _, element := range v.children {
			if element.Kind() == String {
				text.WriteString(element.unquoted())
			}
		}
	}
	for _, argument := range flatten(arguments) {
		if argument.Kind() != Null {
			text.WriteString(argument.Text())
		}
	}
	return StringValue(text.String())
}

func pick(function string, v Value, index int) (Value, error) {
	if v.Kind() != Array {
		return Value{}, fmt.Errorf("%s() needs an array, and the path leads to %s", function, v.Kind())
	}
	element := v.element(index)
	if element.Kind() == Missing {
		return Value{}, fmt.Errorf("%s() is outside an array of %d elements", function, v.Len())
	}
	return element, nil
}

func aggregate(function string, values []float64) (Value, error) {
	if len(values) == 0 {
		return Value{}, fmt.Errorf("%s() found no numbers to work on", function)
	}
	var sum, squares float64
	for _, x := range values {
		sum += x
		squares += float64(x * x)
	}
	result, n := sum, float64(len(values))
	switch function {
	case "min":
		result = slices.Min(values)
	case "max":
		result = slices.Max(values)
	case "avg":
		result = sum / n
	case "stddev":
		result = math.Sqrt(max(0, squares/n-sum*sum/n/n))
	}
	if math.IsInf(result, 0) || math.IsNaN(result) {
		return Value{}, fmt.Errorf("%s() gives a number too large for a double", function)
	}
	return Value{java.FormatDouble(result), computed}, nil
}

// flatten replaces each array by its elements.
func flatten(values []Value) []Value {
	var flat []Value
	for _, v := range values {
		if v.Kind() == Array {
			flat = append(flat, v.elements()...)
		} else {
			flat = append(flat, v)
		}
	}
	return flat
}

// numbers returns those of values that are numbers.
func numbers(values []Value) []float64 {
	var found []float64
	for _, v := range values {
		if v.Kind() == Number {
			found = append(found, v.float())
		}
	}
	return found
}

// float returns a number's nearest double, which may be infinite.
func (v Value) float() float64 {
	f, _ := strconv.ParseFloat(v.raw, 64)
	return f
}
