package java

import (
	"fmt"
	"slices"
	"strings"
)

// This file translates what depends on a position or on another group: anchors, boundaries and references.

func (p *regexParser) caret() fragment {
	p.looksBack = true
	if !p.has(Multiline) {
		return fragment{`\A`, `\A`, true}
	}
	p.lineStart = true
	if p.has(UnixLines) {
		return fragment{`(?m:^)`, `(?<![^\n])(?!\z)`, true}
	}
	return fragment{`(?m:^)`, `(?<![^` + lineEnds + `])(?!\z)` + notInsideCRLF, true}
}

const notInsideCRLF = `(?!(?<=\r)\n)`

func (p *regexParser) dollar(multiline bool) fragment {
	p.lineEnd = p.lineEnd || multiline
	p.endAnchor = p.endAnchor || !multiline
	switch unix := p.has(UnixLines); {
	case multiline && unix:
		return fragment{`(?m:$)`, `(?![^\n])`, true}
	case multiline:
		return fragment{`(?m:$)`, `(?![^` + lineEnds + `])` + notInsideCRLF, true}
	case unix:
		return fragment{`\z`, `(?=\n?\z)`, true}
	}
	return fragment{`\z`, `(?=(?:\r\n|[` + lineEnds + `])?\z)` + notInsideCRLF, true}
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
		p.looksBack = true
		return fragment{`\A`, `\A`, true}
	case 'z':
		return fragment{`\z`, `\z`, true}
	case 'Z':
		return p.dollar(false)
	case 'G':
		return p.backtrackingOnly(`\G`, true)
	case 'R':
		return p.shorthand('v').fragment().wrap(`(?:\r\n|`, `)`)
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
	w := p.shorthand('w').fragment().netSyntax
	if wanted {
		return fragment{`\b`, `(?:(?<=` + w + `)(?!` + w + `)|(?<!` + w + `)(?=` + w + `))`, true}
	}
	return fragment{`\B`, `(?:(?<=` + w + `)(?=` + w + `)|(?<!` + w + `)(?!` + w + `))`, true}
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
