package jolt

import (
	"strings"

	"millrace.dev/millrace/runtime/java"
)

// A source is one way for modify to get a value: an operand, or a call such as =concat(@(1,a),'-').
type source struct {
	// call is nil for an operand by itself. Jolt takes the call of a function that
	// it does not know for its first operand.
	call     function
	operands []operand
}

// An operand returns its value, and whether it has one.
type operand func(w *walk) (any, bool)

func parseSource(spec any) source {
	written, ok := spec.(string)
	if !ok {
		return source{operands: []operand{func(*walk) (any, bool) { return clone(spec), true }}}
	}
	call, isCall := strings.CutPrefix(written, "=")
	if !isCall {
		return source{operands: []operand{parseOperand(written, func(s string) any { return s })}}
	}
	name, list, hasOperands := strings.Cut(call, "(")
	if hasOperands && list == "" || !hasOperands && strings.HasSuffix(call, ")") {
		failf("the parentheses of %q do not match", written)
	}
	s := source{call: functionNamed(name)}
	if hasOperands {
		// Jolt takes the last character for the closing parenthesis, whatever it is.
		characters := []rune(list)
		for _, item := range splitOperands(string(characters[:len(characters)-1])) {
			s.operands = append(s.operands, parseOperand(java.Trim(item), parseLiteral))
		}
	}
	return s
}

func splitOperands(list string) (items []string) {
	start, quoted, enclosed := 0, false, false
	for i := range len(list) {
		switch c := list[i]; {
		case c == '\'':
			quoted = !quoted
		case quoted:
		case c == '(' || c == ')':
			enclosed = c == '('
		case c == ',' && !enclosed:
			items, start = append(items, list[start:i]), i+1
		}
	}
	return append(items, list[start:])
}

func parseOperand(written string, parse func(string) any) operand {
	switch {
	case strings.HasPrefix(written, "^"):
		// This reads the context, which NiFi leaves empty.
		if len(parseRooted(written[1:])) == 1 {
			return func(*walk) (any, bool) { return &Object{}, true }
		}
		return func(*walk) (any, bool) { return nil, false }
	case strings.HasPrefix(written, "@"):
		steps := parseRooted(written)
		last := steps[len(steps)-1].element
		if last.kind != lookup {
			failf("%q must be one look-up, such as @(1,a.b)", written)
		}
		return func(w *walk) (any, bool) { return w.lookUp(last) }
	}
	value := parse(written)
	return func(*walk) (any, bool) { return value, true }
}

// parseLiteral reads an operand of a call.
func parseLiteral(written string) any {
	switch {
	case written == "":
		return nil
	case written == "'":
		failf("a quote is not closed")
	case written[0] == '\'' && strings.HasSuffix(written, "'"):
		return written[1 : len(written)-1]
	}
	if value := toBoolean(written); value != nil {
		return value
	}
	if value := toNumber(written); value != nil {
		return value
	}
	return written
}

func firstValue(sources []source, w *walk, current any, present bool) (any, bool) {
	for _, s := range sources {
		if value, ok := s.evaluate(w, current, present); ok {
			return value, true
		}
	}
	return nil, false
}

// evaluate gives no value if anything goes wrong, such as a look-up above the top.
func (s source) evaluate(w *walk, current any, present bool) (value any, ok bool) {
	var ignored error
	defer catch(&ignored)
	switch {
	case s.call == nil && len(s.operands) == 0:
		return nil, false
	case s.call == nil:
		return s.operands[0](w)
	case len(s.operands) == 1:
		current, present = s.operands[0](w)
	case len(s.operands) > 1:
		args := make([]any, len(s.operands))
		for i, operand := range s.operands {
			args[i], _ = operand(w)
		}
		return s.call(args)
	}
	if !present {
		return s.call(nil)
	}
	return s.call([]any{current})
}
