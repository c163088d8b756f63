package recordpath

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"millrace.dev/millrace/runtime/java"
	"millrace.dev/millrace/runtime/record"
	"millrace.dev/millrace/runtime/suggest"
)

const (
	// maxParts bounds the steps and operands of one path, and so the depth of its tree.
	maxParts = 5000
	space    = " \t\n\r\f"
	// notInName ends a name, and notFirst cannot start one either.
	notInName, notFirst = "/[]*\"',=?<>()" + space, "0123456789.-"
)

// An operand is a compiled part of a path.
type operand struct {
	node
	// literal is set for a constant.
	literal *record.Value
	// test marks what may stand in a predicate.
	test bool
}

// A parser's first error sticks, and moves it to the end of the text.
type parser struct {
	text      string
	at, parts int
	err       error
}

func (p *parser) fail(format string, args ...any) {
	if p.err == nil {
		p.err = fmt.Errorf("at character %d, %w", java.Length(p.text[:p.at])+1, fmt.Errorf(format, args...))
	}
	p.at = len(p.text)
}

func (p *parser) expected(what string) {
	if p.at == len(p.text) {
		p.fail("the path ends where %s should be", what)
	} else {
		p.fail("%s stands where %s should be", java.Excerpt(p.text[p.at:]), what)
	}
}

// skipSpace returns the text from the next token on.
func (p *parser) skipSpace() string {
	rest := strings.TrimLeft(p.text[p.at:], space)
	p.at = len(p.text) - len(rest)
	return rest
}

func (p *parser) accept(token string) bool {
	found := strings.HasPrefix(p.skipSpace(), token)
	if found {
		p.at += len(token)
	}
	return found
}

func (p *parser) require(token string) {
	if !p.accept(token) {
		p.expected(token)
	}
}

func (p *parser) startsWith(chars string) bool {
	rest := p.skipSpace()
	return rest != "" && strings.IndexByte(chars, rest[0]) >= 0
}

func (p *parser) count() {
	if p.parts++; p.parts > maxParts {
		p.fail("the path has more than %d parts", maxParts)
	}
}

func (p *parser) expression() operand {
	left := p.operand()
	for _, operator := range []string{"<=", ">=", "!=", "<", ">", "="} {
		if p.accept(operator) {
			return operand{node: comparison(operator, left.node, p.operand().node), test: true}
		}
	}
	return left
}

func (p *parser) operand() operand {
	switch p.count(); {
	case p.startsWith(`"'`):
		return constant(record.StringValue(p.quoted()))
	case p.startsWith("-0123456789"):
		n := p.number()
		if n == int(int32(n)) {
			return constant(record.IntValue(int32(n)))
		}
		return constant(record.LongValue(int64(n)))
	case p.accept(".."):
		return operand{node: p.steps(then(currentNode, parentStep))}
	case p.accept("."):
		return operand{node: p.steps(currentNode)}
	case p.startsWith("/"):
		start := p.at
		if p.at++; !p.startsWith(`/*."'[`) {
			if name := p.identifier(); name != "" {
				return operand{node: p.steps(topLevel(name))}
			}
			return operand{node: rootNode}
		}
		if p.startsWith(`"'`) {
			return operand{node: p.steps(topLevel(p.quoted()))}
		}
		if !p.startsWith("[") {
			p.at = start
		}
		return operand{node: p.steps(rootNode)}
	default:
		return p.call()
	}
}

func constant(v record.Value) operand {
	f := computed("", v)
	return operand{literal: &v, node: func(_ scope, dst []Field) ([]Field, error) { return append(dst, f), nil }}
}

func (p *parser) steps(source node) node {
	for ; ; p.count() {
		switch {
		case p.accept("//"):
			if p.accept("*") {
				source = then(source, descendants("", true))
			} else {
				source = then(source, descendants(p.name(), false))
			}
		case p.accept("["):
			source = then(source, p.bracket())
			p.require("]")
		case !p.accept("/"):
			return source
		case p.accept("*"):
			source = then(source, children)
		case p.accept(".."):
			source = then(source, parentStep)
		case !p.accept("."):
			source = then(source, child(p.name()))
		}
	}
}

