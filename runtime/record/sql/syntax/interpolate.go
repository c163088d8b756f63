package syntax

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"millrace.dev/millrace/runtime/expression"
)

// hole stands for an expression's value in the text that the flow's author wrote.
const hole = "\x00"

const (
	stringLiteral = `'(?:[^']|'')*'`
	identifier    = `(?:[\p{L}_][\p{L}\p{M}\p{N}_$]*|"(?:[^"]|"")*")`
	// A datum is a literal or a name, with the keyword that may belong to it.
	datum = `\s*(?:[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|(?:(?:DATE|TIME|TIMESTAMP)\s*)?` + stringLiteral +
		`|` + identifier + `(?:\.` + identifier + `)*)(?:\s+(?:ASC|DESC))?\s*`
)

func pattern(text string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)` + text) })
}

var (
	isData       = pattern(`^(?:` + datum + `(?:,` + datum + `)*|\w*)$`)
	isStringList = pattern(`^` + stringLiteral + `(?:\s*,\s*` + stringLiteral + `)+$`)
	opensList    = pattern(`\bIN\s*\(\s*'$`)
	opensClause  = pattern(`(?:^|\b(?:SELECT|WHERE|HAVING|ON|AND|OR|NOT|FROM|JOIN))[\s(]*$`)
	wantsOperand = pattern(`(?:[-+*/%=<>|,(\[.\w\x00]|\b(?:LIKE|ESCAPE|IN|AS|LIMIT|OFFSET|THEN|ELSE|BETWEEN|BETWEEN\s+\S+\s+AND)\s|[-+*/%=<>|,(\[]\s+)$`)
	takesOperand = pattern(`^\s*[-+*/%=<>!|]`)
	inRange      = pattern(`\bBETWEEN\s+\S+\s+AND\s*$`)
)

// Interpolate evaluates a statement's expressions so that their values stay data.
//
// Between quotes, a value cannot end the string or the name. As an operand or an
// argument, it has to be literals or names. Only where the author left a whole
// statement, clause or condition to an expression is its value read as SQL.
func Interpolate(statement *expression.Template, attributes expression.Attributes) (string, error) {
	return Quoting{}.Interpolate(statement, attributes)
}

// Interpolate is [Interpolate] for a database that quotes in this way.
func (q Quoting) Interpolate(statement *expression.Template, attributes expression.Attributes) (string, error) {
	if text, ok := statement.Constant(); ok {
		return text, nil
	}
	var values []string
	outline, err := statement.EvalScope(expression.Scope{Attributes: attributes, Decorate: func(value string) string {
		values = append(values, value)
		return hole
	}})
	if err != nil {
		return "", err
	}
	if strings.Count(outline, hole) != len(values) {
		return "", errors.New("the statement holds a NUL character")
	}
	var out strings.Builder
	at := context{Quoting: q}
	end := 0
	for _, value := range values {
		start := end
		end += strings.Index(outline[end:], hole)
		out.WriteString(outline[start:end])
		for start < end {
			start += at.step(outline[:end], start)
		}
		if start > end {
			return "", errors.New("an expression follows a backslash, which would escape its first character")
		}
		if value, err = at.fit(value, outline[:end], outline[end+1:]); err != nil {
			return "", err
		}
		out.WriteString(value)
		end++
	}
	return out.String() + outline[end:], nil
}

// fit returns value as it may stand between before and after.
func (c context) fit(value, before, after string) (string, error) {
	if c.tag != "" && (strings.Contains(value, c.tag) || strings.HasPrefix(value, "$") || strings.HasSuffix(value, "$")) {
		return "", fmt.Errorf("an expression gave %.60q, which could end the text that %s quotes", value, c.tag)
	}
	if c.escapes || c.Backslashes && c.closer == "" && isData().MatchString(value) {
		value = strings.ReplaceAll(value, `\`, `\\`)
	}
	switch quote := c.closer; quote {
	case "\n", "*/":
		return "", nil
	case "":
	default:
		// Flows written for NiFi may double the quotes themselves, or make a list with them.
		doubled := !strings.Contains(strings.ReplaceAll(value, quote+quote, ""), quote)
		if doubled || opensList().MatchString(before) && isStringList().MatchString("'"+value+"'") {
			return value, nil
		}
		return strings.ReplaceAll(value, quote, quote+quote), nil
	}
	whole := opensClause().MatchString(before) && !inRange().MatchString(before)
	operand := !whole && wantsOperand().MatchString(before) || takesOperand().MatchString(after)
	if operand && !isData().MatchString(value) {
		return "", fmt.Errorf("an expression gave %.60q where the statement takes only a number, a string or a name", value)
	}
	if strings.HasPrefix(value, "-") {
		return " " + value, nil // After a minus sign it would start a comment.
	}
	return value, nil
}
