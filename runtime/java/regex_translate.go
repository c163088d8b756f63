package java

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

const (
	// lineEnds are the characters that end a line in Java. The first is the only one that Go knows.
	lineEnds = "\n\r\u0085\u2028\u2029"

	maxRegexNesting = 200
	// maxRegexCost bounds the work of spelling out classes, in ranges and case-folded characters.
	// \p{L} costs about 700.
	maxRegexCost = 1 << 20
	endOfPattern = rune(-1)
)

// A fragment is part of a pattern in the syntax of both engines, and as a tree. Every flag is already worked
// into it: classes and case-insensitive letters are spelt out as ranges, so neither engine's defaults matter.
type fragment struct {
	goSyntax, netSyntax string
	canBeEmpty          bool
	tree                *node
}

func emptyFragment() fragment { return fragment{canBeEmpty: true, tree: nodeOf(opSequence)} }

// A translation is a whole pattern, and what the choice of engine depends on.
type translation struct {
	fragment
	groupNames []string

	needsBacktracking bool // goSyntax is unusable
	repeatsEmpty      bool // a loop can match nothing, after which the engines capture differently
	looksBack         bool // a match depends on the character before it
	endAnchor         bool // $ or \Z, without Multiline
	lineStart         bool // ^ with Multiline
	lineEnd           bool // $ with Multiline
}

// regexParser reads Java's syntax by recursive descent. The first error sticks and ends the input.
type regexParser struct {
	translation
	src       []rune
	pos       int
	flags     Flags
	depth     int
	cost      int
	allGroups int // known on the second pass only, which a reference to a later group needs
	forward   bool
	err       error
}

func translateRegex(pattern string, flags Flags) (translation, error) {
	quoted := pattern
	if flags&Literal != 0 {
		quoted = QuoteRegex(pattern)
	}
	if flags&UnicodeCharacterClass != 0 {
		flags |= UnicodeCase
	}
	parse := func(allGroups int) *regexParser {
		p := &regexParser{src: expandQuotes(quoted), flags: flags, allGroups: allGroups}
		p.groupNames = []string{""}
		p.fragment = p.alternatives()
		if p.peek() != endOfPattern {
			p.fail(`it has a ) with no (; write \) for a literal one`)
		}
		return p
	}
	p := parse(0)
	if p.forward && p.err == nil {
		p = parse(len(p.groupNames) - 1)
	}
	return p.translation, p.err
}

// QuoteRegex is Pattern.quote: it returns a pattern that matches s itself.
func QuoteRegex(s string) string {
	return `\Q` + strings.ReplaceAll(s, `\E`, `\E\\E\Q`) + `\E`
}

