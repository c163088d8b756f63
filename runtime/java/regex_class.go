package java

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
)

// class reads what follows a [. A leading ^ negates all of it, nested classes and intersections included.
func (p *regexParser) class() runeSet {
	p.nest()
	negated := p.raw(0) == '^'
	if negated {
		p.pos++
	}
	var result, operand runeSet
	hasResult, hasOperand := false, false
	intersect := func() {
		switch operand = operand.normalized(); {
		case hasOperand && hasResult:
			result = result.intersect(operand)
			p.spend(len(result))
		case hasOperand:
			result, hasResult = operand, true
		}
		operand, hasOperand = nil, false
	}
	for first := true; p.err == nil; first = false {
		switch c := p.peek(); {
		case c == endOfPattern:
			p.fail(`a [ is not closed; write \[ for a literal one`)
		case c == ']' && !first:
			p.pos++
			p.depth--
			if intersect(); negated {
				return result.complement()
			}
			return result
		case c == '&' && p.raw(1) == '&':
			p.pos += 2
			intersect()
		default:
			member := p.classMember()
			operand, hasOperand = append(operand, member...), true
			p.spend(len(member))
		}
	}
	return nil
}

func (p *regexParser) classMember() runeSet {
	low := p.next()
	switch low {
	case '[':
		return p.class()
	case '\\':
		var set runeSet
		if low, set = p.escape(); set != nil {
			return set
		}
	}
	if p.peek() != '-' || p.raw(1) == '[' || p.raw(1) == ']' {
		return p.folded(low, low)
	}
	p.pos++
	high := p.next()
	if high == '\\' {
		high, _ = p.escape()
	}
	if high < low {
		p.fail(`the range from %q runs backwards or has no end; write \- for a hyphen`, low)
		return nil
	}
	return p.folded(low, high)
}

// escape reads what follows a backslash: one character, or else a set that is not nil.
func (p *regexParser) escape() (rune, runeSet) {
	c := p.raw(0)
	if c == endOfPattern {
		p.fail(`it ends with a backslash; write \\ for a literal one`)
		return 0, nil
	}
	p.pos++
	if i := strings.IndexRune("tnrfae", c); i >= 0 {
		return rune("\t\n\r\f\a\x1b"[i]), nil
	}
	switch c {
	case 'd', 's', 'w', 'h', 'v':
		return endOfPattern, p.shorthand(c)
	case 'D', 'S', 'W', 'H', 'V':
		return endOfPattern, p.shorthand(unicode.ToLower(c)).complement()
	case 'p':
		return endOfPattern, p.property()
	case 'P':
		return endOfPattern, p.property().complement()
	case '0':
		if p.raw(0) > '3' {
			return p.digits(8, 1, 2), nil
		}
		return p.digits(8, 1, 3), nil
	case 'x':
		return p.hexEscape(), nil
	case 'u':
		return p.unicodeEscape(), nil
	case 'c':
		if p.peek() == endOfPattern {
			p.fail(`\c must be followed by a letter`)
			return 0, nil
		}
		return p.next() ^ 64, nil
	}
	if isLetter(c) || isDigit(c) {
		p.fail(`\%c is not a known escape here; write \\ for a backslash`, c)
	}
	return c, nil
}

func (p *regexParser) digits(base, least, most int) rune {
	var value rune
	for n := range most {
		digit, err := strconv.ParseUint(string(p.raw(0)), base, 8)
		if err != nil || value > unicode.MaxRune {
			if n < least {
				p.fail("an escape lacks a digit in base %d", base)
			}
			break
		}
		value = value*rune(base) + rune(digit)
		p.pos++
	}
	return value
}

func (p *regexParser) hexEscape() rune {
	if !p.accept('{') {
		return p.digits(16, 2, 2)
	}
	c := p.digits(16, 1, len(p.src))
	if !p.accept('}') || c > unicode.MaxRune {
		p.fail(`\x{ must be followed by a code point and }`)
		return 0
	}
	return c
}

func (p *regexParser) unicodeEscape() rune {
	c := p.digits(16, 4, 4)
	if utf16.IsSurrogate(c) && p.raw(0) == '\\' && p.raw(1) == 'u' {
		start := p.pos
		p.pos += 2
		if pair := utf16.DecodeRune(c, p.digits(16, 4, 4)); pair != unicode.ReplacementChar || p.err != nil {
			return pair
		}
		p.pos = start
	}
	return c
}

// folded returns a range, with its other cases if the flags ask for them.
func (p *regexParser) folded(low, high rune) runeSet {
	set := runeSet{{low, high}}
	if !p.has(CaseInsensitive) {
		return set
	}
	const lastCased = 0x1E943
	for c := max(low, 'A'); c <= min(high, lastCased) && (c <= 'z' || p.has(UnicodeCase)); c++ {
		for other := unicode.SimpleFold(c); other != c; other = unicode.SimpleFold(other) {
			if other <= 'z' || p.has(UnicodeCase) {
				set = append(set, runeRange{other, other})
			}
		}
	}
	p.spend(len(set))
	return set.normalized()
}

// shorthand returns \d, \s, \w, \h or \v.
func (p *regexParser) shorthand(letter rune) runeSet {
	switch letter {
	case 'h':
		return setOf(" \t\u00a0\u1680\u180e\u202f\u205f\u3000").union(runeSet{{0x2000, 0x200a}})
	case 'v':
		return setOf(lineEnds + "\v\f")
	case 'd':
		return p.posixClass("Digit")
	case 's':
		return p.posixClass("Space")
	}
	if p.has(UnicodeCharacterClass) {
		return binaryProperty("WORD")
	}
	return rangesOf("09AZ__az")
}

// property reads what follows \p.
func (p *regexParser) property() runeSet {
	name := string(p.next())
	if name == "{" {
		start := p.pos
		for p.raw(0) != '}' && p.raw(0) != endOfPattern {
			p.pos++
		}
		name = string(p.src[start:p.pos])
		if !p.accept('}') {
			p.fail(`\p{ is not closed`)
		}
	}
	set := p.namedSet(name)
	if set == nil {
		p.fail(`\p{%s} is not a known character property`, name)
		return runeSet{}
	}
	return set
}
