package flowtest

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pmezard/go-difflib/difflib"

	"millrace.dev/millrace/runtime/trial"
)

// Bounds on what a failure shows.
const maxShownFiles, maxShownLines, maxShownText = 5, 60, 200

// A pattern is a wanted FlowFile, ready to compare.
type pattern struct {
	wanted
	// text is the content, laid out by canonical if isJSON.
	text   *string
	isJSON bool
}

// An arrival is a FlowFile at a tap.
type arrival struct {
	trial.File
	json    string
	notJSON error
}

func (s *suite) patterns(e expectation) (patterns []pattern, err error) {
	for _, w := range e.FlowFiles {
		extension := strings.ToLower(filepath.Ext(w.File))
		p := pattern{wanted: w, isJSON: !w.JSON.IsZero() || extension == ".json" || extension == ".jsonl"}
		if p.text, err = s.content(w.flowFile); err != nil {
			return nil, err
		}
		if p.isJSON {
			if *p.text, err = canonical(*p.text); err != nil {
				return nil, s.errorf(w.Line, "%s %w", w.File, err)
			}
		}
		patterns = append(patterns, p)
	}
	return patterns, nil
}

// compare returns how files fall short of an expectation, or nil. mask hides sensitive values.
func (s *suite) compare(e expectation, patterns []pattern, files []trial.File, mask func(string) string) error {
	arrivals := make([]arrival, len(files))
	for i, f := range files {
		if arrivals[i].File = f; slices.ContainsFunc(patterns, func(p pattern) bool { return p.isJSON }) {
			arrivals[i].json, arrivals[i].notJSON = canonical(f.Content)
		}
	}
	partners := pair(patterns, arrivals, e.Ordered)
	var errs []error
	count := len(patterns)
	if e.Count != nil {
		count = *e.Count
	}
	if len(files) != count {
		var list strings.Builder
		for _, f := range files[:min(len(files), maxShownFiles)] {
			list.WriteString("\n  " + excerpt(mask(f.Content)))
		}
		errs = append(errs, s.errorf(e.Line, "%v: expected %d FlowFiles, and got %d%s", e.place, count, len(files), &list))
	}
	for i, p := range patterns {
		if slices.Contains(partners, i) || len(errs) > maxShownFiles {
			continue
		}
		// The likeliest to have been meant is the unmatched one that differs least.
		closest, least := -1, ""
		for j, a := range arrivals {
			if partners[j] == unmatched && (!e.Ordered || i == j) {
				if difference := p.differences(a, mask); closest < 0 || len(difference) < len(least) {
					closest, least = j, difference
				}
			}
		}
		if closest >= 0 {
			partners[closest] = i
			errs = append(errs, s.errorf(p.Line, "%v: FlowFile %d of %d differs\n%s", e.place, closest+1, len(files), least))
		}
	}
	return errors.Join(errs...)
}

const unmatched = -1

// pair returns the index of the pattern that each arrival satisfies, for as many patterns as can be.
func pair(patterns []pattern, arrivals []arrival, ordered bool) []int {
	partners := slices.Repeat([]int{unmatched}, len(arrivals))
	var seat func(i int, tried map[int]bool) bool
	seat = func(i int, tried map[int]bool) bool {
		for j, a := range arrivals {
			if tried[j] || ordered && i != j || !patterns[i].matches(a) {
				continue
			}
			if tried[j] = true; partners[j] == unmatched || seat(partners[j], tried) {
				partners[j] = i
				return true
			}
		}
		return false
	}
	for i := range patterns {
		seat(i, map[int]bool{})
	}
	return partners
}

func (p pattern) matches(a arrival) bool {
	return p.sameContent(a) && p.details(a, strings.Clone) == nil
}

func (p pattern) sameContent(a arrival) bool {
	if p.isJSON {
		return a.notJSON == nil && a.json == *p.text
	}
	return p.text == nil || a.Content == *p.text
}

// details lists the differences in all but the whole content.
func (p pattern) details(a arrival, mask func(string) string) (lines []string) {
	for _, key := range slices.Sorted(maps.Keys(p.Attributes)) {
		if got, set := a.Attributes[key]; !set {
			lines = append(lines, fmt.Sprintf("attribute %s: expected %q, and it is not set", key, p.Attributes[key]))
		} else if got != p.Attributes[key] {
			lines = append(lines, fmt.Sprintf("attribute %s: expected %q, and got %s", key, p.Attributes[key], excerpt(mask(got))))
		}
	}
	for _, key := range p.Without {
		if got, set := a.Attributes[key]; set {
			lines = append(lines, fmt.Sprintf("attribute %s: expected none, and got %s", key, excerpt(mask(got))))
		}
	}
	for _, part := range p.Contains {
		if !strings.Contains(a.Content, part) {
			lines = append(lines, fmt.Sprintf("content: expected %q in %s", part, excerpt(mask(a.Content))))
		}
	}
	return lines
}

func (p pattern) differences(a arrival, mask func(string) string) string {
	lines := p.details(a, mask)
	switch {
	case p.sameContent(a):
	case p.isJSON && a.notJSON != nil:
		lines = append(lines, fmt.Sprintf("content %v: %s", a.notJSON, excerpt(mask(a.Content))))
	case p.isJSON:
		lines = append(lines, diff(mask(*p.text), mask(a.json))...)
	default:
		lines = append(lines, diff(mask(*p.text), mask(a.Content))...)
	}
	return "  " + strings.Join(lines, "\n  ")
}

func diff(want, got string) []string {
	if !utf8.ValidString(want+got) || !strings.Contains(want+got, "\n") {
		same := 0
		for same < min(len(want), len(got)) && want[same] == got[same] {
			same++
		}
		from := max(same-maxShownText/4, 0)
		return []string{fmt.Sprintf("content, from byte %d (- expected, + got):", from), "- " + excerpt(want[from:]), "+ " + excerpt(got[from:])}
	}
	text, _ := difflib.GetUnifiedDiffString(difflib.UnifiedDiff{A: visibleLines(want), B: visibleLines(got), Context: 3}) // it writes to memory
	lines := strings.Split("content (- expected, + got):\n"+strings.TrimSuffix(text, "\n"), "\n")
	if len(lines) > maxShownLines {
		return append(lines[:maxShownLines], fmt.Sprintf("and %d more lines", len(lines)-maxShownLines))
	}
	return lines
}

// visibleLines quotes each line whose difference from another could not be seen.
func visibleLines(text string) (lines []string) {
	for line := range strings.Lines(text) {
		line, ended := strings.CutSuffix(line, "\n")
		if strings.HasSuffix(line, " ") || strings.ContainsFunc(line, func(r rune) bool { return !unicode.IsPrint(r) }) {
			line = strconv.Quote(line)
		}
		if !ended {
			line += " (no newline at the end)"
		}
		lines = append(lines, line+"\n")
	}
	return lines
}

func excerpt(text string) string {
	if len(text) > maxShownText {
		return fmt.Sprintf("%q and %d more bytes", text[:maxShownText], len(text)-maxShownText)
	}
	return strconv.Quote(text)
}
