package jsonpath

import (
	"encoding/json"
	"strconv"
	"strings"

	"millrace.dev/millrace/runtime/java"
)

const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

func (p *parser) or() condition {
	either := anyOf{p.and()}
	for p.accept("||") {
		either = append(either, p.and())
	}
	return either
}

func (p *parser) and() condition {
	both := allOf{p.test()}
	for p.accept("&&") {
		both = append(both, p.test())
	}
	return both
}

func (p *parser) test() condition {
	defer p.nest()()
	switch {
	case p.accept("!"):
		return not{p.test()}
	case p.accept("("):
		inner := p.or()
		p.expect(")")
		return inner
	case p.peek() == '/':
		regex := p.regex()
		p.expect("=~")
		return regexMatch{p.operand(), regex}
	}
	left := p.operand()
	if p.accept("=~") {
		return regexMatch{left, p.regex()}
	}
	name := p.takeAny("<>=!")
	if name == "" {
		name = p.takeAny(letters)
	}
	if name == "" && left.path != nil {
		left.strict = true
		return exists{left}
	}
	compare := operator(strings.ToLower(name))
	if compare == nil {
		p.fail("expected one of == != === !== < <= > >= =~ in nin subsetof anyof noneof all contains size empty")
	}
	return comparison{left, p.operand(), compare}
}

// regex reads /pattern/flags.
func (p *parser) regex() *java.Regex {
	if p.next() != '/' {
		p.fail("expected a regular expression, such as /a.*/i")
		return nil
	}
	pattern := p.delimited()
	if flags := p.takeAny("dixmsuU"); flags != "" {
		pattern = "(?" + flags + ")" + pattern
	}
	regex, err := java.CompileRegex(pattern, 0)
	if err != nil {
		p.fail("%v", err)
	}
	return regex
}

func (p *parser) operand() operand {
	if isPathStart(p.next()) {
		return operand{path: p.path()}
	}
	return operand{literal: Value{string(p.literal(nil, false)), computed}}
}

// literal reads JSON whose strings may be in single quotes or, inside a
// container, in none, and appends it as true JSON.
func (p *parser) literal(dst []byte, inside bool) []byte {
	defer p.nest()()
	switch open := p.next(); open {
	case '\'', '"':
		return AppendString(dst, p.quoted())
	case '[', '{':
		closing := "]"
		if open == '{' {
			closing = "}"
		}
		dst = append(dst, p.take(1)...)
		for more := p.next() != closing[0]; more; more = p.accept(",") {
			if open == '{' {
				dst = appendKey(dst, Value{raw: string(p.literal(nil, true))}.Text())
				p.expect(":")
			} else {
				dst = appendComma(dst)
			}
			dst = p.literal(dst, true)
		}
		p.expect(closing)
		return append(dst, closing...)
	}
	word := p.takeAny(letters + "0123456789+-._")
	f, err := strconv.ParseFloat(word, 64)
	switch {
	case json.Valid([]byte(word)):
		return append(dst, word...)
	case err == nil && isNumber(word):
		return strconv.AppendFloat(dst, f, 'f', -1, 64)
	case word == "" || !inside:
		p.fail("expected a path, a number, a quoted string, true, false, null or a list")
	}
	return AppendString(dst, word)
}

// isNumber reports whether text is a decimal number, such as 1e3, 007 or .5.
func isNumber(text string) bool {
	_, err := strconv.ParseFloat(text, 64)
	return err == nil && numberLength(text) == len(text)
}
