package java

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

type runeRange struct{ low, high rune }

// A runeSet is a character class, as ranges that are sorted and apart.
type runeSet []runeRange

// setOf returns the characters of s.
func setOf(s string) runeSet {
	var set runeSet
	for _, c := range s {
		set = append(set, runeRange{c, c})
	}
	return set.normalized()
}

// rangesOf reads s as pairs of a first and a last character, in order.
func rangesOf(s string) runeSet {
	var set runeSet
	for pair := range slices.Chunk([]rune(s), 2) {
		set = append(set, runeRange{pair[0], pair[1]})
	}
	return set
}

func tables(tables ...*unicode.RangeTable) runeSet {
	var set runeSet
	add := func(low, high, stride rune) {
		if stride == 1 {
			set = append(set, runeRange{low, high})
			return
		}
		for c := low; c <= high; c += stride {
			set = append(set, runeRange{c, c})
		}
	}
	for _, table := range tables {
		for _, r := range table.R16 {
			add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
		}
		for _, r := range table.R32 {
			add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
		}
	}
	return set.normalized()
}

// normalized sorts and merges ranges that were appended in any order, in place.
func (s runeSet) normalized() runeSet {
	slices.SortFunc(s, func(a, b runeRange) int { return cmp.Compare(a.low, b.low) })
	merged := s[:0]
	for _, r := range s {
		if last := len(merged) - 1; last >= 0 && r.low <= merged[last].high+1 {
			merged[last].high = max(merged[last].high, r.high)
		} else {
			merged = append(merged, r)
		}
	}
	return merged
}

func (s runeSet) union(other runeSet) runeSet { return slices.Concat(s, other).normalized() }

func (s runeSet) intersect(other runeSet) runeSet {
	return s.complement().union(other.complement()).complement()
}

func (s runeSet) complement() runeSet {
	gaps, next := runeSet{}, rune(0)
	for _, r := range s {
		if r.low > next {
			gaps = append(gaps, runeRange{next, r.low - 1})
		}
		next = r.high + 1
	}
	if next <= unicode.MaxRune {
		gaps = append(gaps, runeRange{next, unicode.MaxRune})
	}
	return gaps
}

// fragment writes the set in syntax that both engines read.
func (s runeSet) fragment() fragment {
	var b strings.Builder
	write := func(c rune) {
		if isLetter(c) || isDigit(c) {
			b.WriteRune(c)
		} else {
			fmt.Fprintf(&b, `\x{%x}`, c)
		}
	}
	switch {
	case len(s) == 0:
		return fragment{goSyntax: `[^\x00-\x{10ffff}]`, netSyntax: `(?!)`, tree: &node{op: opChar}}
	case len(s) == 1 && s[0].low == s[0].high:
		write(s[0].low)
	default:
		b.WriteByte('[')
		for _, r := range s {
			if write(r.low); r.high > r.low {
				b.WriteByte('-')
				write(r.high)
			}
		}
		b.WriteByte(']')
	}
	return fragment{goSyntax: b.String(), netSyntax: b.String(), tree: &node{op: opChar, set: s}}
}
