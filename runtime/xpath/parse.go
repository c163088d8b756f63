package xpath

import (
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"unicode"

	"millrace.dev/millrace/runtime/java"
)

// The limits of an expression, which bound the stack that it takes.
const (
	maxLength = 64 << 10
	maxDepth  = 200
)

// operators has the loosest first, and each before any that it starts with.
var operators = [...][]string{{"or"}, {"and"}, {"!=", "="}, {"<=", ">=", "<", ">"}, {"+", "-"}, {"*", "div", "mod"}}

// A parser needs no tokens: whether * or div is an operator follows from where it stands.
type parser struct {
	rest  string
	depth int
}

func (p *parser) skip() { p.rest = strings.TrimLeft(p.rest, space) }

func (p *parser) take(symbol string) (found bool) {
	p.skip()
	if unicode.IsLetter(rune(symbol[0])) && nameAt(p.rest) != symbol {
		return false
	}
	p.rest, found = strings.CutPrefix(p.rest, symbol)
	return found
}

func (p *parser) need(symbol string) {
	if !p.take(symbol) {
		p.expected(symbol)
	}
}

func (p *parser) expected(what string) {
	if p.rest == "" {
		fail("it ends where %s should be", what)
	}
	fail("it has %.20q where %s should be", p.rest, what)
}

// nameAt returns the name, without a colon, that starts text.
func nameAt(text string) string {
	for i, r := range text {
		if !unicode.IsLetter(r) && r != '_' && (i == 0 || !unicode.In(r, unicode.Digit, unicode.Mark) && !strings.ContainsRune("-.·", r)) {
			return text[:i]
		}
	}
	return text
}

// next returns the name that comes next, if there is one and symbol follows it.
func (p *parser) next(symbol string) string {
	p.skip()
	if name := nameAt(p.rest); strings.HasPrefix(strings.TrimLeft(p.rest[len(name):], space), symbol) {
		return name
	}
	return ""
}

func (p *parser) expression() expr {
	if p.depth++; p.depth > maxDepth {
		fail("it nests more than %d levels deep", maxDepth)
	}
	defer func() { p.depth-- }()
	return p.binary(0)
}

func (p *parser) binary(level int) expr {
	if level == len(operators) {
		return p.unary()
	}
	for left := p.binary(level + 1); ; {
		i := slices.IndexFunc(operators[level], p.take)
		if i < 0 {
			return left
		}
		left = operate(operators[level][i], left, p.binary(level+1))
	}
}

func (p *parser) unary() expr {
	if p.take("-") {
		return operate("*", constant(-1.0), p.unary())
	}
	left := p.path()
	for p.take("|") {
		left = operate("|", left, p.path())
	}
	return left
}

func constant(value any) expr { return func(focus) any { return value } }

func (p *parser) path() expr {
	start, steps := p.primary(), []*step(nil)
	switch {
	case start != nil:
		if primary, predicates := start, p.predicates(); len(predicates) > 0 {
			start = func(f focus) any { return filter(toNodes(primary(f)), predicates) }
		}
	case strings.HasPrefix(p.rest, "/"):
		start = func(f focus) any {
			for f.node.parent != nil {
				f.node = f.node.parent
			}
			return []*Node{f.node}
		}
		if after := strings.TrimLeft(p.rest[1:], space); nameAt(after) == "" && strings.IndexAny(after, "/.@*") != 0 {
			p.rest = after
		}
	default:
		start, steps = func(f focus) any { return []*Node{f.node} }, []*step{p.step()}
	}
	for {
		if p.take("//") {
			steps = append(steps, &step{axis: subtree, test: anyNode})
		} else if !p.take("/") {
			break
		}
		steps = append(steps, p.step())
	}
	if len(steps) == 0 {
		return start
	}
	return func(f focus) any {
		nodes := toNodes(start(f))
		for _, s := range steps {
			nodes = s.from(nodes)
		}
		return nodes
	}
}

// primary returns nil if a location path comes next.
func (p *parser) primary() expr {
	if text, ok := p.literal(); ok {
		return constant(text)
	}
	if n, ok := p.number(); ok {
		return constant(n)
	}
	if p.take("(") {
		inner := p.expression()
		p.need(")")
		return inner
	}
	if name := p.next("("); name != "" && kindTest(name) == nil {
		return p.call(name)
	}
	return nil
}

