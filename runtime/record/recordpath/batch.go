package recordpath

import "millrace.dev/millrace/runtime/record"

// A batch is the changes to the fields of one selection. An array that several
// of them touch is copied once, and its type is worked out once, at the end.
type batch struct {
	// copied holds the arrays whose elements belong to the batch.
	copied map[*Field]bool
	// stale lists the containers whose types are out of date, inner ones first.
	stale  []*Field
	listed map[*Field]bool
}

// Edit calls change for each field of one selection, until one fails. Changing
// the fields of an array's elements this way takes time in proportion to their
// number, and one by one in proportion to its square.
func Edit(fields []Field, change func(*Field) error) (err error) {
	var b *batch
	for i := 0; i < len(fields) && err == nil; i++ {
		if b == nil && fields[i].parent != nil && i+1 < len(fields) {
			b = &batch{copied: map[*Field]bool{}, listed: map[*Field]bool{}}
		}
		fields[i].batch = b
		err = change(&fields[i])
		fields[i].batch = nil
	}
	for i := 0; b != nil && i < len(b.stale); i++ {
		delete(b.listed, b.stale[i])
		b.stale[i].reshaped(b)
	}
	return err
}

// retype brings a container's type up to date: at once, if there is no batch.
func (b *batch) retype(container *Field) {
	if b == nil {
		container.reshaped(nil)
	} else if !b.listed[container] {
		b.listed[container], b.stale = true, append(b.stale, container)
	}
}

// in returns a copy of f whose changes are part of b.
func (f *Field) in(b *batch) *Field {
	member := *f
	member.batch = b
	return &member
}

// siblings returns the elements of the array that holds f, for the caller to
// change, and whether the record already has these very ones.
func (f Field) siblings() (elements []record.Value, inPlace bool) {
	elements = f.parent.current().Elements()
	if f.batch != nil && f.batch.copied[f.parent] {
		return elements, true
	}
	if f.batch != nil && f.index < len(elements) {
		f.batch.copied[f.parent] = true
	}
	return append([]record.Value(nil), elements...), false
}
