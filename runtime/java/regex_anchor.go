package java

import (
	"fmt"
	"slices"
	"strings"
)

// This file translates what depends on a position or on another group: anchors, boundaries and references.

func assertion(goSyntax, netSyntax string, holds func(text string, at int) bool) fragment {
	return fragment{goSyntax, netSyntax, true, &node{op: opAssert, holds: holds}}
}

func (p *regexParser) textStart() fragment {
	p.looksBack = true
	return fragment{`\A`, `\A`, true, &node{op: opStart}}
}

func (p *regexParser) caret() fragment {
	if !p.has(Multiline) {
		return p.textStart()
	}
	p.looksBack, p.lineStart = true, true
	netSyntax := `(?<![^` + lineEnds + `])(?!\z)` + notInsideCRLF
	if p.has(UnixLines) {
		netSyntax = `(?<![^\n])(?!\z)`
	}
	ends := classOf(setOf(p.lineEnds()))
	return assertion(`(?m:^)`, netSyntax, func(text string, at int) bool {
		return at < len(text) && (at == 0 || ends.size(text, stepBack(text, at)) > 0 && !ends.splitsCRLF(text, at))
	})
}

const notInsideCRLF = `(?!(?<=\r)\n)`

// splitsCRLF reports whether a position is within one line end, given the class of those.
func (c *charClass) splitsCRLF(text string, at int) bool {
	return c.starts['\r'] && at > 0 && strings.HasPrefix(text[at-1:], "\r\n")
}

func (p *regexParser) dollar(multiline bool) fragment {
	p.lineEnd = p.lineEnd || multiline
	p.endAnchor = p.endAnchor || !multiline
	ends := classOf(setOf(p.lineEnds()))
	holds := func(text string, at int) bool {
		size := ends.size(text, at)
		if size == 0 {
			return at == len(text)
		}
		if ends.splitsCRLF(text, at+1) {
			size++
		}
		return (multiline || at+size == len(text)) && !ends.splitsCRLF(text, at)
	}
	switch unix := p.has(UnixLines); {
	case multiline && unix:
		return assertion(`(?m:$)`, `(?![^\n])`, holds)
	case multiline:
		return assertion(`(?m:$)`, `(?![^`+lineEnds+`])`+notInsideCRLF, holds)
	case unix:
		return assertion(`\z`, `(?=\n?\z)`, holds)
	}
	return assertion(`\z`, `(?=(?:\r\n|[`+lineEnds+`])?\z)`+notInsideCRLF, holds)
}

// escapedTerm reads what follows a backslash outside a class.
func (p *regexParser) escapedTerm() fragment {
	c := p.raw(0)
	if c >= '1' && c <= '9' {
		return p.numberedReference()
	}
	if !strings.ContainsRune("AzZGbBRXk", c) {
		char, set := p.escape()
		if set == nil {
			set = p.folded(char, char)
		}
		return set.fragment()
	}
	p.pos++
	switch c {
	case 'A':
		return p.textStart()
	case 'z':
		return assertion(`\z`, `\z`, func(text string, at int) bool { return at == len(text) })
	case 'Z':
		return p.dollar(false)
	case 'G':
		return p.backtrackingOnly(`\G`, true)
	case 'R':
		f := p.shorthand('v').fragment().wrap(`(?:\r\n|`, `)`)
		f.tree = nodeOf(opChoice, nodeOf(opSequence, setOf("\r").fragment().tree, setOf("\n").fragment().tree), f.tree)
		return f
	case 'X':
		return p.backtrackingOnly(`\X`, false)
	case 'k':
		if !p.accept('<') {
			p.fail(`\k must be followed by <name>`)
		}
		name := p.groupName()
		group := slices.Index(p.groupNames, name)
		if group < 0 {
			p.fail("no earlier group is named %q", name)
		}
		return p.reference(group)
	}
	return p.wordBoundary(c == 'b')
}

func (p *regexParser) wordBoundary(wanted bool) fragment {
	p.looksBack = true
	p.needsBacktracking = p.needsBacktracking || p.has(UnicodeCharacterClass)
	word := classOf(p.shorthand('w'))
	holds := func(text string, at int) bool {
		before, after := at > 0 && word.size(text, stepBack(text, at)) > 0, word.size(text, at) > 0
		return (before != after) == wanted
	}
	w := word.set.fragment().netSyntax
	if wanted {
		return assertion(`\b`, `(?:(?<=`+w+`)(?!`+w+`)|(?<!`+w+`)(?=`+w+`))`, holds)
	}
	return assertion(`\B`, `(?:(?<=`+w+`)(?=`+w+`)|(?<!`+w+`)(?!`+w+`))`, holds)
}

// numberedReference takes as many digits as name a group opened so far.
func (p *regexParser) numberedReference() fragment {
	group := int(p.next() - '0')
	for isDigit(p.peek()) && group*10+int(p.peek()-'0') < len(p.groupNames) {
		group = group*10 + int(p.next()-'0')
	}
	if group >= len(p.groupNames) && group > p.allGroups {
		p.forward = true
		return p.backtrackingOnly(`(?!)`, false)
	}
	return p.reference(group)
}

func (p *regexParser) reference(group int) fragment {
	if p.has(CaseInsensitive) {
		return p.backtrackingOnly(fmt.Sprintf(`(?i:\k<%d>)`, group), true)
	}
	return p.backtrackingOnly(fmt.Sprintf(`\k<%d>`, group), true)
}
