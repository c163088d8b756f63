package text

import (
	"fmt"
	"strings"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/expression"
)

// An editor appends the rewritten text, a line or the whole content, to dst.
// It serves one FlowFile.
type editor func(dst []byte, text string) ([]byte, error)

var errTooLong = fmt.Errorf("the rewritten text is larger than %d MB; split the content first", component.MaxInMemory>>20)

// strategyOf returns ReplaceText's strategy, and also a wrapper if it is one.
func strategyOf(c *component.Config) (*wrapper, func(*component.FlowFile) (editor, error)) {
	nothing := func(*component.FlowFile) (string, error) { return "", nil }
	value := textOf(c, "Replacement Value")
	var w *wrapper
	switch strategy := c.Text(strategyProperty); {
	case strategy == prependStrategy:
		w = &wrapper{before: value, after: nothing}
	case strategy == appendStrategy:
		w = &wrapper{before: nothing, after: value}
	case strategy == surroundStrategy:
		w = &wrapper{before: textOf(c, "Text to Prepend"), after: textOf(c, "Text to Append")}
	case strategy == literalStrategy:
		return nil, literalEditor(textOf(c, "Search Value"), value)
	case strategy == substituteStrategy:
		return nil, substituteEditor
	case strategy == alwaysStrategy || replacesAll(c):
		w = &wrapper{before: value, after: nothing, replaces: true}
	default:
		return nil, newRegexReplacer(c).editor
	}
	return w, w.editor
}

// replacesAll recognises the searches that NiFi takes to mean Always Replace.
func replacesAll(c *component.Config) bool {
	search := c.Expression("Search Value").Source()
	return search == ".*" ||
		search == everything && c.Text("Evaluation Mode") == "Entire text" && c.Expression("Replacement Value").Source() == ""
}

// A property gives a property's value for a FlowFile.
type property func(*component.FlowFile) (string, error)

func textOf(c *component.Config, name string) property {
	template := c.Expression(name)
	return func(f *component.FlowFile) (string, error) {
		return evaluate(name, template, expression.Scope{Attributes: f})
	}
}

func evaluate(name string, template *expression.Template, scope expression.Scope) (string, error) {
	text, err := template.EvalScope(scope)
	if err != nil {
		return "", fmt.Errorf("property %q: %w", name, err)
	}
	return text, nil
}

// A wrapper puts text around what is there or, if it replaces, in its place.
type wrapper struct {
	before, after property
	replaces      bool
}

func (w *wrapper) texts(f *component.FlowFile) (before, after string, err error) {
	if before, err = w.before(f); err == nil {
		after, err = w.after(f)
	}
	return before, after, err
}

func (w *wrapper) editor(f *component.FlowFile) (editor, error) {
	before, after, err := w.texts(f)
	return func(dst []byte, line string) ([]byte, error) {
		body := strings.TrimRight(line, "\r\n")
		if dst = append(dst, before...); !w.replaces {
			dst = append(dst, body...)
		}
		return append(append(dst, after...), line[len(body):]...), nil
	}, err
}

func literalEditor(searchFor, valueFor property) func(*component.FlowFile) (editor, error) {
	return func(f *component.FlowFile) (editor, error) {
		search, err := searchFor(f)
		if err != nil {
			return nil, err
		}
		value, err := valueFor(f)
		return func(dst []byte, text string) ([]byte, error) {
			if (len(text)+1)*len(value) > component.MaxInMemory && strings.Count(text, search)*len(value) > component.MaxInMemory {
				return nil, errTooLong
			}
			return append(dst, strings.ReplaceAll(text, search, value)...), nil
		}, err
	}
}

// maxNested bounds the references that one attribute's value may lead to.
const maxNested = 1000

// substituteEditor fills in references as Commons Text's StringSubstitutor does:
// $${ stands for ${, values are searched too, and an unknown name stays as it is.
func substituteEditor(f *component.FlowFile) (editor, error) {
	var nested int
	var substitute func(dst []byte, text string, inValue bool) ([]byte, error)
	substitute = func(dst []byte, text string, inValue bool) (_ []byte, err error) {
		for {
			before, after, _ := strings.Cut(text, "${")
			reference, rest, closed := strings.Cut(after, "}")
			if !closed {
				return append(dst, text...), nil
			}
			if dst = append(dst, before...); strings.HasSuffix(before, "$") {
				dst, text = append(dst, '{'), after
				continue
			}
			name, value, known := strings.Cut(reference, ":-")
			if attribute, ok := f.Attribute(name); ok {
				value, known = attribute, true
			}
			if nested++; !inValue {
				nested = 0
			}
			switch {
			case nested > maxNested:
				return nil, fmt.Errorf("the attribute %.80q refers to itself, or leads to more than %d other references", name, maxNested)
			case len(dst) > component.MaxInMemory:
				return nil, errTooLong
			case !known:
				dst = append(dst, text[len(before):len(text)-len(rest)]...)
			default:
				if dst, err = substitute(dst, value, true); err != nil {
					return nil, err
				}
			}
			text = rest
		}
	}
	return func(dst []byte, text string) ([]byte, error) { return substitute(dst, text, false) }, nil
}
