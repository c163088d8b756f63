// Package command holds the processors that run programs. No shell comes in
// between, and what an expression gives stays inside the argument that it is
// written in, whatever delimiters, quotes or shell syntax it holds.
package command

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/expression"
)

// hole stands for an expression's value until the arguments are settled. No
// argument can hold it.
const hole = "\x00"

// A commandLine is arguments with holes, and the values that fill them, in order.
type commandLine struct {
	arguments, values []string
	// written holds the templates' text as it was before splitting.
	written []string
}

// add evaluates a template as one argument or, with a delimiter, as several.
func (l *commandLine) add(t *expression.Template, f *component.FlowFile, delimiter string) error {
	before := len(l.values)
	text, err := t.EvalScope(expression.Scope{Attributes: f, Decorate: func(value string) string {
		if value == "" {
			return ""
		}
		l.values = append(l.values, value)
		return hole
	}})
	l.written = append(l.written, text)
	switch {
	case err != nil:
		return err
	case strings.Count(text, hole) != len(l.values)-before:
		return errors.New("an argument holds a NUL character")
	case delimiter == "":
		l.arguments = append(l.arguments, text)
	case strings.TrimSpace(text) != "":
		l.arguments = append(l.arguments, split(text, delimiter)...)
	}
	return nil
}

// String returns the templates' text with their values, quotes and all, and a tab between two.
func (l *commandLine) String() string {
	var text strings.Builder
	for i, part := range strings.Split(strings.Join(l.written, "\t"), hole) {
		if i > 0 {
			text.WriteString(l.values[i-1])
		}
		text.WriteString(part)
	}
	return text.String()
}

// split cuts text as NiFi does: at the delimiter, a tab or a line break, except
// between double quotes, which are dropped.
func split(text, delimiter string) (arguments []string) {
	var argument strings.Builder
	quoted := false
	for _, c := range text {
		switch {
		case !quoted && strings.ContainsRune(delimiter+"\t\r\n", c):
			arguments = append(arguments, argument.String())
			argument.Reset()
		case c == '"':
			quoted = !quoted
		default:
			argument.WriteRune(c)
		}
	}
	return append(arguments, argument.String())
}

// fill returns the arguments of program. Where one is a shell's script, its
// values go by the environment, since a shell never runs what a variable holds.
func (l *commandLine) fill(program string) (arguments, environment []string, err error) {
	script, used := scriptIndex(program, l.arguments), 0
	for i, argument := range l.arguments {
		var filled strings.Builder
		var quote quoting
		for j, part := range strings.Split(argument, hole) {
			if j > 0 && i == script {
				name := "MILLRACE_VALUE_" + strconv.Itoa(used+1)
				environment = append(environment, name+"="+l.values[used])
				variable, err := quote.variable(name, l.values[used])
				if err != nil {
					return nil, nil, err
				}
				filled.WriteString(variable)
				used++
			} else if j > 0 {
				filled.WriteString(l.values[used])
				used++
			}
			filled.WriteString(part)
			quote = quote.after(part)
		}
		arguments = append(arguments, filled.String())
	}
	return arguments, environment, nil
}

// scriptIndex returns which argument a shell would run as a script, or -1.
func scriptIndex(program string, arguments []string) int {
	isShell := func(name string) bool {
		return slices.Contains([]string{"sh", "bash", "dash", "ash", "ksh", "zsh"}, filepath.Base(name))
	}
	// A shell may also be started by another program, such as env or timeout.
	shell, runs := isShell(program), false
	for i, argument := range arguments {
		switch option := strings.HasPrefix(argument, "-"); {
		case shell && runs && !option:
			return i
		case shell && option && !strings.HasPrefix(argument, "--"):
			runs = runs || strings.Contains(argument, "c")
		}
		shell = shell || isShell(argument)
	}
	return -1
}

// quoting is what is open at a place in a script, innermost last: quotes,
// backquotes and parentheses. Quoting starts afresh inside a substitution.
type quoting []string

func (q quoting) innermost() string {
	if len(q) == 0 {
		return ""
	}
	return q[len(q)-1]
}

func (q quoting) after(text string) quoting {
	for i := 0; i < len(text); i++ {
		switch c, in := text[i:i+1], q.innermost(); {
		case c == in && c != "(", c == ")" && in == "(":
			q = q[:len(q)-1]
		case in == "'":
		case c == `\`:
			i++
		case strings.HasPrefix(text[i:], "$(("):
			q, i = append(q, "(("), i+2
		case strings.HasPrefix(text[i:], "))") && in == "((":
			q, i = q[:len(q)-1], i+1
		case strings.HasPrefix(text[i:], "$("):
			q, i = append(q, "("), i+1
		case c == "`", in != `"` && strings.Contains(`'"(`, c):
			q = append(q, c)
		}
	}
	return q
}

// variable refers, as one word, to the variable that holds value.
func (q quoting) variable(name, value string) (string, error) {
	switch in := q.innermost(); {
	case slices.Contains(q, "(("):
		// A shell evaluates what a variable holds here, and may run commands for it.
		if _, err := strconv.ParseInt(value, 10, 64); err != nil {
			return "", errors.New("a value in the script's $(( )) is not a whole number")
		}
		fallthrough
	case in == `"`:
		return fmt.Sprintf("${%s}", name), nil
	case in == "'":
		return fmt.Sprintf(`'"${%s}"'`, name), nil
	}
	return fmt.Sprintf(`"${%s}"`, name), nil
}
