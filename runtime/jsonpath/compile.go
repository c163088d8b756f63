package jsonpath

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"millrace.dev/millrace/runtime/java"
)

// Compile parses a path. The leading "$." may be left out.
func Compile(text string) (*Path, error) {
	source := strings.Trim(text, space)
	p := parser{source: source, rest: source}
	switch {
	case source == "":
		return nil, errors.New("the path is empty; write $ for the whole document")
	case strings.HasSuffix(source, "."):
		return nil, errors.New("a path cannot end with a dot")
	case !isPathStart(source[0]):
		p.rest = "$." + source
	}
	path := p.path()
	if p.err != nil {
		return nil, p.err
	}
	path.text = text
	return path, nil
}

// A parser consumes rest. After its first error rest is empty, so every loop ends.
type parser struct {
	source, rest string
	// depth counts the filters, arguments and brackets that are open.
	depth int
	err   error
}

func (p *parser) fail(format string, args ...any) {
	if p.err == nil {
		column := utf8.RuneCountInString(p.source[:max(0, len(p.source)-len(p.rest))]) + 1
		p.err, p.rest = fmt.Errorf("at character %d, %s", column, fmt.Sprintf(format, args...)), ""
	}
}

// peek returns the next byte, or 0 at the end.
func (p *parser) peek() byte {
	if p.rest == "" {
		return 0
	}
	return p.rest[0]
}

func (p *parser) take(n int) string {
	taken := p.rest[:n]
	p.rest = p.rest[n:]
	return taken
}

// takeAny consumes a run of the given characters.
func (p *parser) takeAny(characters string) string {
	return p.take(len(p.rest) - len(strings.TrimLeft(p.rest, characters)))
}

// next skips space, and returns the byte after it.
func (p *parser) next() byte {
	p.takeAny(space)
	return p.peek()
}

// accept skips space, and consumes token if it comes next.
func (p *parser) accept(token string) (ok bool) {
	p.next()
	p.rest, ok = strings.CutPrefix(p.rest, token)
	return ok
}

func (p *parser) expect(token string) {
	if !p.accept(token) {
		p.fail("expected %s", token)
	}
}

// nest enters a level, and returns the function that leaves it.
func (p *parser) nest() (leave func()) {
	if p.depth++; p.depth > MaxDepth {
		p.fail("the path nests more than %d levels deep", MaxDepth)
	}
	return func() { p.depth-- }
}

func isPathStart(c byte) bool { return c == '$' || c == '@' }

// endsPath reports whether the path being read stops at the start of text.
func (p *parser) endsPath(text string) bool {
	return text == "" || p.depth > 0 && (strings.IndexByte(space+"<>=~!),", text[0]) >= 0 ||
		strings.HasPrefix(text, "&&") || strings.HasPrefix(text, "||"))
}

func (p *parser) path() *Path {
	path := &Path{relative: p.take(1) == "@"}
	if c := p.peek(); !p.endsPath(p.rest) && c != '.' && c != '[' {
		p.fail("expected . or [")
	}
	for !p.endsPath(p.rest) {
		if len(path.steps) == MaxDepth {
			p.fail("the path has more than %d steps", MaxDepth)
		}
		if strings.HasPrefix(p.rest, "..") {
			path.steps = append(path.steps, step{kind: deepScan})
			p.take(2)
		} else if p.peek() == '.' {
			p.take(1)
		}
		path.steps = append(path.steps, p.step())
		// Jayway never reads one last character after a step, and flows that
		// work in NiFi have such slips as $.a[0]] in them.
		if p.depth == 0 && len(p.rest) == 1 {
			p.take(1)
		}
	}
	path.gatherScan()
	path.classify()
	return path
}