// bracket parses what is between [ and ].
func (p *parser) bracket() step {
	if p.accept("*") {
		return everyMember
	}
	start := p.at
	if p.startsWith(`"'`) {
		names := []string{p.quoted()}
		for p.accept(",") {
			names = append(names, p.quoted())
		}
		if p.startsWith("]") || p.err != nil {
			return keys(names)
		}
	} else if p.startsWith("-0123456789") {
		var spans []span
		single := true
		for more := true; more; more = p.accept(",") {
			from := p.number()
			if spans = append(spans, span{from, from}); p.accept("..") {
				spans[len(spans)-1].to, single = p.number(), false
			}
		}
		if p.startsWith("]") || p.err != nil {
			return indexes(spans, single && len(spans) == 1)
		}
	}
	p.at = start
	test := p.expression()
	if !test.test && p.err == nil {
		p.at = start
		p.expected("an index, a key, a comparison or a test such as contains()")
	}
	return where(test.node)
}

func (p *parser) identifier() string {
	if p.startsWith(notFirst) {
		return ""
	}
	start := p.at
	for p.at < len(p.text) && strings.IndexByte(notInName, p.text[p.at]) < 0 && !strings.HasPrefix(p.text[p.at:], "!=") {
		p.at++
	}
	return p.text[start:p.at]
}

func (p *parser) name() string {
	if p.startsWith(`"'`) {
		return p.quoted()
	}
	name := p.identifier()
	if name == "" {
		p.expected("a field's name (in quotes, if it starts with a digit)")
	}
	return name
}

func (p *parser) number() int {
	rest := p.skipSpace()
	digits := rest[:len(rest)-len(strings.TrimLeft(strings.TrimPrefix(rest, "-"), "0123456789"))]
	n, err := strconv.Atoi(digits)
	if err != nil {
		p.expected("a whole number")
		return 0
	}
	if p.at += len(digits); strings.HasPrefix(p.text[p.at:], ".") && !strings.HasPrefix(p.text[p.at:], "..") {
		p.fail("a number has a fraction; put it in quotes, as in '0.5'")
	}
	return n
}

// quoted parses a string. As in NiFi, a backslash stays unless it is before a
// quote, r, n or t, so regular expressions need no doubling.
func (p *parser) quoted() string {
	if !p.startsWith(`"'`) {
		p.expected("a string in quotes")
		return ""
	}
	var text []byte
	quote := p.text[p.at]
	for p.at++; p.at < len(p.text); p.at++ {
		switch c := p.text[p.at]; {
		case c == quote:
			p.at++
			return string(text)
		case c != '\\' || p.at+1 == len(p.text):
			text = append(text, c)
		default:
			p.at++
			if i := strings.IndexByte(`"'rnt`, p.text[p.at]); i >= 0 {
				text = append(text, "\"'\r\n\t"[i])
			} else {
				text = append(text, c, p.text[p.at])
			}
		}
	}
	p.expected("a closing quote")
	return ""
}

func (p *parser) call() operand {
	start := p.at
	name := p.identifier()
	if name == "" || !p.accept("(") {
		if p.err == nil {
			p.at = start
		}
		p.expected("a path, such as /name, or a function")
		return operand{}
	}
	var args []operand
	if !p.accept(")") {
		for more := true; more; more = p.accept(",") {
			args = append(args, p.expression())
		}
		p.require(")")
	}
	if p.err != nil {
		return operand{}
	}
	end := p.at
	p.at = start
	f, known := functions()[name]
	switch {
	case !known:
		p.fail("there is no function %s%s", name, suggest.Hint(name, slices.Sorted(maps.Keys(functions()))))
	case len(args) < f.least:
		p.fail("%s needs %d arguments, and has %d", name, f.least, len(args))
	case len(args) > f.most:
		p.fail("%s takes at most %d arguments, and has %d", name, f.most, len(args))
	default:
		n, err := f.build(args)
		if err == nil {
			p.at = end
			return operand{node: n, test: f.test}
		}
		p.fail("%s: %w", name, err)
	}
	return operand{}
}
