package store

import (
	"sync"

	"millrace.dev/millrace/runtime/component"
)

// An Entry is a FlowFile at rest in a queue. Once committed it never changes:
// moving a FlowFile removes one entry and adds another.
type Entry struct {
	component.FlowFile
	// Times are Unix milliseconds. Queued is when it entered the queue, Due
	// when its penalty ends, and Stuck when it first came back with a penalty.
	Queued, Due, Stuck int64
	// Attempts counts the retries that it has had at this queue's processor.
	Attempts int32

	weight int32
	// taken keeps a new entry out of its queue until recovery.
	taken bool
	// intake is set if it was added by a [Tx.Intake].
	intake bool
	// flushed is set, on removal, if a flush has had the entry or may yet read it.
	flushed bool
	queue   *Queue
	// serial names the entry in the journal. place orders it in its queue, and
	// outlasts paging and rollback.
	serial, place uint64
	older, newer  *Entry
	// page is set if this entry stands for many, which its content holds.
	page *page
}

// Most entries live for one hop, so reusing them halves what a flow allocates.
// They are pooled in runs, as a commit leaves them, which are still in the cache.
var spareEntries = sync.Pool{New: func() any {
	run := make([]*Entry, 16)
	for i := range run {
		run[i] = new(Entry)
	}
	return &run
}}

// NewEntry returns an entry for f, to be added to tx.
func (tx *Tx) NewEntry(f *component.FlowFile) *Entry {
	if len(tx.spare) == 0 {
		tx.spare = *spareEntries.Get().(*[]*Entry)
	}
	last := len(tx.spare) - 1
	e := tx.spare[last]
	tx.spare[last], tx.spare = nil, tx.spare[:last]
	e.FlowFile = *f
	return e
}

// recycle gives up the entries that tx has removed, and those that it did not need.
func (tx *Tx) recycle() {
	spare := tx.spare
	for _, e := range tx.removed {
		if !e.flushed {
			*e = Entry{}
			spare = append(spare, e)
		}
	}
	if len(spare) > 0 {
		spareEntries.Put(new(spare))
	}
}

// InPlace returns a copy that takes e's place in its queue, rather than the last.
func (e *Entry) InPlace() *Entry {
	return &Entry{
		FlowFile: e.FlowFile, Queued: e.Queued, Due: e.Due, Stuck: e.Stuck, Attempts: e.Attempts, place: e.place,
	}
}

// ReadFaults counts the failed reads of e's stored content. If it grows while a
// processor works on e, then the disk is at fault, whatever the processor says.
func (e *Entry) ReadFaults() uint32 {
	if b := blobOf(e.Content); b != nil {
		return b.faults.Load()
	}
	return 0
}

// holds returns how many FlowFiles, and bytes of content, e stands for.
func (e *Entry) holds() (count, bytes int64) {
	if e.page != nil {
		return e.page.count, e.page.bytes
	}
	return 1, e.Content.Size()
}

// weigh estimates what e costs in memory, and in a page.
func (e *Entry) weigh() {
	const overhead = 200
	weight := int64(overhead + e.Attributes.Size())
	if size := e.Content.Size(); size <= InlineLimit && e.page == nil {
		weight += size
	}
	e.weight = int32(min(weight, 1<<30))
}

// bulk estimates what it costs to make e last.
func (e *Entry) bulk() int64 { return max(int64(e.weight), e.Content.Size()) }

// A ledger lists every live entry, in a queue or taken from one, by serial.
type ledger struct {
	newest *Entry
	serial uint64
}

func (l *ledger) add(e *Entry) {
	if e.older = l.newest; e.older != nil {
		e.older.newer = e
	}
	l.newest = e
}

func (l *ledger) has(e *Entry) bool { return e.newer != nil || l.newest == e }

func (l *ledger) remove(e *Entry) {
	if e.older != nil {
		e.older.newer = e.newer
	}
	if e.newer != nil {
		e.newer.older = e.older
	} else {
		l.newest = e.older
	}
	e.older, e.newer = nil, nil
}

// since returns the entries with a serial above the given one, newest first.
func (l *ledger) since(serial uint64) (entries []*Entry) {
	for e := l.newest; e != nil && e.serial > serial; e = e.older {
		entries = append(entries, e)
	}
	return entries
}
