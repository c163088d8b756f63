package provenance

import (
	"encoding/binary"

	"github.com/google/uuid"

	"millrace.dev/millrace/runtime/component"
)

// An event is a byte of kind and flags, the FlowFile's id (without hasBase, its tag) and size, and then:
//
//	relationship  with newRelationship; otherwise it is the previous event's
//	parents       for a birth: a count and ids, or 0 for the previous event's
//	base          with hasBase: the attributes before, as a difference from the previous base
//	changes       a difference from the attributes before
//
// A difference is a number of changes to undo, a count, and the changes. Each begins
// with a mark that compares it with the change in the same place of the last difference.
const (
	kindMask        = 7
	ended           = 1 << 3
	contentChanged  = 1 << 4
	hasBase         = 1 << 5
	newRelationship = 1 << 6
)

const (
	sameChange = iota
	sameKey
	newKey
	removedKey
)

// A tag is the start of an id, which is random. Ids would otherwise be most of the log.
type tag [6]byte

func tagOf(id uuid.UUID) tag { return tag(id[:]) }

// kinds gives the stored numbers. The first four are births.
var kinds = [kindMask + 1]Kind{Create, Fork, Join, Clone, Route, Drop, Expire, Purge}

const births = 4

func (k Kind) number() (n byte) {
	if k == Route || k == Drop {
		n = births // the commonest
	}
	for kinds[n] != k {
		n++
	}
	return n
}

// A Step is an event to be recorded.
type Step struct {
	Kind                  Kind
	ID                    uuid.UUID
	Parents               []uuid.UUID
	Relationship          string
	Size                  int64
	Ended, ContentChanged bool
	// Before is the attributes of the FlowFile as it came, or of its parent.
	Before, After component.Attributes
	// Whole stores Before too. Otherwise, after a birth, only the changes are
	// stored, and a search adds them up.
	Whole bool
}

// A Batch gathers the events of one commit. The zero value is empty.
type Batch struct {
	// Mask, if set, hides what is sensitive in an attribute's value.
	Mask func(string) string

	data              []byte
	relationship      string
	parent            uuid.UUID
	base              component.Attributes
	baseRun, stepRun  []component.Change
	baseDiff, ownDiff []component.Change
}

// Add appends an event. It keeps nothing of s.
func (b *Batch) Add(s *Step) {
	var undo int
	undo, b.ownDiff = s.After.Diff(s.Before, b.ownDiff)
	flags := s.Kind.number()
	born := flags < births
	if born || s.Whole || undo > 0 {
		flags |= hasBase
	}
	if s.Ended {
		flags |= ended
	}
	if s.ContentChanged {
		flags |= contentChanged
	}
	if s.Relationship != b.relationship {
		flags |= newRelationship
	}
	data := append(b.data, flags, s.ID[0], s.ID[1], s.ID[2], s.ID[3], s.ID[4], s.ID[5])
	if flags&hasBase != 0 {
		data = append(data, s.ID[len(tag{}):]...)
	}
	data = binary.AppendUvarint(data, uint64(s.Size))
	if flags&newRelationship != 0 {
		data, b.relationship = appendText(data, s.Relationship), s.Relationship
	}
	if born && s.Kind != Create {
		data = b.appendParents(data, s.Parents)
	}
	if flags&hasBase != 0 {
		var undo int
		undo, b.baseDiff = s.Before.Diff(b.base, b.baseDiff)
		data = b.appendDifference(data, undo, b.baseDiff, b.baseRun)
		b.base, b.baseRun, b.baseDiff = s.Before, b.baseDiff, b.baseRun
	}
	b.data = b.appendDifference(data, undo, b.ownDiff, b.stepRun)
	b.stepRun, b.ownDiff = b.ownDiff, b.stepRun
}

func (b *Batch) appendParents(data []byte, parents []uuid.UUID) []byte {
	if len(parents) == 1 && parents[0] == b.parent {
		return append(data, 0)
	}
	data = binary.AppendUvarint(data, uint64(len(parents)))
	for _, b.parent = range parents {
		data = append(data, b.parent[:]...)
	}
	return data
}

func (b *Batch) appendDifference(data []byte, undo int, changes, last []component.Change) []byte {
	data = binary.AppendUvarint(binary.AppendUvarint(data, uint64(undo)), uint64(len(changes)))
	for i := range changes {
		c := &changes[i]
		switch {
		case c.Removed:
			data = appendText(append(data, removedKey), c.Key)
			continue
		case i >= len(last) || c.Key != last[i].Key:
			data = appendText(append(data, newKey), c.Key)
		case c.Value == last[i].Value && !last[i].Removed:
			data = append(data, sameChange)
			continue
		default:
			data = append(data, sameKey)
		}
		value := c.Value
		if b.Mask != nil {
			value = b.Mask(value)
		}
		if len(value) > maxValue {
			value = value[:maxValue] + "…"
		}
		data = appendText(data, value)
	}
	return data
}

// maxValue is how much of an attribute's value is kept, as in NiFi.
const maxValue = 64 << 10

func appendText(data []byte, text string) []byte {
	return append(binary.AppendUvarint(data, uint64(len(text))), text...)
}

// Reset empties the batch, and keeps its buffers if they are small.
func (b *Batch) Reset() {
	if cap(b.data) > bufferSize {
		b.data = nil
	}
	emptied := func(changes []component.Change) []component.Change {
		clear(changes[:cap(changes)])
		return changes[:0]
	}
	*b = Batch{
		Mask: b.Mask, data: b.data[:0],
		baseRun: emptied(b.baseRun), stepRun: emptied(b.stepRun), baseDiff: emptied(b.baseDiff), ownDiff: emptied(b.ownDiff),
	}
}
