package component

import (
	"iter"
	"math"
	"slices"
)

// Attributes is an immutable set of named strings. It is a chain of changes,
// newest first, so a copy costs one pointer and a child shares everything that
// it inherits. The zero value is empty.
type Attributes struct{ newest *link }

// Change sets or removes one attribute.
type Change struct {
	Key, Value string
	Removed    bool
}

type link struct {
	key, value string
	older      *link
	depth      int32
	// size is that of the whole chain in sizeUnits, or the most that fits.
	size uint16
	// slack counts the changes left until overwritten links are dropped, which
	// keeps a FlowFile that goes round a loop from growing for ever.
	slack   uint8
	removed bool
}

const (
	minSlack = 64
	// sizeUnit keeps a link within linkSize bytes.
	sizeUnit, linkSize = 16, 48
	// shortChain is the depth up to which scanning beats building a map.
	shortChain = 32
)

// Get returns the value of key, and whether it is set.
func (a Attributes) Get(key string) (string, bool) {
	if l := a.find(key); l != nil {
		return l.value, !l.removed
	}
	return "", false
}

// All yields every attribute once, the most recently set first.
func (a Attributes) All() iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		var seen map[string]bool
		if a.depth() > shortChain {
			seen = make(map[string]bool, a.depth())
		}
		for l := a.newest; l != nil; l = l.older {
			if seen != nil {
				if seen[l.key] {
					continue
				}
				seen[l.key] = true
			} else if a.find(l.key) != l {
				continue
			}
			if !l.removed && !yield(l.key, l.value) {
				return
			}
		}
	}
}

// Size returns roughly the bytes that a keeps alive, shared or not.
func (a Attributes) Size() (size int) {
	for l := a.newest; l != nil; l = l.older {
		if l.size < math.MaxUint16 {
			return size + int(l.size)*sizeUnit
		}
		size += linkSize + len(l.key) + len(l.value)
	}
	return size
}

// Diff tells how to make a out of base: undo that many of base's changes, then
// apply the returned ones, which reuse buffer. With [Attributes.Patch] it lets
// a store write what siblings share only once.
func (a Attributes) Diff(base Attributes, buffer []Change) (undo int, changes []Change) {
	shared := a
	for shared.newest != base.newest {
		if shared.depth() >= base.depth() {
			shared.newest = shared.newest.older
		} else {
			undo++
			base.newest = base.newest.older
		}
	}
	n := int(a.depth() - shared.depth())
	changes = slices.Grow(buffer[:0], n)[:n]
	for l := a.newest; n > 0; l = l.older {
		n--
		c := &changes[n]
		c.Key, c.Value, c.Removed = l.key, l.value, l.removed
	}
	return undo, changes
}

// Unlike yields every key on which a and b may differ, perhaps more than once.
// It passes over what they have from a common ancestor, or set alike since.
func (a Attributes) Unlike(b Attributes) iter.Seq[string] {
	return func(yield func(string) bool) {
		for x, y := a.newest, b.newest; x != y; {
			var key string
			switch dx, dy := (Attributes{x}).depth(), (Attributes{y}).depth(); {
			case dx == dy && x.key == y.key:
				same := x.value == y.value && x.removed == y.removed
				if key, x, y = x.key, x.older, y.older; same {
					continue
				}
			case dx >= dy:
				key, x = x.key, x.older
			default:
				key, y = y.key, y.older
			}
			if !yield(key) {
				return
			}
		}
	}
}

// Patch is the inverse of [Attributes.Diff].
func (a Attributes) Patch(undo int, changes []Change) Attributes {
	for ; undo > 0 && a.newest != nil; undo-- {
		a.newest = a.newest.older
	}
	for _, change := range changes {
		a = a.push(change.Key, change.Value, change.Removed)
	}
	return a
}

func (a Attributes) find(key string) *link {
	l := a.newest
	for l != nil && l.key != key {
		l = l.older
	}
	return l
}

func (a Attributes) depth() int32 {
	if a.newest == nil {
		return 0
	}
	return a.newest.depth
}

func (a Attributes) slack() uint8 {
	if a.newest == nil {
		return minSlack
	}
	return a.newest.slack
}

func (a Attributes) push(key, value string, removed bool) Attributes {
	size := (linkSize + len(key) + len(value) + sizeUnit - 1) / sizeUnit
	if a.newest != nil {
		size += int(a.newest.size)
	}
	return Attributes{&link{
		key: key, value: value, removed: removed, older: a.newest,
		depth: a.depth() + 1, size: uint16(min(size, math.MaxUint16)), slack: max(a.slack(), 1) - 1,
	}}
}

// withRoom returns the same attributes, able to take n changes as they are.
func (a Attributes) withRoom(n uint8) Attributes {
	if a.slack() >= n {
		return a
	}
	var live []Change
	for key, value := range a.All() {
		live = append(live, Change{Key: key, Value: value})
	}
	slices.Reverse(live)
	compact := Attributes{}
	if len(live) == int(a.depth()) {
		// With nothing to drop, all but the newest link can stay shared.
		compact, live = Attributes{a.newest.older}, live[len(live)-1:]
	}
	compact = compact.Patch(0, live)
	if compact.newest != nil {
		compact.newest.slack = uint8(min(minSlack+compact.depth(), math.MaxUint8))
	}
	return compact
}
