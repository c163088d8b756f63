package text

import (
	"fmt"
	"iter"
	"strconv"
	"strings"
	"sync/atomic"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/expression"
	"millrace.dev/millrace/runtime/java"
)

// gap stands for an expression's value in a replacement's outline. It is not
// valid UTF-8, so no property holds it.
const gap = "\xff"

// regexReplacer is the Regex Replace strategy. Only what the flow's author wrote
// is read for $1 and backslashes; the values of expressions go in as they are.
type regexReplacer struct {
	search, value *expression.Template
	// Nearly always, the last FlowFile's serve the next.
	lastRegex       atomic.Pointer[java.Regex]
	lastReplacement atomic.Pointer[replacement]
}

// A replacement is an outline, parsed into the segments between its gaps.
type replacement struct {
	regex    *java.Regex
	outline  string
	segments []*java.Replacement
}

func newRegexReplacer(c *component.Config) *regexReplacer {
	return &regexReplacer{search: c.Expression("Search Value"), value: c.Expression("Replacement Value")}
}

// check validates a Search Value that is the same for every FlowFile.
func (r *regexReplacer) check(c *component.Config) {
	regex, err := r.regex(nil)
	switch {
	case err != nil && c.Sensitive("Search Value"):
		c.Invalid("Search Value", "is not a regular expression")
	case err != nil:
		c.Invalid("Search Value", "is not valid: %v", err)
	case c.Known("Replacement Value") && !c.Sensitive("Replacement Value") && !replacesAll(c) && !expression.Present(r.value.Source()):
		if _, err := r.replacement(regex, c.Text("Replacement Value")); err != nil {
			c.Warn("Replacement Value", "will stop every FlowFile in which the search matches: %v", err)
		}
	}
}

func (r *regexReplacer) regex(f *component.FlowFile) (*java.Regex, error) {
	pattern, err := evaluate("Search Value", r.search, expression.Scope{Attributes: f, Decorate: java.QuoteRegex})
	if err != nil {
		return nil, err
	}
	if last := r.lastRegex.Load(); last != nil && last.String() == pattern {
		return last, nil
	}
	regex, err := component.ParseRegex(pattern)
	r.lastRegex.Store(regex)
	return regex, err
}

func (r *regexReplacer) replacement(regex *java.Regex, outline string) (*replacement, error) {
	if last := r.lastReplacement.Load(); last != nil && last.regex == regex && last.outline == outline {
		return last, nil
	}
	parsed := &replacement{regex: regex, outline: outline}
	for segment := range strings.SplitSeq(normalize(outline, regex.NumGroups()), gap) {
		next, err := regex.ParseReplacement(segment)
		if err != nil {
			return nil, err
		}
		parsed.segments = append(parsed.segments, next)
	}
	r.lastReplacement.Store(parsed)
	return parsed, nil
}

// normalize applies NiFi's allowances to a replacement. A $ before anything but
// a digit makes all of it plain text, and a number that names no group is a price.
func normalize(outline string, groups int) string {
	var out []byte
	escaped := false
	for i := range len(outline) {
		c := outline[i]
		if c == '$' && i+1 < len(outline) {
			digit := int(outline[i+1]) - '0'
			if digit < 0 || digit > 9 {
				return java.QuoteReplacement(outline)
			}
			if groups > 0 && digit > groups && i > 0 && !escaped {
				out = append(out, '\\')
			}
		}
		if c == gap[0] && escaped {
			out = out[:len(out)-1] // the value needs no escaping
		}
		out, escaped = append(out, c), c == '\\' && !escaped
	}
	return string(out)
}

func (r *regexReplacer) editor(f *component.FlowFile) (editor, error) {
	regex, err := r.regex(f)
	if err != nil {
		return nil, err
	}
	e := &regexEditor{regexReplacer: r, compiled: regex}
	e.scope = expression.Scope{Attributes: f, Extra: &e.groups, Decorate: func(value string) string {
		e.values = append(e.values, value)
		return gap
	}}
	return e.edit, nil
}

type regexEditor struct {
	*regexReplacer
	compiled *java.Regex
	scope    expression.Scope
	groups   groups
	values   []string // one for each gap
}

func (e *regexEditor) edit(dst []byte, text string) ([]byte, error) {
	copied := 0
	for match, err := range e.compiled.All(text) {
		if err != nil {
			return nil, err
		}
		if dst, err = e.replace(append(dst, text[copied:match[0]]...), text, match); err != nil {
			return nil, err
		}
		copied = match[1]
	}
	return append(dst, text[copied:]...), nil
}

func (e *regexEditor) replace(dst []byte, text string, match []int) ([]byte, error) {
	if len(dst) > component.MaxInMemory {
		return nil, errTooLong
	}
	e.groups, e.values = groups{text, match}, e.values[:0]
	outline, err := evaluate("Replacement Value", e.value, e.scope)
	if err != nil {
		return nil, err
	}
	parsed, err := e.replacement(e.compiled, outline)
	if err != nil {
		// The fault is the flow's, so the FlowFile waits for it to be mended.
		return nil, component.Retry(fmt.Errorf(`property "Replacement Value": %w`, err))
	}
	for i, segment := range parsed.segments {
		if dst = segment.Append(dst, text, match); i < len(e.values) {
			dst = append(dst, e.values[i]...)
		}
	}
	return dst, nil
}

// groups shows a match to expressions, as $0, $1 and so on.
type groups struct {
	text  string
	match []int
}

func (g *groups) Get(name string) (string, bool) {
	number, ok := strings.CutPrefix(name, "$")
	if !ok {
		return "", false
	}
	n, err := strconv.Atoi(number)
	if err != nil || n < 0 || n >= len(g.match)/2 || g.match[2*n] < 0 {
		return "", false
	}
	return g.text[g.match[2*n]:g.match[2*n+1]], true
}

func (g *groups) All() iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for n := range len(g.match) / 2 {
			name := "$" + strconv.Itoa(n)
			if value, ok := g.Get(name); ok && !yield(name, value) {
				return
			}
		}
	}
}
