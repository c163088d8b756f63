package java

import (
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"
)

// A simpleSearch finds the first match of a pattern that needs no engine, or returns -1.
type simpleSearch func(s string) (start, end int)

// simplify recognises plain text, one class, and a run of one class, such as \s+. Most patterns in flows
// are one of these, and a loop finds them many times faster than either engine. For others it returns nil.
func simplify(goSyntax string) simpleSearch {
	tree, err := syntax.Parse(goSyntax, syntax.Perl)
	if err != nil {
		return nil
	}
	run := tree.Op == syntax.OpPlus && tree.Flags&syntax.NonGreedy == 0
	if run {
		tree = tree.Sub[0]
	}
	switch isText := tree.Op == syntax.OpLiteral && tree.Flags&syntax.FoldCase == 0; {
	case tree.Op == syntax.OpCharClass:
		return searchClass(tree.Rune, run)
	case isText && run && len(tree.Rune) == 1:
		return searchClass([]rune{tree.Rune[0], tree.Rune[0]}, run)
	case isText && !run && !strings.ContainsRune(string(tree.Rune), utf8.RuneError): // which the engines see in any bad byte
		text := string(tree.Rune)
		return func(s string) (int, int) {
			start := strings.Index(s, text)
			return start, start + len(text)
		}
	}
	return nil
}

// searchClass takes a class as the first and last character of each range, in order.
func searchClass(bounds []rune, run bool) simpleSearch {
	contains := func(c rune) bool {
		i, onBound := slices.BinarySearch(bounds, c)
		return onBound || i%2 == 1
	}
	var ascii [utf8.RuneSelf]bool
	for c := range ascii {
		ascii[c] = contains(rune(c))
	}
	return func(s string) (int, int) {
		start := -1
		for i, c := range s {
			member := c < utf8.RuneSelf && ascii[c] || c >= utf8.RuneSelf && contains(c)
			if start >= 0 && (!member || !run) {
				return start, i
			}
			if start < 0 && member {
				start = i
			}
		}
		return start, len(s)
	}
}
