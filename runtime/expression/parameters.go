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
	lastClose := strings.LastIndexByte(text, '}')
	copied, depth, dollars := 0, 0, 0
	for i := 0; i < lastClose; i++ {
		switch c := text[i]; {
		case c == '{' && (depth > 0 || expressions && dollars%2 == 1):
			depth++
		case c == '}' && depth > 0:
			depth--
		case c == '{' && i > 0 && text[i-1] == '#':
			hashes := i - len(strings.TrimRight(text[:i], "#"))
			end := i + strings.IndexByte(text[i:], '}') + 1
			replacement := text[i:end]
			if hashes%2 == 1 {
				name, ok := parameterName(text[i+1 : end-1])
				if !ok {
					break
				}
				if replacement, ok = lookup(name); !ok {
					replacement = ""
				}
			}
			b.WriteString(text[copied : i-hashes+hashes/2])
			b.WriteString(replacement)
			copied, i = end, end-1
		}
		if dollars++; text[i] != '$' {
			dollars = 0
		}
	}
	return b.String() + text[copied:]
}

// parameterName removes a name's quotes. A quote anywhere else makes the braces plain text.
func parameterName(inner string) (string, bool) {
	if len(inner) >= 2 && inner[0] == '\'' && inner[len(inner)-1] == '\'' {
		inner = inner[1 : len(inner)-1]
	}
	return inner, !strings.Contains(inner, "'")
}
