package expression

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"millrace.dev/millrace/runtime/java"
)

// A selector starts an expression with several values. The rest of the chain is evaluated for each, and
// must end in a boolean or, after one of the all... selectors, in join or count.
type selector struct {
	all     bool
	selects func(args []operand) (selection, error)
}

// A selection appends the values to dst.
type selection func(e *env, dst []value) ([]value, error)

var selectors = map[string]selector{
	"anyAttribute":          {false, selectNamed},
	"allAttributes":         {true, selectNamed},
	"anyMatchingAttribute":  {false, selectMatching},
	"allMatchingAttributes": {true, selectMatching},
	"anyDelineatedValue":    {false, selectDelineated},
	"allDelineatedValues":   {true, selectDelineated},
}

func isReducer(name string) bool { return name == "join" || name == "count" }

// reducers are join and count as they act on a single value.
func reducers() map[string]*function {
	return map[string]*function{
		"join": editText(func(s, _ string) string { return s }),
		"count": {result: WholeNumber, apply: func(v value, _ []value) (value, error) {
			return wholeValue(boolValue(!v.isNull() && v != falseValue).n), nil
		}},
	}
}

func (c *compiler) selection(first *call, calls []*call) (operand, error) {
	for _, arg := range first.args {
		if t, ok := arg.(token); ok && t.kind != stringToken {
			return operand{}, fmt.Errorf("the arguments of %s must be quoted text or ${expressions}", first.name)
		}
	}
	args, err := c.arguments(&function{params: []Type{String}, variadic: true}, first)
	if err != nil {
		return operand{}, err
	}
	sel := selectors[first.name]
	values, err := sel.selects(args)
	if err != nil {
		return operand{}, fmt.Errorf("%s: %w", first.name, err)
	}
	body, err := c.calls(operand{typ: String, eval: func(e *env) (value, error) { return e.current, nil }}, calls)
	switch last := len(calls) - 1; {
	case err != nil:
		return operand{}, err
	case body.typ == Boolean:
		return operand{typ: Boolean, eval: quantify(values, body, sel.all)}, nil
	case !sel.all:
		return operand{}, fmt.Errorf("%s must end in a function that gives a boolean, such as equals", first.name)
	case last < 0 || !isReducer(calls[last].name):
		return operand{}, fmt.Errorf("%s must end in join, count or a function that gives a boolean", first.name)
	case calls[last].name == "count":
		return operand{typ: WholeNumber, eval: countAll(values, body)}, nil
	default:
		delimiter, err := c.argument(calls[last].args[0])
		return operand{typ: String, eval: joinAll(values, body, delimiter)}, err
	}
}

// forEach gives visit the body's result for each selected value, until it returns false.
// An empty selection counts as one null.
func (e *env) forEach(values selection, body operand, visit func(i int, result value) bool) error {
	selected, err := values(e, nil)
	if err != nil {
		return err
	}
	if len(selected) == 0 {
		selected = append(selected, null)
	}
	for i, v := range selected {
		e.current = v // the body reads it before anything nested in the body can change it
		result, err := body.eval(e)
		if err != nil || !visit(i, result) {
			return err
		}
	}
	return nil
}

func quantify(values selection, body operand, all bool) evaluator {
	return func(e *env) (value, error) {
		outcome := all
		err := e.forEach(values, body, func(i int, result value) bool {
			switch {
			case result.isNull() && i == 0:
				outcome = false
				return false
			case !result.isNull():
				outcome = result.isTrue()
			}
			return outcome == all
		})
		return boolValue(outcome), err
	}
}

func countAll(values selection, body operand) evaluator {
	return func(e *env) (value, error) {
		var total int64
		err := e.forEach(values, body, func(_ int, result value) bool { total += result.n; return true })
		return wholeValue(total), err
	}
}

func joinAll(values selection, body, delimiter operand) evaluator {
	return func(e *env) (value, error) {
		between, err := delimiter.eval(e)
		if err != nil {
			return null, err
		}
		var texts []string
		err = e.forEach(values, body, func(_ int, result value) bool { texts = append(texts, result.s); return true })
		return stringValue(strings.Join(texts, between.text())), err
	}
}

func selectNamed(args []operand) (selection, error) {
	attributes := make([]operand, len(args))
	for i, arg := range args {
		if arg.isLiteral {
			if name, _ := arg.eval(nil); java.IsBlank(name.s) {
				return nil, errors.New("an attribute's name cannot be blank")
			}
		}
		attributes[i] = attribute(arg)
	}
	return func(e *env, dst []value) ([]value, error) {
		for _, attribute := range attributes {
			v, err := attribute.eval(e)
			if err != nil {
				return nil, err
			}
			dst = append(dst, v)
		}
		return dst, nil
	}, nil
}

func selectMatching(args []operand) (selection, error) {
	patterns := make([]func(string) (*java.Regex, error), len(args))
	for i, arg := range args {
		var err error
		if patterns[i], err = regexes.checked(arg); err != nil {
			return nil, err
		}
	}
	return func(e *env, dst []value) ([]value, error) {
		names := e.attributeNames()
		for i, arg := range args {
			pattern, err := arg.eval(e)
			if err != nil {
				return nil, err
			}
			re, err := patterns[i](pattern.s)
			if err != nil {
				return nil, err
			}
			for _, name := range names {
				if ok, err := re.Matches(name); err != nil {
					return nil, err
				} else if ok {
					dst = append(dst, e.lookup(name))
				}
			}
		}
		return dst, nil
	}, nil
}

// attributeNames returns the names in the order of Java's HashSet, which join makes visible.
func (e *env) attributeNames() []string {
	var names []string
	for _, attributes := range []Attributes{e.Extra, e.Attributes} {
		if attributes != nil {
			for name := range attributes.All() {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return java.HashMapOrder(slices.Compact(names))
}

func selectDelineated(args []operand) (selection, error) {
	if len(args) < 2 {
		return nil, errors.New("the text to split must be followed by a delimiter")
	}
	regex := regexes.lookup(args[1])
	return func(e *env, dst []value) ([]value, error) {
		text, err := args[0].eval(e)
		if err != nil || text.isNull() {
			return dst, err
		}
		delimiter, err := args[1].eval(e)
		if err != nil || delimiter.isNull() {
			return dst, err
		}
		re, err := regex(delimiter.s)
		if err != nil {
			return nil, err
		}
		pieces, err := re.Split(text.s, 0)
		dst = slices.Grow(dst, len(pieces))
		for _, piece := range pieces {
			dst = append(dst, stringValue(piece))
		}
		return dst, err
	}, nil
}
