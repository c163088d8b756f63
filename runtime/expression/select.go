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

type selection func(e *env) ([]value, error)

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
	selected, err := values(e)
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
		return stringValue(strings.Join(texts, between.textOrNull())), err
	}
}

// withoutAttributes makes constants of a selector's names or patterns. NiFi fixes them before it sees a FlowFile,
// and takes an expression outside quotes as the word EXPRESSION.
func withoutAttributes(args []operand) []operand {
	fixed := slices.Clone(args)
	for i, arg := range args {
		if !arg.isQuoted {
			fixed[i] = literalText("EXPRESSION")
		} else if !arg.isConstant {
			fixed[i] = operand{typ: String, isConstant: true, eval: once(arg.eval)}
		}
	}
	return fixed
}

func selectNamed(args []operand) (selection, error) {
	attributes := withoutAttributes(args)
	for i, name := range attributes {
		if text, ok := name.literal(); ok && java.IsBlank(text) {
			return nil, errBlankName
		}
		attributes[i] = attribute(name)
	}
	return func(e *env) ([]value, error) {
		values := make([]value, len(attributes))
		for i, attribute := range attributes {
			var err error
			if values[i], err = attribute.eval(e); err != nil {
				return nil, err
			}
		}
		return values, nil
	}, nil
}

func selectMatching(args []operand) (selection, error) {
	patterns := make([]func(string) (*java.Regex, error), len(args))
	for i, arg := range withoutAttributes(args) {
		var err error
		if patterns[i], err = regexes.checked(arg); err != nil {
			return nil, err
		}
	}
	return func(e *env) ([]value, error) {
		var values []value
		names := e.attributeNames()
		for _, pattern := range patterns {
			re, err := pattern("")
			if err != nil {
				return nil, err
			}
			for _, name := range names {
				if ok, err := re.Matches(name); err != nil {
					return nil, err
				} else if ok {
					values = append(values, e.lookup(name))
				}
			}
		}
		return values, nil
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
	return func(e *env) ([]value, error) {
		text, err := args[0].eval(e)
		if err != nil || text.isNull() {
			return nil, err
		}
		delimiter, err := args[1].eval(e)
		if err != nil || delimiter.isNull() {
			return nil, err
		}
		re, err := regex(delimiter.s)
		if err != nil {
			return nil, err
		}
		pieces, err := re.Split(text.s, 0)
		values := make([]value, len(pieces))
		for i, piece := range pieces {
			values[i] = stringValue(piece)
		}
		return values, err
	}, nil
}
