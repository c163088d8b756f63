package bin

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/google/uuid"

	"millrace.dev/millrace/runtime/component"
)

const (
	// repeatPatience is how long the repeats of a merged set wait for the rest of
	// it, when bins have no maximum age. A replay need not repeat every fragment.
	repeatPatience = 5 * time.Minute
	// rememberedGroups is how many merged sets are kept in mind, at least.
	rememberedGroups = 4096
)

func (b *Bin) repeats() bool { return !b.repeatedAt.IsZero() }

func (b *Bin) addFragment(f *component.FlowFile, index string, now time.Time) {
	b.indexes[index] = struct{}{}
	if text, ok := f.Attribute("fragment.count"); ok {
		if count, err := wholeNumber("fragment.count", text); err == nil {
			b.minEntries, b.maxEntries = count, count
		}
	}
	if b.repeats() {
		b.repeatedAt = now
	}
}

func wholeNumber(attribute, text string) (int, error) {
	n, err := strconv.ParseUint(text, 10, 31)
	if err != nil {
		return 0, fmt.Errorf("a fragment's %s is %.80q, which is not a whole number", attribute, text)
	}
	return int(n), nil
}

// sortFragments puts a complete set in order, or says why it is not one.
func (b *Bin) sortFragments(byArrival bool) error {
	type fragment struct {
		index int
		file  *component.FlowFile
	}
	fragments := make([]fragment, len(b.Files))
	expected := -1
	for i, f := range b.Files {
		text, _ := f.Attribute("fragment.index")
		index, err := wholeNumber("fragment.index", text)
		if byArrival {
			index = i
		} else if err != nil {
			return err
		}
		fragments[i] = fragment{index, f}
		if text, ok := f.Attribute("fragment.count"); ok {
			count, err := wholeNumber("fragment.count", text)
			if err != nil {
				return err
			}
			if expected >= 0 && count != expected {
				return fmt.Errorf("the fragments of %.80q disagree on fragment.count: %d and %d", b.group, expected, count)
			}
			expected = count
		}
	}
	if expected != len(fragments) {
		return b.incomplete(expected)
	}
	slices.SortStableFunc(fragments, func(a, b fragment) int { return cmp.Compare(a.index, b.index) })
	for i, fragment := range fragments {
		b.Files[i] = fragment.file
	}
	return nil
}

func (b *Bin) incomplete(expected int) error {
	switch {
	case b.repeats():
		return fmt.Errorf("these fragments of %.80q are repeats: the whole set has been merged already", b.group)
	case expected < 0:
		return fmt.Errorf("no fragment of %.80q has a fragment.count attribute", b.group)
	case b.Reason == Evicted:
		return fmt.Errorf("%.80q has %d of its %d fragments, and had to make room for another set; raise the maximum number of bins",
			b.group, len(b.Files), expected)
	}
	return fmt.Errorf("%.80q has %d fragments, and its fragment.count is %d", b.group, len(b.Files), expected)
}

// recentGroups remembers the latest identifiers that are UUIDs. Only a repeat
// brings one of those back, whereas a flow may use any other for set after set.
type recentGroups struct{ newer, older map[string]bool }

func (r *recentGroups) has(group string) bool { return r.newer[group] || r.older[group] }

// add reports whether the group is of the kind that is remembered.
func (r *recentGroups) add(group string) bool {
	if uuid.Validate(group) != nil {
		return false
	}
	if r.newer == nil || len(r.newer) == rememberedGroups {
		r.newer, r.older = map[string]bool{}, r.newer
	}
	r.newer[group] = true
	return true
}
