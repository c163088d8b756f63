package attributes

import (
	"errors"
	"fmt"
	"strings"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/expression"
)

// A condition is one expression that gives true or false. Null counts as false.
type condition struct{ template *expression.Template }

// compileCondition returns an error that reads on from the name of the text.
func compileCondition(c *component.Config, text string) (condition, error) {
	template, err := c.Compile(strings.TrimSpace(text))
	if err != nil {
		return condition{}, fmt.Errorf("is not a valid expression: %w", err)
	}
	switch result, single := template.ResultType(); {
	case !single:
		return condition{}, errors.New("has to be one ${...} with nothing around it, such as ${kind:equals('order')}")
	case result != expression.Boolean:
		return condition{}, errors.New("does not give true or false; end it with a test, such as :equals('true')")
	}
	return condition{template}, nil
}

func (c condition) holds(scope expression.Scope) (bool, error) {
	text, err := c.template.EvalScope(scope)
	return text == "true", err
}
