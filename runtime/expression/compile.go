package expression

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"millrace.dev/millrace/runtime/java"
	"millrace.dev/millrace/runtime/suggest"
)

type evaluator func(*env) (value, error)

// An operand is a compiled piece of an expression.
type operand struct {
	typ  Type
	eval evaluator

	// isConstant says that eval ignores its env and always gives the same result, so the compiler may call it.
	isConstant bool
	// isLiteral marks plain quoted text. NiFi checks some arguments early only when they are written so.
	isLiteral bool
	// isQuoted marks quoted text, plain or not.
	isQuoted bool
	// isAttribute marks a bare ${name}, in front of which $$ follows other rules.
	isAttribute bool
}

// literal returns the operand's text, if it is plain quoted text.
func (o operand) literal() (string, bool) {
	if !o.isLiteral {
		return "", false
	}
	v, _ := o.eval(nil)
	return v.s, true
}

func constant(typ Type, v value) operand {
	return operand{typ: typ, isConstant: true, eval: func(*env) (value, error) { return v, nil }}
}

// derive makes an operand whose result depends on its inputs alone. If they are constant then so is it,
// and it is worked out once, when first asked for.
func derive(typ Type, eval evaluator, inputs ...operand) operand {
	for _, input := range inputs {
		if !input.isConstant {
			return operand{typ: typ, eval: eval}
		}
	}
	return operand{typ: typ, isConstant: true, eval: once(eval)}
}

// compiler turns syntax trees into operands.
type compiler struct {
	parameters map[string]string
	depth      int
}

func (c *compiler) compileSource(source string) (operand, error) {
	tree, err := parse(source, c.depth)
	if err != nil {
		return operand{}, err
	}
	return c.chain(tree)
}

func (c *compiler) chain(tree *chain) (operand, error) {
	c.depth++
	defer func() { c.depth-- }()
	if first, ok := tree.subject.(*call); ok && selectors[first.name].selects != nil {
		return c.selection(first, tree.calls)
	}
	subject, err := c.subject(tree.subject)
	if err != nil {
		return operand{}, err
	}
	return c.calls(subject, tree.calls)
}

func (c *compiler) calls(subject operand, calls []*call) (operand, error) {
	for i, call := range calls {
		if isReducer(call.name) && i+1 < len(calls) {
			return operand{}, fmt.Errorf("no function can follow %s; write ${literal(${...:%[1]s(...)}):%s(...)}", call.name, calls[i+1].name)
		}
		fn, ok := functions()[call.name]
		if !ok {
			return operand{}, misplaced(call.name, functions())
		}
		var err error
		if subject, err = c.call(fn, subject, call); err != nil {
			return operand{}, err
		}
	}
	return subject, nil
}

func (c *compiler) subject(tree node) (operand, error) {
	if call, ok := tree.(*call); ok {
		fn, ok := sources()[call.name]
		if !ok {
			return operand{}, misplaced(call.name, sources())
		}
		return c.call(fn, constant(untyped, null), call)
	}
	t, _ := tree.(token)
	switch {
	case t.kind == parameterToken:
		return c.argument(t)
	case t.kind == nameToken && (isKeyword(t.text) || isFunction(t.text)):
		return operand{}, fmt.Errorf("%s is a reserved word; for the attribute, write ${'%[1]s'}", t.text)
	case t.kind == nameToken:
		tree = token{stringToken, t.text}
	}
	name, err := c.argument(tree)
	if err != nil {
		return operand{}, err
	}
	return attribute(name), nil
}

var errBlankName = errors.New("an attribute's name cannot be blank")

func attribute(name operand) operand {
	eval := func(e *env) (value, error) {
		v, err := name.eval(e)
		if err != nil || v.isNull() {
			return null, err
		}
		if java.IsBlank(v.text()) {
			return null, errBlankName
		}
		return e.lookup(v.text()), nil
	}
	if text, ok := name.literal(); ok && !java.IsBlank(text) {
		eval = func(e *env) (value, error) { return e.lookup(text), nil }
	}
	return operand{typ: String, eval: eval, isAttribute: true}
}