// expandQuotes rewrites each character between \Q and \E as an escape of its own.
func expandQuotes(pattern string) []rune {
	var out []rune
	for {
		before, after, found := strings.Cut(pattern, `\`)
		out = append(out, []rune(before)...)
		switch {
		case !found:
			return out
		case strings.HasPrefix(after, "Q"):
			var quoted string
			quoted, pattern, _ = strings.Cut(after[1:], `\E`)
			for _, c := range quoted {
				out = append(out, []rune(fmt.Sprintf(`\x{%x}`, c))...)
			}
		case strings.HasPrefix(after, `\`):
			out, pattern = append(out, '\\', '\\'), after[1:]
		default:
			out, pattern = append(out, '\\'), after
		}
	}
}

func (p *regexParser) fail(format string, args ...any) {
	if p.err == nil {
		p.err = fmt.Errorf(format, args...)
	}
	p.pos = len(p.src)
}

func (p *regexParser) has(flag Flags) bool { return p.flags&flag != 0 }

// raw returns the character n places ahead, whatever the Comments flag says.
func (p *regexParser) raw(n int) rune {
	if p.pos+n >= len(p.src) {
		return endOfPattern
	}
	return p.src[p.pos+n]
}

func (p *regexParser) peek() rune {
	for inComment := false; p.has(Comments) && p.pos < len(p.src); p.pos++ {
		c := p.src[p.pos]
		inComment = c == '#' || inComment && !strings.ContainsRune(p.lineEnds(), c)
		if !inComment && c != ' ' && (c < '\t' || c > '\r') {
			break
		}
	}
	return p.raw(0)
}

func (p *regexParser) next() rune {
	c := p.peek()
	if c != endOfPattern {
		p.pos++
	}
	return c
}

func (p *regexParser) accept(c rune) bool {
	if p.peek() != c {
		return false
	}
	p.pos++
	return true
}

func (p *regexParser) lineEnds() string {
	if p.has(UnixLines) {
		return "\n"
	}
	return lineEnds
}

func (p *regexParser) nest() {
	if p.depth++; p.depth > maxRegexNesting {
		p.fail("it nests deeper than %d levels", maxRegexNesting)
	}
}

func (p *regexParser) spend(cost int) {
	if p.cost += cost; p.cost > maxRegexCost {
		p.fail("it is too large")
	}
}

func (p *regexParser) alternatives() fragment {
	var goSyntax, netSyntax strings.Builder
	var options, terms []*node
	anyEmpty, thisEmpty := false, true
	for c := p.peek(); c != endOfPattern && c != ')'; c = p.peek() {
		f := fragment{"|", "|", true, nil}
		if p.accept('|') {
			anyEmpty, thisEmpty = anyEmpty || thisEmpty, true
			options, terms = append(options, nodeOf(opSequence, terms...)), nil
		} else {
			start := p.cost
			f = p.term()
			terms = append(terms, f.tree)
			const bytesPerRange = 16
			p.spend(max(0, len(f.netSyntax)/bytesPerRange-(p.cost-start)))
		}
		goSyntax.WriteString(f.goSyntax)
		netSyntax.WriteString(f.netSyntax)
		thisEmpty = thisEmpty && f.canBeEmpty
	}
	tree := nodeOf(opChoice, append(options, nodeOf(opSequence, terms...))...)
	return fragment{goSyntax.String(), netSyntax.String(), anyEmpty || thisEmpty, tree}
}

func (p *regexParser) term() fragment {
	switch c := p.next(); c {
	case '(':
		f, isGroup := p.group()
		if !isGroup {
			return f
		}
		return p.repeated(f)
	case '[':
		return p.repeated(p.class().fragment())
	case '.':
		if p.has(DotAll) {
			return p.repeated(runeSet{}.complement().fragment())
		}
		return p.repeated(setOf(p.lineEnds()).complement().fragment())
	case '^':
		return p.repeated(p.caret())
	case '$':
		return p.repeated(p.dollar(p.has(Multiline)))
	case '\\':
		return p.repeated(p.escapedTerm())
	case '*', '+', '?':
		p.fail(`%c has nothing to repeat; write \%c for a literal one`, c, c)
		return fragment{}
	case '{': // Java repeats the empty text here
		p.pos--
		return p.repeated(emptyFragment())
	default:
		return p.repeated(p.folded(c, c).fragment())
	}
}

func (f fragment) wrap(before, after string) fragment {
	return fragment{before + f.goSyntax + after, before + f.netSyntax + after, f.canBeEmpty, f.tree}
}

// backtrackingOnly returns a fragment that Go's engine has no syntax for.
func (p *regexParser) backtrackingOnly(netSyntax string, canBeEmpty bool) fragment {
	p.needsBacktracking = true
	return fragment{netSyntax: netSyntax, canBeEmpty: canBeEmpty}
}

// repeated applies the quantifier that follows f, if there is one.
func (p *regexParser) repeated(f fragment) fragment {
	least, most, quantifier := 0, -1, ""
	switch {
	case p.accept('*'):
		quantifier = "*"
	case p.accept('?'):
		most, quantifier = 1, "?"
	case p.accept('+'):
		least, quantifier = 1, "+"
	case p.accept('{'):
		least, most, quantifier = p.bounds()
	default:
		return f
	}
	p.repeatsEmpty = p.repeatsEmpty || f.canBeEmpty && quantifier != "?"
	f = f.wrap("(?:", ")"+quantifier)
	f.canBeEmpty = f.canBeEmpty || least == 0
	lazy := p.accept('?')
	f.tree = nodeOf(opRepeat, f.tree).with(func(n *node) { n.least, n.most, n.lazy = least, most, lazy })
	switch {
	case lazy:
		return f.wrap("", "?")
	case p.accept('+'):
		return p.apart("(?>", f.wrap("(?>", ")"))
	}
	return f
}

// apart finishes a look ahead, a look behind or an atomic group, given how it opens.
func (p *regexParser) apart(open string, f fragment) fragment {
	op := opAhead
	if open == "(?>" {
		op = opAtomic
	} else if strings.HasPrefix(open, "(?<") {
		op = opBehind
	}
	whole := p.backtrackingOnly(f.netSyntax, f.canBeEmpty || op != opAtomic)
	whole.tree = nodeOf(op, f.tree).with(func(n *node) { n.negated = strings.HasSuffix(open, "!") })
	return whole
}

func (p *regexParser) bounds() (least, most int, quantifier string) {
	const hint = `{ must start a count such as {2} or {2,5}; write \{ for a literal one`
	if !isDigit(p.raw(0)) {
		p.fail(hint)
	}
	least = p.count()
	most, quantifier = least, "{"+strconv.Itoa(least)
	if p.accept(',') {
		most, quantifier = -1, quantifier+","
		if isDigit(p.peek()) {
			if most = p.count(); most < least {
				p.fail("the count {%d,%d} runs backwards", least, most)
			}
			quantifier += strconv.Itoa(most)
		}
	}
	if !p.accept('}') {
		p.fail(hint)
	}
	return least, most, quantifier + "}"
}

func (p *regexParser) count() int {
	n := 0
	for isDigit(p.peek()) {
		if n = n*10 + int(p.next()-'0'); n > math.MaxInt32 {
			p.fail("a count is too large")
		}
	}
	return n
}

// group reads what follows a (. It reports false for (?i) and the like, which only set flags.
func (p *regexParser) group() (f fragment, isGroup bool) {
	outer := p.flags
	open := "("
	switch {
	case !p.accept('?'):
		p.groupNames = append(p.groupNames, "")
	case strings.ContainsRune("=!>", p.raw(0)):
		open = "(?" + string(p.next())
	case p.accept('<'):
		if c := p.peek(); c == '=' || c == '!' {
			open = "(?<" + string(p.next())
			break
		}
		name := p.groupName()
		if slices.Contains(p.groupNames, name) {
			p.fail("two groups are named %q", name)
		}
		p.groupNames = append(p.groupNames, name)
	default:
		p.inlineFlags()
		if p.accept(')') {
			return emptyFragment(), false
		}
		if !p.accept(':') {
			p.fail("(? is followed by an unknown flag; a named group is written (?<name>...)")
		}
		open = "(?:"
	}
	number := len(p.groupNames) - 1
	p.nest()
	f = p.alternatives().wrap(open, ")")
	p.depth--
	if !p.accept(')') {
		p.fail(`a ( is not closed; write \( for a literal one`)
	}
	p.flags = outer
	if open == "(" {
		f.tree = nodeOf(opCapture, f.tree).with(func(n *node) { n.group = number })
	} else if open != "(?:" {
		f = p.apart(open, f)
	}
	return f, true
}

// groupName reads a name and the > after it.
func (p *regexParser) groupName() string {
	var name []rune
	for c := p.peek(); isLetter(c) || len(name) > 0 && isDigit(c); c = p.peek() {
		name = append(name, p.next())
	}
	if len(name) == 0 || !p.accept('>') {
		p.fail("a group's name must be a letter, then letters or digits, between < and >")
	}
	return string(name)
}

func (p *regexParser) inlineFlags() {
	const letters = "dixmsuUc"
	flags := [...]Flags{UnixLines, CaseInsensitive, Comments, Multiline, DotAll, UnicodeCase, UnicodeCharacterClass | UnicodeCase, 0}
	for on := true; ; p.pos++ {
		switch i := strings.IndexRune(letters, p.peek()); {
		case on && p.peek() == '-':
			on = false
		case i < 0:
			return
		case on:
			p.flags |= flags[i]
		default:
			p.flags &^= flags[i]
		}
	}
}
