package java

import (
	"slices"
	"strings"
	"sync"
)

const (
	// A direct search gives up after fuelPerByte steps for each byte of the text, which is about what
	// Go's engine costs, or when groups have repeated maxLoopDepth times within one match.
	fuelPerByte  = 48
	spareFuel    = 512
	maxLoopDepth = 2000
)

// A directSearch backtracks over the text's own bytes, as Java does. On what flows mostly search for, that is
// many times as fast as either engine. It gives up in linear time where it is not, and an engine takes over.
type directSearch struct {
	start    step
	groups   int
	anchored bool
	// lead is the class of an unbounded run that starts the pattern. If no match starts where such a run
	// does, none starts within it.
	lead *charClass
}

// An attempt is the state of one direct search.
type attempt struct {
	text string
	// spans holds the groups' offsets, and opened where each group that is being matched began.
	spans, opened []int
	whole         bool
	// mark is where the innermost look behind must end, or where the last atomic group did.
	mark        int
	fuel, depth int
}

var attempts = sync.Pool{New: func() any { return new(attempt) }}

// spend reports whether the search may go on.
func (a *attempt) spend(fuel int) bool {
	a.fuel -= fuel
	return a.fuel >= 0
}

// newDirectSearch returns nil for a pattern that needs an engine.
func newDirectSearch(t *translation) *directSearch {
	if t.tree == nil || t.repeatsEmpty {
		return nil
	}
	c := stepCompiler{room: maxSteps}
	d := &directSearch{groups: len(t.groupNames), start: c.compile(t.tree, step{run: func(a *attempt, at int) bool {
		a.spans[1] = at
		return !a.whole || at == len(a.text)
	}})}
	if c.room < 0 {
		return nil
	}
	first := t.tree.first()
	if d.anchored = first.op == opStart; first.op == opRepeat && first.most < 0 && first.subs[0].op == opChar {
		d.lead = classOf(first.subs[0].set)
	}
	return d
}

// each yields the matches in text, or only one that spans it, in a slice that it uses again.
// It reports false if it gave up.
func (d *directSearch) each(text string, whole bool, yield func([]int) bool) bool {
	if d == nil {
		return false
	}
	a := attempts.Get().(*attempt)
	*a = attempt{
		text: text, whole: whole, fuel: spareFuel + fuelPerByte*len(text),
		spans: slices.Grow(a.spans[:0], 2*d.groups)[:2*d.groups], opened: slices.Grow(a.opened[:0], d.groups)[:d.groups],
	}
	for from := 0; d.find(a, from) && a.fuel >= 0 && yield(a.spans) && !whole; {
		if from = a.spans[1]; from == a.spans[0] {
			from = stepOn(text, from)
		}
	}
	finished := a.fuel >= 0
	a.text = ""
	attempts.Put(a)
	return finished
}

func (d *directSearch) find(a *attempt, at int) bool {
	for i := range a.spans {
		a.spans[i] = -1
	}
	if d.anchored || a.whole {
		a.spans[0] = 0
		return at == 0 && d.start.run(a, 0)
	}
	for text := a.text; at <= len(text) && a.spend(1); {
		if at = d.candidate(text, at); at < 0 {
			break
		}
		if a.spans[0] = at; d.start.run(a, at) {
			return true
		}
		next := stepOn(text, at)
		if d.lead != nil {
			next = max(next, d.lead.skip(text, at, -1))
		}
		at = next
	}
	return false
}

// candidate returns the next position at which a match may start, or -1.
func (d *directSearch) candidate(text string, at int) int {
	switch {
	case d.start.prefix != "":
		if i := strings.Index(text[at:], d.start.prefix); i >= 0 {
			return at + i
		}
	case d.start.starts == nil:
		return at
	default:
		for starts := d.start.starts; at < len(text); at++ {
			if starts[text[at]] {
				return at
			}
		}
	}
	return -1
}
