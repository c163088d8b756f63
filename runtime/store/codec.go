package store

import (
	"bytes"
	"encoding/binary"
	"errors"

	"millrace.dev/millrace/runtime/component"
)

// The operations of which frames and pages consist.
const (
	opQueue byte = iota + 1 // names the queue of the entries that follow
	opAdd
	opAddPage
	opRemove
	opState
)

// An encoder writes each entry's attributes as a difference from the previous
// entry's, so what the pieces of a split share is stored once.
type encoder struct {
	buffer     []byte
	queue      *Queue
	attributes component.Attributes
	changes    []component.Change
}

// reset starts a new run of operations, after room for a header.
func (e *encoder) reset(header int) {
	if cap(e.buffer) > 4*frameSize {
		e.buffer = nil
	}
	*e = encoder{buffer: append(e.buffer[:0], make([]byte, header)...)}
}

func (e *encoder) op(op byte) { e.buffer = append(e.buffer, op) }

func (e *encoder) numbers(numbers ...int64) {
	for _, n := range numbers {
		e.buffer = binary.AppendUvarint(e.buffer, uint64(n))
	}
}

func (e *encoder) text(s string) {
	e.numbers(int64(len(s)))
	e.buffer = append(e.buffer, s...)
}

// keyed writes a change: the key, then 0 for a removal or 1 and the value.
func (e *encoder) keyed(c component.Change) {
	if e.text(c.Key); c.Removed {
		e.numbers(0)
	} else {
		e.numbers(1)
		e.text(c.Value)
	}
}

func (e *encoder) remove(serial uint64) {
	e.op(opRemove)
	e.numbers(int64(serial))
}

func (e *encoder) change(c StateChange) {
	e.op(opState)
	e.text(c.Owner)
	e.keyed(c.Change)
}

func (e *encoder) add(entry *Entry) {
	if entry.queue != e.queue {
		e.queue = entry.queue
		e.op(opQueue)
		e.text(e.queue.id)
	}
	if p := entry.page; p != nil {
		e.op(opAddPage)
		e.numbers(p.count, p.bytes, int64(len(p.blobs)))
		for _, b := range p.blobs {
			e.numbers(int64(b.id), b.size)
		}
	} else {
		e.op(opAdd)
	}
	e.buffer = append(e.buffer, entry.ID[:]...)
	e.numbers(int64(entry.serial), int64(entry.place), entry.Created, entry.LineageStart,
		entry.Queued, entry.Due, entry.Stuck, int64(entry.Attempts))

	var undo int
	undo, e.changes = entry.Attributes.Diff(e.attributes, e.changes)
	e.attributes = entry.Attributes
	e.numbers(int64(undo), int64(len(e.changes)))
	for _, change := range e.changes {
		e.keyed(change)
	}

	// Content is its size, then 0 and the bytes, or a blob's id and size and an offset.
	e.numbers(entry.Content.Size())
	if b := blobOf(entry.Content); b != nil {
		_, offset := entry.Content.Stored()
		e.numbers(int64(b.id), b.size, offset)
	} else {
		data, _ := entry.Content.Bytes() // in memory, it cannot fail
		e.numbers(0)
		e.buffer = append(e.buffer, data...)
	}
}

// A decoder reads operations. Its first error ends the run.
type decoder struct {
	data []byte
	err  error

	queue      func(id string) *Queue
	blob       func(id uint64, size int64) *blob
	add        func(*Entry)
	remove     func(serial uint64)
	change     func(StateChange)
	attributes component.Attributes
	changes    []component.Change
}

var errUndecodable = errors.New("its operations cannot be decoded")

func (d *decoder) run(data []byte) error {
	d.data, d.attributes = data, component.Attributes{}
	var q *Queue
	for len(d.data) > 0 && d.err == nil {
		switch op := d.take(1)[0]; {
		case op == opQueue:
			q = d.queue(d.text())
		case (op == opAdd || op == opAddPage) && q != nil:
			if e := d.entry(q, op == opAddPage); d.err == nil {
				d.add(e)
			}
		case op == opRemove && d.remove != nil:
			d.remove(uint64(d.number()))
		case op == opState && d.change != nil:
			d.change(StateChange{d.text(), d.keyed()})
		default:
			d.fail()
		}
	}
	return d.err
}

func (d *decoder) fail() { d.data, d.err = nil, errUndecodable }

func (d *decoder) number() int64 {
	n, size := binary.Uvarint(d.data)
	if size <= 0 {
		d.fail()
		return 0
	}
	d.data = d.data[size:]
	return int64(n)
}

func (d *decoder) take(n int64) (taken []byte) {
	if n < 0 || n > int64(len(d.data)) {
		d.fail()
		return nil
	}
	taken, d.data = d.data[:n], d.data[n:]
	return taken
}

func (d *decoder) text() string { return string(d.take(d.number())) }

func (d *decoder) keyed() component.Change {
	c := component.Change{Key: d.text(), Removed: d.number() == 0}
	if !c.Removed {
		c.Value = d.text()
	}
	return c
}

func (d *decoder) entry(q *Queue, isPage bool) *Entry {
	e := &Entry{queue: q}
	if isPage {
		e.page = &page{count: d.number(), bytes: d.number()}
		for n := d.number(); n > 0 && d.err == nil; n-- {
			e.page.blobs = append(e.page.blobs, d.blob(uint64(d.number()), d.number()))
		}
	}
	copy(e.ID[:], d.take(int64(len(e.ID))))
	e.serial, e.place, e.Created, e.LineageStart = uint64(d.number()), uint64(d.number()), d.number(), d.number()
	e.Queued, e.Due, e.Stuck, e.Attempts = d.number(), d.number(), d.number(), int32(d.number())

	undo := d.number()
	d.changes = d.changes[:0]
	for n := d.number(); n > 0 && d.err == nil; n-- {
		d.changes = append(d.changes, d.keyed())
	}
	d.attributes = d.attributes.Patch(int(undo), d.changes)
	e.Attributes = d.attributes

	if size, id := d.number(), uint64(d.number()); id == 0 {
		e.Content = component.ContentOf(bytes.Clone(d.take(size)))
	} else {
		e.Content = component.StoredContent(d.blob(id, d.number()), d.number(), size)
	}
	e.weigh()
	return e
}
