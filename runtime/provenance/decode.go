package provenance

import (
	"encoding/binary"

	"github.com/google/uuid"

	"millrace.dev/millrace/runtime/component"
)

// A cursor reads a record: a header, then a batch. Its fields describe the latest event.
type cursor struct {
	data []byte
	// text is data as a string, of which names and values are parts.
	text string
	at   int
	bad  bool

	time            int64
	component, name string

	flags byte
	tag   tag
	// id is set only with hasBase.
	id           uuid.UUID
	size         int64
	relationship string
	parents      []uuid.UUID
	base         component.Attributes
	undo         int
	changes      []component.Change
	baseChanges  []component.Change
}

func (c *cursor) open(record []byte) {
	*c = cursor{
		data: record, text: string(record),
		parents: append(c.parents[:0], uuid.Nil), changes: c.changes[:0], baseChanges: c.baseChanges[:0],
	}
	c.time, c.component, c.name = c.number(), c.string(), c.string()
}

// next reports whether there was another whole event.
func (c *cursor) next() bool {
	if c.at >= len(c.data) {
		return false
	}
	c.flags = c.byte()
	if copy(c.tag[:], c.take(int64(len(c.tag)))); c.flags&hasBase != 0 {
		copy(c.id[copy(c.id[:], c.tag[:]):], c.take(int64(len(c.id)-len(c.tag))))
	}
	c.size = c.number()
	if c.flags&newRelationship != 0 {
		c.relationship = c.string()
	}
	if c.hasParents() {
		c.readParents()
	}
	if c.flags&hasBase != 0 {
		var undo int
		undo, c.baseChanges = c.difference(c.baseChanges)
		c.base = c.base.Patch(undo, c.baseChanges)
	}
	c.undo, c.changes = c.difference(c.changes)
	return !c.bad
}

func (c *cursor) kind() Kind { return kinds[c.flags&kindMask] }

func (c *cursor) hasParents() bool { return c.flags&kindMask > 0 && c.flags&kindMask < births }

func (c *cursor) readParents() {
	n := c.number()
	if n == 0 {
		c.parents = append(c.parents[:0], c.parents[len(c.parents)-1])
		return
	}
	for c.parents = c.parents[:0]; n > 0 && !c.bad; n-- {
		var parent uuid.UUID
		copy(parent[:], c.take(int64(len(parent))))
		c.parents = append(c.parents, parent)
	}
}

// difference reads one over the last, which its marks refer to.
func (c *cursor) difference(last []component.Change) (undo int, changes []component.Change) {
	undo, changes = int(c.number()), last[:0]
	for i, n := 0, c.number(); int64(i) < n && !c.bad; i++ {
		var change component.Change
		switch mark := c.byte(); {
		case mark == newKey:
			change.Key, change.Value = c.string(), c.string()
		case mark == removedKey:
			change.Key, change.Removed = c.string(), true
		case i >= len(last):
			c.fail()
		case mark == sameKey:
			change.Key, change.Value = last[i].Key, c.string()
		default:
			change = last[i]
		}
		changes = append(changes, change)
	}
	return undo, changes
}

func (c *cursor) fail() { c.at, c.bad = len(c.data), true }

func (c *cursor) byte() byte {
	if b := c.take(1); b != "" {
		return b[0]
	}
	return 0
}

func (c *cursor) number() int64 {
	n, size := binary.Uvarint(c.data[c.at:])
	if size <= 0 || int64(n) < 0 {
		c.fail()
		return 0
	}
	c.at += size
	return int64(n)
}

func (c *cursor) take(n int64) string {
	if n > int64(len(c.data)-c.at) {
		c.fail()
		return ""
	}
	c.at += int(n)
	return c.text[c.at-int(n) : c.at]
}

func (c *cursor) string() string { return c.take(c.number()) }
