package java

import (
	"slices"
	"sort"
	"unicode/utf8"
)

// A node is part of a pattern, as the direct search needs it. A nil node is a part that it cannot run.
type node struct {
	op   operator
	subs []*node
	set  runeSet
	// least and most bound a repeat. most is negative for no bound.
	least, most int
	lazy        bool
	negated     bool // of a look ahead or behind
	group       int
	holds       func(text string, at int) bool // of an assertion
}

type operator uint8

const (
	opSequence operator = iota
	opChoice
	opChar
	opRepeat
	opCapture
	opStart
	opAssert
	opAhead
	opBehind
	opAtomic
)

func nodeOf(op operator, subs ...*node) *node {
	if slices.Contains(subs, nil) {
		return nil
	}
	if len(subs) == 1 && (op == opSequence || op == opChoice) {
		return subs[0]
	}
	return &node{op: op, subs: subs}
}

// with sets the details of a node, if there is one.
func (n *node) with(set func(*node)) *node {
	if n != nil {
		set(n)
	}
	return n
}

func (n *node) captures() bool {
	return n.op == opCapture || slices.ContainsFunc(n.subs, (*node).captures)
}

// first returns the part with which every match starts.
func (n *node) first() *node {
	if (n.op == opSequence || n.op == opCapture) && len(n.subs) > 0 {
		return n.subs[0].first()
	}
	return n
}

// longest returns a number of characters that no match exceeds, or limit.
func (n *node) longest(limit int) (length int) {
	if n.op == opChar {
		return 1
	}
	for _, sub := range n.subs {
		length = min(limit, length+sub.longest(limit))
	}
	switch {
	case n.op == opRepeat && n.most < 0:
		return limit
	case n.op == opRepeat:
		return min(limit, length*min(limit, n.most))
	}
	return length
}

// literal returns the one character that a node matches, if it is so simple.
func (n *node) literal() (rune, bool) {
	if n.op != opChar || len(n.set) != 1 {
		return 0, false
	}
	c := n.set[0].low
	return c, c == n.set[0].high && c != utf8.RuneError && utf8.ValidRune(c)
}

// covers reports whether the set has all of a range.
func (s runeSet) covers(low, high rune) bool {
	i := sort.Search(len(s), func(i int) bool { return s[i].high >= low })
	return i < len(s) && s[i].low <= low && high <= s[i].high
}

// A byteSet says which bytes something may start with.
type byteSet [256]bool

// union takes nil for the set that allows anything, the end of the text included.
func (s *byteSet) union(other *byteSet) *byteSet {
	if s == nil || other == nil {
		return nil
	}
	both := *s
	for b, has := range other {
		both[b] = both[b] || has
	}
	return &both
}

func (s *byteSet) admits(text string, at int) bool {
	return s == nil || at < len(text) && s[text[at]]
}

// A charClass reads the characters of a set from UTF-8. A bad byte counts as U+FFFD, as in the engines.
type charClass struct {
	set runeSet
	// starts has the bytes that may start a member, and sure those that are part of one whatever follows.
	starts, sure byteSet
}

func classOf(set runeSet) *charClass {
	c := &charClass{set: set}
	for _, r := range set {
		for b := r.low; b <= r.high && b < utf8.RuneSelf; b++ {
			c.starts[b], c.sure[b] = true, true
		}
	}
	if len(set) == 0 || set[len(set)-1].high < utf8.RuneSelf {
		return c
	}
	takesBad := set.covers(utf8.RuneError, utf8.RuneError)
	for b := rune(utf8.RuneSelf); b <= 0xff; b++ {
		c.starts[b], c.sure[b] = true, takesBad
		switch {
		case !takesBad || b < 0xc2 || b > 0xf4:
		case b < 0xe0:
			c.sure[b] = set.covers(b&0x1f<<6, b&0x1f<<6|0x3f)
		case b < 0xf0:
			c.sure[b] = set.covers(max(b&0x0f<<12, 0x800), b&0x0f<<12|0xfff)
		default:
			c.sure[b] = set.covers(0x10000, utf8.MaxRune)
		}
	}
	return c
}

// size returns that of the member at a position, or 0.
func (c *charClass) size(text string, at int) int {
	switch {
	case at >= len(text) || !c.starts[text[at]]:
		return 0
	case text[at] < utf8.RuneSelf:
		return 1
	}
	if char, size := utf8.DecodeRuneInString(text[at:]); c.sure[text[at]] || c.set.covers(char, char) {
		return size
	}
	return 0
}

// skip returns where a run of up to most members ends. A negative number is no bound.
func (c *charClass) skip(text string, at, most int) int {
	if most < 0 && c.set.isEverything() {
		return len(text)
	}
	for left := most; left != 0; left-- {
		for most < 0 && at < len(text) && c.sure[text[at]] {
			at++
		}
		size := c.size(text, at)
		if size == 0 {
			break
		}
		at += size
	}
	return at
}

func (s runeSet) isEverything() bool { return len(s) == 1 && s[0] == runeRange{0, utf8.MaxRune} }

// stepBack returns where the character before a position starts.
func stepBack(text string, at int) int {
	if text[at-1] < utf8.RuneSelf {
		return at - 1
	}
	_, size := utf8.DecodeLastRuneInString(text[:at])
	return at - size
}

// stepOn returns where the character at a position ends, or a position past the end of the text.
func stepOn(text string, at int) int {
	_, size := utf8.DecodeRuneInString(text[at:])
	return at + max(size, 1)
}
