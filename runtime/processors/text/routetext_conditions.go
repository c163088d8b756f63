package text

import (
	"strings"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/expression"
	"millrace.dev/millrace/runtime/java"
)

const (
	satisfies     = "Satisfies Expression"
	matchesRegex  = "Matches Regular Expression"
	containsRegex = "Contains Regular Expression"
)

// A condition gives the test for one FlowFile's lines.
type (
	condition func(*component.FlowFile) (lineTest, error)
	lineTest  func(testedLine) (bool, error)
)

func checkConditions(c *component.Config) {
	if len(c.Dynamic()) == 0 {
		c.Invalid("", "there is no condition; add a property whose name is a relationship and whose value is what to look for")
	}
	if c.Has("Grouping Regular Expression") {
		if r := component.Parsed(c, "Grouping Regular Expression", component.ParseRegex); r != nil && r.NumGroups() == 0 {
			c.Invalid("Grouping Regular Expression", "captures nothing; put parentheses round what lines are grouped by")
		}
	}
	for _, name := range c.Dynamic() {
		kind, single := c.Expression(name).ResultType()
		if c.Text("Matching Strategy") == satisfies && (c.Known(name) || single && kind != expression.Boolean) {
			c.Invalid(name, "is not an expression that gives true or false, such as ${line:contains('x')}")
		}
		conditionOf(c, name)
	}
}

func conditionOf(c *component.Config, name string) condition {
	strategy, ignoreCase := c.Text("Matching Strategy"), c.Bool("Ignore Case")
	switch strategy {
	case satisfies:
		return satisfying(c.Expression(name))
	case matchesRegex:
		return component.PerFlowFile(c, name, matching((*java.Regex).Matches, ignoreCase))
	case containsRegex:
		return component.PerFlowFile(c, name, matching((*java.Regex).Contains, ignoreCase))
	}
	compare := map[string]func(line, text string) bool{
		"Starts With": strings.HasPrefix, "Ends With": strings.HasSuffix, "Contains": strings.Contains,
		"Equals": func(line, text string) bool { return line == text },
	}[strategy]
	fold := func(text string) string { return text }
	if ignoreCase {
		fold = java.ToLower
	}
	return component.PerFlowFile(c, name, func(text string) (lineTest, error) {
		text = fold(text)
		return func(l testedLine) (bool, error) { return compare(fold(l.text), text), nil }, nil
	})
}

func satisfying(template *expression.Template) condition {
	return func(f *component.FlowFile) (lineTest, error) {
		return func(l testedLine) (bool, error) {
			result, err := template.EvalScope(expression.Scope{Attributes: f, Extra: l.names()})
			return strings.EqualFold(java.Trim(result), "true"), err
		}, nil
	}
}

func matching(test func(*java.Regex, string) (bool, error), ignoreCase bool) func(string) (lineTest, error) {
	var flags java.Flags
	if ignoreCase {
		flags = java.CaseInsensitive
	}
	return func(pattern string) (lineTest, error) {
		r, err := java.CompileRegex(pattern, flags)
		return func(l testedLine) (bool, error) { return test(r, l.text) }, err
	}
}
