package store

import (
	"errors"

	"millrace.dev/millrace/runtime/component"
)

// A Tx is a set of changes that are committed together. The zero value is
// empty, and so is one that has been committed.
type Tx struct {
	added, removed, returned []*Entry
	state                    []StateChange
	// spare holds blank entries.
	spare  []*Entry
	intake bool
}

// A StateChange sets or removes one key of an owner's state.
type StateChange struct {
	Owner string
	component.Change
}

// Add puts a new entry in q. The caller gives the entry up.
func (tx *Tx) Add(q *Queue, e *Entry) {
	e.queue, e.Origin, e.Penalized = q, nil, false
	e.weigh()
	tx.added = append(tx.added, e)
}

// Remove ends an entry that was taken from its queue. Once tx is committed the
// entry must not be used, since it may be reused.
func (tx *Tx) Remove(e *Entry) { tx.removed = append(tx.removed, e) }

// Return puts a taken entry back in its place as it is, which costs no write.
// The caller gives the entry up.
func (tx *Tx) Return(e *Entry) { tx.returned = append(tx.returned, e) }

// Rewrite replaces a taken entry with one for f, in the same place and still taken.
func (tx *Tx) Rewrite(e *Entry, f *component.FlowFile) *Entry {
	rewritten := e.InPlace()
	rewritten.FlowFile, rewritten.taken = *f, true
	tx.Remove(e)
	tx.Add(e.queue, rewritten)
	return rewritten
}

// Change changes state.
func (tx *Tx) Change(changes ...StateChange) { tx.state = append(tx.state, changes...) }

// Intake marks tx as new data that depends on no earlier commit. If it only adds
// entries, it may then reach the disk ahead of them; see [Store.SyncIntake].
func (tx *Tx) Intake() { tx.intake = true }

// Commit applies tx, or on an error none of it. It does not wait for the disk.
func (s *Store) Commit(tx *Tx) error {
	defer func() {
		clear(tx.added)
		clear(tx.removed)
		clear(tx.returned)
		*tx = Tx{added: tx.added[:0], removed: tx.removed[:0], returned: tx.returned[:0]}
	}()
	first, err := s.record(tx)
	if err != nil {
		return err
	}
	tx.recycle()
	byQueue(tx.returned, (*Queue).putBack)
	byQueue(tx.added, func(q *Queue, run []*Entry) { q.push(run, first) })
	return nil
}

// byQueue passes on each run of entries that share a queue, so that it is locked
// once for them all. Most runs are long.
func byQueue(entries []*Entry, use func(*Queue, []*Entry)) {
	for rest := entries; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n].queue == rest[0].queue {
			n++
		}
		use(rest[0].queue, rest[:n])
		rest = rest[n:]
	}
}

// record enters tx in the ledger, and returns the first serial that it gave out.
func (s *Store) record(tx *Tx) (first uint64, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.check(tx); err != nil || len(tx.added)+len(tx.removed)+len(tx.state) == 0 {
		return 0, err
	}
	first = s.ledger.serial + 1
	var grown int64
	pending, ahead := s.pending, tx.intake && len(tx.removed)+len(tx.state) == 0
	if ahead {
		pending.intake = append(pending.intake, tx.added...)
	} else if tx.intake {
		pending.wanted = true
	}
	// Adding comes first, so that content which moves is never unreferenced.
	for _, e := range tx.added {
		s.ledger.serial++
		if e.serial = s.ledger.serial; e.place == 0 {
			e.place = e.serial
		}
		s.ledger.add(e)
		s.refer(e, 1)
		grown += int64(e.weight)
		if e.intake = ahead; !ahead {
			pending.work += e.bulk()
		}
	}
	for _, e := range tx.removed {
		s.ledger.remove(e)
		s.refer(e, -1)
		grown -= int64(e.weight)
		if e.flushed = e.serial <= s.journaled || e.intake; e.flushed {
			pending.removed = append(pending.removed, e.serial)
		} else {
			pending.work -= e.bulk()
		}
	}
	s.live.Add(grown)
	for _, change := range tx.state {
		s.setState(change)
		pending.state[[2]string{change.Owner, change.Key}] = change
	}
	s.touch()
	return first, nil
}

func (s *Store) check(tx *Tx) error {
	for _, e := range tx.added {
		if b := blobOf(e.Content); b != nil && b.references == 0 {
			return errors.New("content was used after the last FlowFile that held it was gone")
		}
	}
	for _, e := range tx.removed {
		if !s.ledger.has(e) {
			return errors.New("a FlowFile was settled twice")
		}
	}
	return s.err
}

func (s *Store) setState(change StateChange) {
	state := s.state[change.Owner]
	switch {
	case change.Removed:
		delete(state, change.Key)
	case state == nil:
		s.state[change.Owner] = map[string]string{change.Key: change.Value}
	default:
		state[change.Key] = change.Value
	}
}

// refer counts e in its queue, and its references to blobs, up or down.
func (s *Store) refer(e *Entry, delta int) {
	count, _ := e.holds()
	e.queue.unsettled += int64(delta) * count
	s.referToContent(e, delta)
}

func (s *Store) referToContent(e *Entry, delta int) {
	if b := blobOf(e.Content); b != nil {
		s.referTo(b, delta, e.Content.Size())
	}
	if e.page != nil {
		for _, b := range e.page.blobs {
			s.referTo(b, delta, b.size)
		}
	}
}

// worthFlushing is the size of a blob whose room, on the disk and in the kernel's
// cache, is wanted back at once: the next step is about to write as much again.
const worthFlushing = 32 << 20

func (s *Store) referTo(b *blob, delta int, bytes int64) {
	b.used += int64(delta) * bytes
	if b.references += delta; b.references == 0 {
		delete(s.blobs, b.id)
		s.pending.garbage = append(s.pending.garbage, b)
		if b.size >= worthFlushing {
			s.pending.whole = true
			signal(s.urgent)
		}
	}
}

// touch notes that the next flush has work.
func (s *Store) touch() {
	if !s.pending.needed {
		s.pending.needed = true
		signal(s.changed)
	}
}
