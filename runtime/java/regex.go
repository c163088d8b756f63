package java

import (
	"errors"
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/dlclark/regexp2/v2"
)

// Flags are the flags of java.util.regex.Pattern. Combine them with |.
type Flags uint16

// The flags have Java's values and meanings.
const (
	UnixLines             Flags = 0x01
	CaseInsensitive       Flags = 0x02
	Comments              Flags = 0x04
	Multiline             Flags = 0x08
	Literal               Flags = 0x10
	DotAll                Flags = 0x20
	UnicodeCase           Flags = 0x40
	UnicodeCharacterClass Flags = 0x100
)

const (
	// regexTimeLimit bounds one search by the backtracking engine.
	regexTimeLimit = 5 * time.Second
	// regexStackLimit bounds that engine's stack, in words. Java's own stack overflows far sooner.
	regexStackLimit = 4 << 20
)

// ErrRunaway is wrapped by the error of a search that backtracked past the limit on time or memory.
var ErrRunaway = errors.New("backtracks too much on this text")

// Regex is a compiled Java regular expression.
//
// It first searches the text directly, for a time in proportion to its length. If that does not settle it, it runs
// on Go's linear-time engine whenever that gives Java's answer for the text at hand, and otherwise
// on a backtracking engine under a time limit. Only the last can fail, with [ErrRunaway].
type Regex struct {
	source string
	translation

	direct      *directSearch         // nil if the pattern needs an engine
	linear      *regexp.Regexp        // nil if the pattern needs backtracking
	linearWhole func() *regexp.Regexp // anchored at both ends
	linearAfter func() *regexp.Regexp // skips one character, which gives ^ and \b their context mid-text

	backtracking      func() (*regexp2.Regexp, error)
	backtrackingWhole func() (*regexp2.Regexp, error)
}

// CompileRegex is Pattern.compile.
func CompileRegex(pattern string, flags Flags) (*Regex, error) {
	translated, err := translateRegex(pattern, flags)
	if err != nil {
		return nil, fmt.Errorf("regular expression %s: %w", Excerpt(pattern), err)
	}
	r := &Regex{source: pattern, translation: translated, direct: newDirectSearch(&translated)}
	r.backtracking = r.lazyBacktracking(``, ``)
	r.backtrackingWhole = r.lazyBacktracking(`\A(?:`, `)\z`)
	if !r.needsBacktracking {
		// Go refuses some patterns for their size, such as x{2000}; the other engine takes those.
		r.linear, _ = regexp.Compile(r.goSyntax)
		r.linearWhole = r.lazyLinear(`\A(?:`, `)\z`)
		r.linearAfter = r.lazyLinear(`(?s:.)(`, `)`)
	}
	if r.linear == nil {
		if _, err := r.backtracking(); err != nil {
			return nil, err
		}
	}
	return r, nil
}

func (r *Regex) lazyLinear(before, after string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp {
		re, _ := regexp.Compile(before + r.goSyntax + after) // nil sends the caller to the other engine
		return re
	})
}

func (r *Regex) lazyBacktracking(before, after string) func() (*regexp2.Regexp, error) {
	return sync.OnceValues(func() (*regexp2.Regexp, error) {
		re, err := regexp2.Compile(before+r.netSyntax+after, regexp2.OptionMaxBacktrackingStackSize(regexStackLimit))
		if err != nil {
			return nil, fmt.Errorf("regular expression %s: %w", Excerpt(r.source), err)
		}
		re.MatchTimeout = regexTimeLimit
		return re, nil
	})
}

// String returns the pattern as it was written.
func (r *Regex) String() string { return r.source }

// NumGroups returns the number of capturing groups, not counting the whole match.
func (r *Regex) NumGroups() int { return len(r.groupNames) - 1 }

// GroupNames returns each group's name by its number, with "" for group 0 and for unnamed groups.
// The caller must not change the slice.
func (r *Regex) GroupNames() []string { return r.groupNames }

// Matches reports whether the whole of s matches.
func (r *Regex) Matches(s string) (bool, error) {
	if found := false; r.direct.each(s, true, func([]int) bool { found = true; return false }) {
		return found, nil
	}
	if r.linearSuits(s) && r.linearWhole() != nil {
		return r.linearWhole().MatchString(s), nil
	}
	return r.backtrackingTest(r.backtrackingWhole, s)
}

// Contains reports whether any part of s matches.
func (r *Regex) Contains(s string) (bool, error) {
	if found := false; r.direct.each(s, false, func([]int) bool { found = true; return false }) {
		return found, nil
	}
	if r.linearSuits(s) {
		return r.linear.MatchString(s), nil
	}
	return r.backtrackingTest(r.backtracking, s)
}

// Find returns the first match in s, or nil. Group n spans the bytes s[m[2*n]:m[2*n+1]], and both offsets
// are -1 for a group that took no part.
func (r *Regex) Find(s string) ([]int, error) {
	var found []int
	err := r.each(s, func(m []int) bool { found = slices.Clone(m); return false })
	return found, err
}

// FindWhole is Find for a match that must span the whole of s, as Matcher.matches is.
func (r *Regex) FindWhole(s string) ([]int, error) {
	var found []int
	if r.direct.each(s, true, func(m []int) bool { found = slices.Clone(m); return false }) {
		return found, nil
	}
	if r.linearSuits(s) && !r.repeatsEmpty && r.linearWhole() != nil {
		return r.linearWhole().FindStringSubmatchIndex(s), nil
	}
	err := r.eachBacktracking(r.backtrackingWhole, s, func(m []int) bool { found = m; return false })
	return found, err
}