// literal reads a string, in which its quote is written twice.
func (p *parser) literal() (text string, ok bool) {
	if p.skip(); !strings.HasPrefix(p.rest, "'") && !strings.HasPrefix(p.rest, `"`) {
		return "", false
	}
	for quote := p.rest[:1]; ; text += quote {
		var part string
		if part, p.rest, ok = strings.Cut(p.rest[1:], quote); !ok {
			p.expected("a closing quote")
		}
		if text += part; !strings.HasPrefix(p.rest, quote) {
			return text, true
		}
	}
}

func (p *parser) number() (float64, bool) {
	p.skip()
	after := strings.TrimLeft(p.rest, "0123456789.")
	n, err := strconv.ParseFloat(p.rest[:len(p.rest)-len(after)], 64)
	if err == nil {
		p.rest = after
	}
	return n, err == nil
}

func (p *parser) call(name string) expr {
	function, known := functions()[name]
	if !known {
		fail("there is no function %.40s()", name)
	}
	p.need(name)
	p.need("(")
	var arguments []expr
	for !p.take(")") {
		if len(arguments) > 0 && !p.take(",") {
			p.expected(")")
		}
		arguments = append(arguments, p.expression())
	}
	if len(arguments) < function.least || len(arguments) > function.most {
		fail("%s() does not take %d arguments", name, len(arguments))
	}
	var compiled atomic.Pointer[java.Regex]
	return func(f focus) any {
		values := make([]any, len(arguments))
		for i, argument := range arguments {
			values[i] = argument(f)
		}
		return function.do(call{f, values, &compiled})
	}
}

func (p *parser) predicates() (all []expr) {
	for p.take("[") {
		all = append(all, p.expression())
		p.need("]")
	}
	return all
}

func (p *parser) step() *step {
	s := &step{test: anyNode}
	switch name := p.next("::"); {
	case p.take(".."):
		s.axis = axisNamed("parent")
	case p.take("."):
		s.axis = axisNamed("self")
	case p.take("@"):
		s.axis, s.test = axisNamed("attribute"), p.test(Attribute)
	case name == "":
		s.axis, s.test = axisNamed("child"), p.test(Element)
	default:
		if s.axis = axisNamed(name); s.axis == nil {
			fail("there is no axis %.40s::", name)
		}
		p.need(name)
		p.need("::")
		if name == "attribute" {
			s.test = p.test(Attribute)
		} else {
			s.test = p.test(Element)
		}
	}
	if ahead := *p; ahead.take("[") {
		if n, ok := ahead.number(); ok && n < 1<<30 && ahead.take("]") {
			s.enough = int(n)
		}
	}
	s.predicates = p.predicates()
	return s
}

func anyNode(*Node) bool { return true }

// kindTest returns nil for a name that is no type of node.
func kindTest(name string) func(*Node) bool {
	kind, known := map[string]Kind{"text": Text, "comment": Comment, "processing-instruction": Instruction}[name]
	switch {
	case name == "node":
		return anyNode
	case known:
		return func(n *Node) bool { return n.Kind == kind }
	}
	return nil
}

// test reads a type of node, or a name that those of the axis's own kind may have.
func (p *parser) test(kind Kind) func(*Node) bool {
	if name := p.next("("); name != "" {
		test := kindTest(name)
		if test == nil {
			fail("it has %.40s() as a step; put the path between its parentheses", name)
		}
		p.need(name)
		p.need("(")
		target, named := p.literal()
		p.need(")")
		return func(n *Node) bool { return test(n) && (!named || n.name.Local == target) }
	}
	prefix, local := "", p.nameOrStar()
	if after, prefixed := strings.CutPrefix(p.rest, ":"); prefixed {
		p.rest = after
		prefix, local = local, p.nameOrStar()
	} else if local == "*" {
		prefix = "*"
	}
	return func(n *Node) bool {
		return n.Kind == kind && (local == "*" || n.name.Local == local) &&
			(prefix == "*" || n.name.Space == prefix && (prefix != "" || !n.defaulted))
	}
}

func (p *parser) nameOrStar() string {
	if p.take("*") {
		return "*"
	}
	name := nameAt(p.rest)
	if name == "" {
		p.expected("a name")
	}
	p.rest = p.rest[len(name):]
	return name
}
