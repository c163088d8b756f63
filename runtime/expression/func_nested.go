package expression

import "fmt"

// The text that evaluateELString runs comes from data, so it may refer to itself, or fan out without end.
const (
	maxNestedDepth = 32
	maxNestedCalls = 10_000
)

// nestedTemplates are compiled without parameters, which data must not be able to read.
var nestedTemplates = cache[*Template]{compile: func(text string) (*Template, error) {
	return Compile(SubstituteParameters(text, true, func(string) (string, bool) { return "", false }), Options{})
}}

func evaluateNested(subject operand, _ []operand) (evaluator, error) {
	return func(e *env) (value, error) {
		v, err := subject.eval(e)
		if err != nil || v.isNull() {
			return null, err
		}
		if e.nestedCalls++; e.nestedDepth == maxNestedDepth || e.nestedCalls > maxNestedCalls {
			return null, fmt.Errorf("evaluateELString: it is nested more than %d deep or called more than %d times; does an attribute refer to itself?",
				maxNestedDepth, maxNestedCalls)
		}
		t, err := nestedTemplates.get(v.s)
		if err != nil {
			return null, fmt.Errorf("evaluateELString: %w", err)
		}
		e.nestedDepth++
		text, _, err := t.eval(e, nil)
		if e.nestedDepth--; len(text) > maxText {
			return null, fmt.Errorf("evaluateELString: %w", errTooLong)
		}
		return stringValue(text), err
	}, nil
}
