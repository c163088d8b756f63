package expression

import (
	"fmt"
	"strings"

	"millrace.dev/millrace/runtime/java"
)

// Options hold what is fixed for the life of a Template.
type Options struct {
	// Parameters feed the #{references} inside expressions. An absent one is null.
	Parameters map[string]string
	// Variables are NiFi 1.x's. They are looked up after attributes and before the environment.
	Variables map[string]string
}

// A Template is a compiled property value. It is safe for concurrent use.
type Template struct {
	source    string
	parts     []part
	variables map[string]string
}

// A part is plain text, or an expression and the text that it was written as.
type part struct {
	text       string
	expression *operand
}

// Compile compiles text whose parameters outside expressions have been substituted already.
// It evaluates nothing, and reads only the time zone database.
func Compile(text string, opts Options) (*Template, error) {
	c := compiler{parameters: opts.Parameters}
	spans := findExpressions(text)
	if len(spans) == 0 {
		return &Template{source: text, parts: []part{{text: unescapeText(text)}}}, nil
	}
	t := &Template{source: text, variables: opts.Variables}
	end := 0
	for _, span := range spans {
		source := text[span.start:span.end]
		expression, err := c.compileSource(source)
		if err != nil {
			return nil, fmt.Errorf("expression %s: %w", java.Excerpt(source), err)
		}
		before := halveLeadingDollars(text[end:span.start])
		if expression.isAttribute && strings.Trim(before, "$") != "" {
			before = halveTrailingDollars(before)
		}
		t.addText(before)
		t.parts = append(t.parts, part{source, &expression})
		end = span.end
	}
	t.addText(halveLeadingDollars(text[end:]))
	return t, nil
}

func (t *Template) addText(text string) {
	if text != "" {
		t.parts = append(t.parts, part{text: text})
	}
}

// Literal returns a Template that evaluates to text as it is.
func Literal(text string) *Template {
	return &Template{source: text, parts: []part{{text: text}}}
}

// Present reports whether text holds a ${...} that is not escaped.
func Present(text string) bool { return len(findExpressions(text)) > 0 }

// Source returns the text that the Template was made from.
func (t *Template) Source() string { return t.source }

// Constant returns the Template's value if it holds no expression.
func (t *Template) Constant() (string, bool) {
	if len(t.parts) != 1 || t.parts[0].expression != nil {
		return "", false
	}
	return t.parts[0].text, true
}

// ResultType returns the type of a Template that is one expression with nothing around it.
// For any other, it returns String and false.
func (t *Template) ResultType() (Type, bool) {
	if len(t.parts) != 1 || t.parts[0].expression == nil {
		return String, false
	}
	return t.parts[0].expression.typ, true
}

// Eval evaluates the Template against attributes, which may be nil.
func (t *Template) Eval(attributes Attributes) (string, error) {
	return t.EvalScope(Scope{Attributes: attributes})
}

// EvalScope evaluates the Template against everything in a Scope.
func (t *Template) EvalScope(scope Scope) (string, error) {
	if text, ok := t.Constant(); ok {
		return text, nil
	}
	e := newEnv(scope, t.variables)
	text, failed, err := t.eval(e, scope.Decorate)
	if e.release(); err != nil {
		return "", fmt.Errorf("expression %s: %w", java.Excerpt(failed), err)
	}
	return text, nil
}

// eval returns the text, or else the source of the expression that failed and why.
func (t *Template) eval(e *env, decorate func(string) string) (text, failed string, err error) {
	texts := make([]string, 0, 16) // on the stack
	for _, p := range t.parts {
		text := p.text
		if p.expression != nil {
			v, err := p.expression.eval(e)
			if err != nil {
				return "", p.text, err
			}
			if text = v.text(); decorate != nil && !v.isNull() {
				text = decorate(text)
			}
		}
		texts = append(texts, text)
	}
	return strings.Join(texts, ""), "", nil
}
