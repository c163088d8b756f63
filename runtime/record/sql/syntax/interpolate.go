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
	var at context
	end := 0
	for _, value := range values {
		start := end
		end += strings.Index(outline[end:], hole)
		out.WriteString(outline[start:end])
		at.advance(outline[start:end])
		if value, err = at.fit(value, outline[:end], outline[end+1:]); err != nil {
			return "", err
		}
		out.WriteString(value)
		end++
	}
	return out.String() + outline[end:], nil
}

// A context is what would close the string, name or comment that is open, if any is.
type context string

func (c *context) advance(text string) {
	for text != "" {
		step := 1
		switch {
		case *c != "":
			if strings.HasPrefix(text, string(*c)) {
				step, *c = len(*c), ""
			}
		case strings.HasPrefix(text, "--"):
			*c = "\n"
		case strings.HasPrefix(text, "/*"):
			step, *c = 2, "*/"
		case strings.Contains("'\"`", text[:1]):
			*c = context(text[:1])
		}
		text = text[step:]
	}
}

// fit returns value as it may stand between before and after.
func (c context) fit(value, before, after string) (string, error) {
	switch quote := string(c); c {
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