// gatherScan makes the function in $..price.sum() work on all the matches at
// once. After any other indefinite path, a function is applied to each.
func (p *Path) gatherScan() {
	i := slices.IndexFunc(p.steps, func(s step) bool { return s.kind == call })
	if i < 2 || p.steps[0].kind != deepScan || p.relative {
		return
	}
	subject := &Path{steps: slices.Clone(p.steps[:i])}
	if name := p.steps[i].names[0]; name == "length" || name == "size" {
		subject.steps = append(subject.steps, step{kind: wildcard})
	}
	subject.classify()
	p.steps = p.steps[i:]
	p.steps[0].subject = subject
}

// classify finds where the path stops being definite.
func (p *Path) classify() {
	for i := range p.steps {
		s := &p.steps[i]
		s.lenient = p.indefinite
		definite := s.kind == call || s.kind == byIndex && len(s.indexes) == 1 ||
			s.kind == byName && (len(s.names) == 1 || i == len(p.steps)-1)
		p.indefinite = p.indefinite || !definite
	}
}

func (p *parser) step() step {
	switch p.peek() {
	case '*':
		p.take(1)
		return step{kind: wildcard}
	case '[':
		p.take(1)
		s := p.bracketed()
		p.expect("]")
		return s
	}
	n := 0
	for !p.endsPath(p.rest[n:]) && strings.IndexByte(".[( ", p.rest[n]) < 0 {
		n++
	}
	name := p.take(n)
	switch {
	case p.peek() == ' ' && p.depth == 0:
		p.fail("a key with a space has to be written as ['the key']")
	case name == "":
		p.fail("expected a key")
	case p.peek() == '(':
		return step{kind: call, names: []string{name}, arguments: p.arguments()}
	}
	return step{kind: byName, names: []string{name}}
}

func (p *parser) arguments() (arguments []operand) {
	defer p.nest()()
	p.expect("(")
	for !p.accept(")") && p.err == nil {
		if len(arguments) > 0 {
			p.expect(",")
		}
		arguments = append(arguments, p.operand())
	}
	return arguments
}

// bracketed reads what is between [ and ].
func (p *parser) bracketed() step {
	switch c := p.next(); {
	case p.accept("*"):
		return step{kind: wildcard}
	case p.accept("?"):
		p.expect("(")
		s := step{kind: byFilter, condition: p.or()}
		p.expect(")")
		return s
	case c == '\'' || c == '"':
		s := step{kind: byName, names: []string{p.quoted()}}
		for p.accept(",") {
			s.names = append(s.names, p.quoted())
		}
		return s
	}
	from, hasFrom := p.index()
	if p.accept(":") {
		to, hasTo := p.index()
		if !hasTo {
			to = math.MaxInt
		}
		if !hasFrom && !hasTo {
			p.fail("a slice needs a start or an end; write [*] for every element")
		}
		// Jayway accepts a stride, and ignores it.
		if p.accept(":") {
			p.index()
		}
		return step{kind: bySlice, indexes: []int{from, to}}
	}
	s := step{kind: byIndex, indexes: []int{from}}
	for hasFrom && p.accept(",") {
		from, hasFrom = p.index()
		s.indexes = append(s.indexes, from)
	}
	if !hasFrom {
		p.fail("expected an index, a quoted key, * or ?(a filter)")
	}
	return s
}

func (p *parser) index() (int, bool) {
	p.next()
	digits := p.takeAny("-0123456789")
	index, err := strconv.ParseInt(digits, 10, 32)
	if err != nil && digits != "" {
		p.fail("%s is not an index", digits)
	}
	return int(index), err == nil
}

// quoted reads a string in single or double quotes.
func (p *parser) quoted() string {
	if c := p.next(); c != '\'' && c != '"' {
		p.fail("expected a quoted key")
		return ""
	}
	text, err := java.Unescape(p.delimited())
	if err != nil {
		p.fail("%v", err)
	}
	return text
}

// delimited returns the text between the next character and its next unescaped twin.
func (p *parser) delimited() string {
	for i := 1; i < len(p.rest); i++ {
		switch p.rest[i] {
		case '\\':
			i++
		case p.rest[0]:
			return p.take(i + 1)[1:i]
		}
	}
	p.fail("this %c is never closed", p.rest[0])
	return ""
}
