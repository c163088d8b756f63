// Package grok compiles Grok expressions: Java regular expressions in which
// %{NAME} stands for a named pattern, and %{NAME:field} also captures it.
package grok

import (
	_ "embed"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"millrace.dev/millrace/runtime/java"
)

//go:embed patterns.txt
var standardPatterns string

// maxExpanded bounds the regular expression that an expression stands for.
const maxExpanded = 1 << 20

// Patterns maps names to expressions.
type Patterns map[string]string

// NewPatterns returns the standard patterns, and those of a file that has a
// name, a space and an expression on each line.
func NewPatterns(custom string) Patterns {
	patterns := Patterns{}
	for line := range strings.Lines(standardPatterns + strings.TrimPrefix(custom, "\uFEFF")) {
		line = strings.TrimLeft(strings.TrimRight(line, "\r\n"), " \t")
		if at := strings.IndexAny(line, " \t"); at > 0 && line[0] != '#' {
			patterns[line[:at]] = strings.TrimLeft(line[at:], " \t")
		}
	}
	return patterns
}

// An Expression is compiled, and safe for concurrent use.
type Expression struct {
	// Captures are in the order in which they start. Two may share a field.
	Captures []Capture
	regex    *java.Regex
}

// A Capture is a part of a line that has a name.
type Capture struct {
	Field string
	// Inner marks one that belongs to the pattern of another capture.
	Inner bool
	group int
}

// A reference is %{NAME}, with :field, :type and =definition if it likes, or a named group.
var reference = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\\.|%\{(\w+)(?::([^:;=}]+)[^=}]*)?(?:=((?:[^{}]|\{[^{}]*\})+))?\}|\(\?<([A-Za-z_][\w.]*)>`)
})

// Compile compiles an expression.
func (p Patterns) Compile(text string) (*Expression, error) {
	c := compiler{patterns: p}
	if err := c.expand(text, nil, false); err != nil {
		return nil, err
	}
	regex, err := java.CompileRegex(c.regex.String(), 0)
	if err != nil {
		return nil, err
	}
	for i := range c.captures {
		c.captures[i].group = slices.Index(regex.GroupNames(), fmt.Sprint("g", i))
	}
	return &Expression{slices.DeleteFunc(c.captures, func(c Capture) bool { return c.group < 0 }), regex}, nil
}

type compiler struct {
	patterns Patterns
	regex    strings.Builder
	captures []Capture
}

// expand writes out text, which was reached through the patterns of chain.
func (c *compiler) expand(text string, chain []string, inner bool) error {
	for {
		m := reference().FindStringSubmatch(text)
		if m == nil {
			c.regex.WriteString(text)
			return nil
		}
		var before string
		before, text, _ = strings.Cut(text, m[0])
		c.regex.WriteString(before)
		name, field, definition := m[1], m[2]+m[4], m[3]
		switch {
		case m[0][0] == '\\':
			c.regex.WriteString(m[0])
		case field == "" || field == "UNWANTED":
			c.regex.WriteString("(?:")
		default:
			fmt.Fprintf(&c.regex, "(?<g%d>", len(c.captures))
			c.captures = append(c.captures, Capture{Field: field, Inner: inner})
		}
		if name == "" {
			continue
		}
		if definition == "" {
			definition = c.patterns[name]
		}
		switch {
		case definition == "":
			return fmt.Errorf("no pattern is called %s; define it among the Grok patterns", name)
		case slices.Contains(chain, name):
			return fmt.Errorf("the pattern %s is defined by itself", name)
		case c.regex.Len() > maxExpanded:
			return fmt.Errorf("its patterns expand to more than %d MB", maxExpanded>>20)
		}
		if err := c.expand(definition, append(chain, name), inner || field != ""); err != nil {
			return err
		}
		c.regex.WriteString(")")
	}
}

// Find looks for the expression in a line, and calls found with the position in
// Captures and the text of each capture that takes part. A text loses the quotes
// around it, unless there are more inside.
func (e *Expression) Find(line string, found func(capture int, text string)) (bool, error) {
	match, err := e.regex.Find(line)
	if match == nil {
		return false, err
	}
	for i, c := range e.Captures {
		if match[2*c.group] < 0 {
			continue
		}
		text := line[match[2*c.group]:match[2*c.group+1]]
		if len(text) >= 2 && (text[0] == '"' || text[0] == '\'') && strings.IndexByte(text[1:], text[0]) == len(text)-2 {
			text = text[1 : len(text)-1]
		}
		found(i, text)
	}
	return true, nil
}
