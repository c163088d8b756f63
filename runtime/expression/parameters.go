package expression

import "strings"

// A Reference is one use of a parameter in a property value.
type Reference struct {
	Name         string
	InExpression bool
}

// ParameterReferences lists the parameters that text uses: first those outside expressions, then those
// inside, each in order and with repeats. The flag says whether the property evaluates Expression Language;
// if it does not, ${...} is plain text.
func ParameterReferences(text string, expressions bool) []Reference {
	var references []Reference
	SubstituteParameters(text, expressions, func(name string) (string, bool) {
		references = append(references, Reference{Name: name})
		return "", false
	})
	if expressions && strings.Contains(text, "#{") {
		references = appendInnerReferences(references, text, 0)
	}
	return references
}

// appendInnerReferences needs only the lexer, so it also finds the references of a malformed expression.
func appendInnerReferences(references []Reference, text string, depth int) []Reference {
	for _, span := range findExpressions(text) {
		l := lexer{rest: text[span.start:span.end]}
		for t, err := l.next(); err == nil && t.kind != endToken; t, err = l.next() {
			if t.kind == parameterToken {
				references = append(references, Reference{Name: t.text, InExpression: true})
			} else if t.kind == stringToken && depth < maxNesting {
				references = appendInnerReferences(references, t.text, depth+1)
			}
		}
	}
	return references
}

// SubstituteParameters replaces each #{name} or #{'name'} that stands outside an expression. A parameter
// that lookup does not have becomes nothing. In front of a brace, ## stands for #, so ##{name} is the text
// #{name}. The flag is as for [ParameterReferences].
func SubstituteParameters(text string, expressions bool, lookup func(name string) (string, bool)) string {
	if !strings.Contains(text, "#{") {
		return text
	}
	var b strings.Builder
	end := 0
	if expressions {
		for _, span := range findExpressions(text) {
			substituteInText(&b, text[end:span.start], lookup)
			b.WriteString(text[span.start:span.end])
			end = span.end
		}
	}
	substituteInText(&b, text[end:], lookup)
	return b.String()
}

func substituteInText(b *strings.Builder, text string, lookup func(name string) (string, bool)) {
	for {
		before, after, _ := strings.Cut(text, "#{")
		inner, rest, closed := strings.Cut(after, "}")
		if !closed {
			b.WriteString(text)
			return
		}
		hashes := 1 + len(before) - len(strings.TrimRight(before, "#"))
		name, isName := parameterName(inner)
		kept := text[:len(before)+1-hashes+hashes/2]
		switch {
		case hashes%2 == 0:
			b.WriteString(kept + "{" + inner + "}")
		case !isName:
			b.WriteString(before + "#{" + inner + "}")
		default:
			b.WriteString(kept)
			if replacement, ok := lookup(name); ok {
				b.WriteString(replacement)
			}
		}
		text = rest
	}
}

// parameterName removes a name's quotes. A quote anywhere else makes the braces plain text.
func parameterName(inner string) (string, bool) {
	if len(inner) >= 2 && inner[0] == '\'' && inner[len(inner)-1] == '\'' {
		inner = inner[1 : len(inner)-1]
	}
	return inner, !strings.Contains(inner, "'")
}
