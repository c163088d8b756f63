package expression

import "fmt"

// The grammar:
//
//	chain    = "$" "{" subject { ":" call } "}"
//	subject  = name | string | parameter | chain | call
//	call     = name "(" [ argument { "," argument } ] ")"
//	argument = string | number | "true" | "false" | "null" | parameter | chain

const (
	maxNesting = 64   // of expressions within expressions
	maxCalls   = 1000 // in one chain
)

// A node is a token, a *chain or a *call.
type node any

type chain struct {
	subject node
	calls   []*call
}

type call struct {
	name string
	args []node
}

// parser reads tokens by recursive descent. The first error sticks and ends the input.
type parser struct {
	lexer
	token token
	depth int
	err   error
}

// parse reads one ${...} that already lies depth levels down.
func parse(source string, depth int) (*chain, error) {
	p := parser{lexer: lexer{rest: source}, depth: depth}
	p.advance()
	tree := p.chain()
	if p.token.kind != endToken {
		p.fail("unexpected %s after the closing }", p.token)
	}
	return tree, p.err
}

func (p *parser) fail(format string, args ...any) {
	if p.err == nil {
		p.err = fmt.Errorf(format, args...)
	}
	p.token = token{}
}

// advance returns the current token and moves to the next.
func (p *parser) advance() token {
	current := p.token
	if p.err == nil {
		p.token, p.err = p.next()
	}
	return current
}

func (p *parser) at(symbol string) bool { return p.token == token{symbolToken, symbol} }

func (p *parser) accept(symbol string) bool {
	if !p.at(symbol) {
		return false
	}
	p.advance()
	return true
}

func (p *parser) chain() *chain {
	if p.depth++; p.depth > maxNesting {
		p.fail("expressions nest deeper than %d levels", maxNesting)
	}
	if !p.accept("$") || !p.accept("{") {
		p.fail("expected ${ but found %s; quote a name that holds a $, as in ${'$1'}", p.token)
		return nil
	}
	c := &chain{subject: p.subject()}
	for p.accept(":") {
		if p.token.kind != nameToken {
			p.fail("expected a function after the colon but found %s", p.token)
		}
		if c.calls = append(c.calls, p.call(p.advance().text)); len(c.calls) > maxCalls {
			p.fail("more than %d functions are chained", maxCalls)
		}
	}
	if !p.accept("}") {
		p.fail("expected : or } but found %s; quote a name that holds spaces or punctuation", p.token)
	}
	p.depth--
	return c
}

func (p *parser) subject() node {
	if p.at("$") {
		return p.chain()
	}
	t := p.advance()
	switch {
	case t.kind == nameToken && p.at("("):
		return p.call(t.text)
	case t.kind == wholeToken || t.kind == decimalToken:
		p.fail("an attribute's name must be quoted if it starts with a digit; for a number, write literal(%s)", t.text)
	case t.kind == symbolToken || t.kind == endToken:
		p.fail("expected an attribute or a function but found %s", t)
	}
	return t
}

func (p *parser) call(name string) *call {
	c := &call{name: name}
	if !p.accept("(") {
		p.fail("expected ( after %s but found %s", name, p.token)
	}
	for p.err == nil && !p.accept(")") {
		if len(c.args) > 0 && !p.accept(",") {
			p.fail("expected , or ) in the arguments of %s but found %s", name, p.token)
		}
		c.args = append(c.args, p.argument(name))
	}
	return c
}

func (p *parser) argument(function string) node {
	if p.at("$") {
		return p.chain()
	}
	t := p.advance()
	switch {
	case t.kind == nameToken && !isKeyword(t.text):
		p.fail("%s cannot be an argument of %s; put text in quotes, and an attribute or a function in ${...}", t, function)
	case t.kind == symbolToken || t.kind == endToken:
		p.fail("expected an argument of %s but found %s", function, t)
	}
	return t
}

func isKeyword(name string) bool { return name == "true" || name == "false" || name == "null" }