// misplaced explains a name that is not among the functions allowed where it stands.
func misplaced(name string, allowed map[string]*function) error {
	if _, ok := functions()[name]; ok {
		return fmt.Errorf("%s needs a subject, as in ${filename:%[1]s(...)}", name)
	}
	if isFunction(name) {
		return fmt.Errorf("%s takes no subject; it starts an expression, as in ${%[1]s(...)}", name)
	}
	candidates := slices.Sorted(maps.Keys(allowed))
	if _, atStart := allowed["now"]; atStart {
		candidates = append(candidates, slices.Sorted(maps.Keys(selectors))...)
	}
	return fmt.Errorf("unknown function %s%s", java.Excerpt(name), suggest.Hint(name, candidates))
}

func (c *compiler) call(fn *function, subject operand, call *call) (operand, error) {
	if fn.overload != nil {
		var err error
		if fn, err = fn.overload(subject.typ, len(call.args)); err != nil {
			return operand{}, fmt.Errorf("%s %w", call.name, err)
		}
	}
	args, err := c.arguments(fn, call)
	if err != nil {
		return operand{}, err
	}
	if subject, err = subject.convert(fn.subject); err != nil {
		return operand{}, fmt.Errorf("the subject of %s %w", call.name, err)
	}
	eval, err := fn.compile(call.name, subject, args)
	if err != nil {
		return operand{}, fmt.Errorf("%s: %w", call.name, err)
	}
	if fn.varies {
		return operand{typ: fn.result, eval: eval}, nil
	}
	return derive(fn.result, eval, append(slices.Clip(args), subject)...), nil
}

// arguments compiles a call's arguments and converts them to the types that the function declares.
func (c *compiler) arguments(fn *function, call *call) ([]operand, error) {
	if err := fn.checkCount(len(call.args)); err != nil {
		return nil, fmt.Errorf("%s %w", call.name, err)
	}
	args := make([]operand, len(call.args))
	for i, tree := range call.args {
		arg, err := c.argument(tree)
		if err != nil {
			return nil, err
		}
		if args[i], err = arg.convert(fn.params[min(i, len(fn.params)-1)]); err != nil {
			return nil, fmt.Errorf("argument %d of %s %w", i+1, call.name, err)
		}
	}
	return args, nil
}

func (c *compiler) argument(tree node) (operand, error) {
	if nested, ok := tree.(*chain); ok {
		return c.chain(nested)
	}
	switch t, _ := tree.(token); {
	case t.kind == stringToken:
		o, err := c.quoted(t.text)
		o.isQuoted = true
		return o, err
	case t.kind == wholeToken:
		n, err := java.ParseLong(t.text)
		return constant(WholeNumber, wholeValue(n)), err
	case t.kind == decimalToken:
		f, err := java.ParseDouble(t.text)
		return constant(Decimal, decimalValue(f)), err
	case t.kind == parameterToken:
		if s, ok := c.parameters[t.text]; ok {
			return constant(String, stringValue(s)), nil
		}
		return constant(String, null), nil
	case t.text == "null":
		return constant(String, null), nil
	default:
		return constant(Boolean, boolValue(t.text == "true")), nil
	}
}

// quoted compiles quoted text, which may hold expressions of its own.
func (c *compiler) quoted(text string) (operand, error) {
	spans := findExpressions(text)
	if len(spans) == 0 {
		return literalText(text), nil
	}
	var parts []operand
	end := 0
	for _, span := range spans {
		nested, err := c.compileSource(text[span.start:span.end])
		if err != nil {
			return operand{}, err
		}
		if before := text[end:span.start]; before != "" {
			if nested.isAttribute {
				before = halveTrailingDollars(before)
			}
			parts = append(parts, literalText(before))
		}
		parts, end = append(parts, nested), span.end
	}
	if end < len(text) {
		parts = append(parts, literalText(text[end:]))
	}
	if len(parts) == 1 {
		return parts[0].convert(String)
	}
	return derive(String, func(e *env) (value, error) {
		texts := make([]string, 0, 8)
		for _, part := range parts {
			v, err := part.eval(e)
			if err != nil {
				return null, err
			}
			texts = append(texts, v.text())
		}
		return stringValue(strings.Join(texts, "")), nil
	}, parts...), nil
}

// literalText compiles quoted text that holds no expression, though it may hold escaped ones.
func literalText(text string) operand {
	var b strings.Builder
	end := 0
	for _, escape := range findEscapes(text) {
		b.WriteString(unescapeLiteral(text[end:escape.start]))
		b.WriteString(unescapeLiteral(halveLeadingDollars(text[escape.start:escape.end])))
		end = escape.end
	}
	o := constant(String, stringValue(b.String()+unescapeLiteral(text[end:])))
	o.isLiteral = true
	return o
}
