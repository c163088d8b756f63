// Package suggest finds the name that a user most likely meant.
package suggest

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// Hint returns `; did you mean "x"?` for the candidate closest to name, or ""
// when none is close. It is meant to end an error message.
func Hint(name string, candidates []string) string {
	return within(utf8.RuneCountInString(name)/3+1, name, candidates)
}

// Near is [Hint] for a name that may well be meant as it is: it suggests only
// what is a slip of the finger away.
func Near(name string, candidates []string) string { return within(2, name, candidates) }

// Type is [Near] for the type of a component, since many of NiFi's that Millrace
// lacks look like one that it has. For one that runs scripts, it says what to do.
func Type(name string, candidates []string) string {
	short := name[strings.LastIndexByte(name, '.')+1:]
	if hint := Near(short, candidates); hint != "" || !strings.Contains(strings.ToLower(short), "script") {
		return hint
	}
	return "; there is no JVM to run scripts in, so use built-in components, or write a processor in Python or Go"
}

// A Budget limits the hints of one check. Each search reads every name, so
// giving one for each of many problems would take quadratic time.
type Budget struct{ spent int }

// Spend reports whether another search may be made.
func (b *Budget) Spend() bool {
	const most = 50
	b.spent++
	return b.spent <= most
}

// Hint is [Hint] for as long as the budget lasts, and "" after that.
func (b *Budget) Hint(name string, candidates func() []string) string {
	if !b.Spend() {
		return ""
	}
	return Hint(name, candidates())
}

func within(edits int, name string, candidates []string) string {
	typed := []rune(strings.ToLower(name))
	best, bestDistance := "", edits+1
	for _, candidate := range candidates {
		other := []rune(strings.ToLower(candidate))
		if max(len(typed)-len(other), len(other)-len(typed)) >= bestDistance {
			continue
		}
		if d := distance(typed, other); d < bestDistance && d < len(typed) {
			best, bestDistance = candidate, d
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf("; did you mean %q?", best)
}

// distance is the Levenshtein distance between a and b.
func distance(a, b []rune) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range a {
		diagonal := row[0]
		row[0] = i + 1
		for j := range b {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