// All yields the matches that repeated calls of Matcher.find give, each in the form of [Regex.Find].
// A match lasts only until the next. An error comes last, with a nil match.
func (r *Regex) All(s string) iter.Seq2[[]int, error] {
	return func(yield func([]int, error) bool) {
		if err := r.each(s, func(m []int) bool { return yield(m, nil) }); err != nil {
			yield(nil, err)
		}
	}
}

// Split is Pattern.split. A positive limit bounds the number of pieces, zero drops empty pieces from the
// end, and a negative limit keeps everything.
func (r *Regex) Split(s string, limit int) ([]string, error) {
	var pieces []string
	start := 0
	err := r.each(s, func(m []int) bool {
		if limit > 0 && len(pieces) == limit-1 {
			return false
		}
		if m[1] > 0 { // an empty match at the very start makes no piece
			pieces = append(pieces, s[start:m[0]])
			start = m[1]
		}
		return true
	})
	if err != nil {
		return nil, err
	}
	pieces = append(pieces, s[start:])
	for limit == 0 && s != "" && len(pieces) > 0 && pieces[len(pieces)-1] == "" {
		pieces = pieces[:len(pieces)-1]
	}
	return pieces, nil
}

// linearSuits reports whether Go's anchors mean on s what Java's do. Go knows no line end but \n, its $
// does not match before a final line end, and its ^ does match after one.
func (r *Regex) linearSuits(s string) bool {
	if r.linear == nil {
		return false
	}
	if r.endAnchor || r.lineStart {
		last, _ := utf8.DecodeLastRuneInString(s)
		if strings.ContainsRune(lineEnds, last) || r.lineStart && s == "" {
			return false
		}
	}
	if r.lineStart || r.lineEnd {
		for _, end := range lineEnds[1:] {
			if strings.ContainsRune(s, end) {
				return false
			}
		}
	}
	return true
}

// each yields every match, in a slice that it may use again.
func (r *Regex) each(s string, yield func([]int) bool) error {
	given := 0
	if r.direct.each(s, false, func(m []int) bool { given++; return yield(m) }) {
		return nil
	}
	return r.eachByEngine(s, func(m []int) bool { given--; return given >= 0 || yield(m) })
}

func (r *Regex) eachByEngine(s string, yield func([]int) bool) error {
	if !r.linearSuits(s) || r.repeatsEmpty || r.looksBack && r.linearAfter() == nil {
		return r.eachBacktracking(r.backtracking, s, yield)
	}
	// Go's FindAll drops an empty match that follows another match, and Java keeps it.
	for from := 0; from <= len(s); {
		m := r.findLinear(s, from)
		if m == nil {
			break
		}
		from = m[1]
		if m[0] == m[1] {
			from = stepOn(s, from)
		}
		if !yield(m) {
			break
		}
	}
	return nil
}

func (r *Regex) findLinear(s string, from int) []int {
	var m []int
	if r.looksBack && from > 0 {
		from = stepBack(s, from)
		if m = r.linearAfter().FindStringSubmatchIndex(s[from:]); m != nil {
			m = m[2:]
		}
	} else {
		m = r.linear.FindStringSubmatchIndex(s[from:])
	}
	for i, offset := range m {
		if offset >= 0 {
			m[i] += from
		}
	}
	return m
}

func (r *Regex) backtrackingTest(compile func() (*regexp2.Regexp, error), s string) (bool, error) {
	re, err := compile()
	if err != nil {
		return false, err
	}
	ok, err := re.MatchString(s)
	if err != nil {
		return false, r.runaway()
	}
	return ok, nil
}

func (r *Regex) eachBacktracking(compile func() (*regexp2.Regexp, error), s string, yield func([]int) bool) error {
	re, err := compile()
	if err != nil {
		return err
	}
	runes := []rune(s)
	cursor := runeCursor{text: s, oneByte: len(runes) == len(s)}
	err = re.FindRunesMatches(runes, 0, func(view regexp2.MatchView) bool {
		m := make([]int, 0, 2*len(r.groupNames))
		for group := range r.groupNames {
			if index, length, ok := view.GroupRange(group); ok {
				m = append(m, cursor.seek(index), cursor.seek(index+length))
			} else {
				m = append(m, -1, -1)
			}
		}
		return yield(m)
	})
	if err != nil {
		return r.runaway()
	}
	return nil
}

// runaway stands in for the engine's own error, which quotes the whole text.
func (r *Regex) runaway() error {
	return fmt.Errorf("regular expression %s %w; avoid nested repetition such as (a+)+", Excerpt(r.source), ErrRunaway)
}

// runeCursor turns rune indexes into byte offsets, cheaply when each is near the last.
type runeCursor struct {
	text          string
	oneByte       bool
	index, offset int
}

func (c *runeCursor) seek(index int) int {
	if c.oneByte {
		return index
	}
	for ; c.index < index; c.index++ {
		_, size := utf8.DecodeRuneInString(c.text[c.offset:])
		c.offset += size
	}
	for ; c.index > index; c.index-- {
		_, size := utf8.DecodeLastRuneInString(c.text[:c.offset])
		c.offset -= size
	}
	return c.offset
}
