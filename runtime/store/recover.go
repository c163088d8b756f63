package store

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
)

// tornName keeps the last torn write, for whoever doubts that it was one.
const tornName = "journal.torn"

// recover rebuilds memory from the journal, starts a new journal from that, and
// deletes the blobs that nothing refers to.
func (s *Store) recover() error {
	names, err := s.fs.List()
	if err != nil {
		return err
	}
	stored := map[string]bool{}
	for _, name := range names {
		if strings.HasSuffix(name, blobSuffix) {
			stored[name] = true
		}
	}
	entries, err := s.replay()
	if errors.Is(err, fs.ErrNotExist) {
		if err = nil; len(stored) > 0 {
			err = errors.New("the data directory has content but no journal; restore it, or move the directory aside to start empty")
		}
	}
	if err != nil {
		return err
	}
	s.restore(entries)

	for id, b := range s.blobs {
		s.lastBlob = max(s.lastBlob, id)
		if b.references == 0 {
			delete(s.blobs, id)
			continue
		}
		if !stored[b.name()] {
			s.log.Error("Stored content is missing; its FlowFiles will wait until the file is restored", "file", b.name())
		}
		delete(stored, b.name())
	}
	// What was replayed may be in the page cache alone, if the last process was
	// killed in mid-sync. The checkpoint settles it before anything relies on it.
	if err := s.flush(true); err != nil {
		return err
	}
	for name := range stored {
		s.delete(name)
	}
	return nil
}

// replay reads the journal into the state, and returns the live entries.
func (s *Store) replay() ([]*Entry, error) {
	file, err := s.fs.Open(journalName)
	if err != nil {
		return nil, err
	}
	defer file.Close()

	live := map[uint64]*Entry{}
	d := decoder{
		queue:  s.Queue,
		blob:   s.storedBlob,
		add:    func(e *Entry) { live[e.serial] = e },
		remove: func(serial uint64) { delete(live, serial) },
		change: s.setState,
	}
	torn, err := readJournal(file, d.run)
	if err == nil && len(torn) > 0 {
		s.log.Warn("Dropped an unfinished write from the end of the journal, as a crash leaves", "bytes", len(torn), "copy", tornName)
		err = s.keep(torn)
	}
	return slices.Collect(maps.Values(live)), err
}

func (s *Store) keep(torn []byte) error {
	file, err := s.fs.Create(tornName)
	if err != nil {
		return fmt.Errorf("keep the torn write: %w", err)
	}
	_, err = file.Write(torn)
	return errors.Join(err, file.Close())
}

// storedBlob returns the blob that a record or a page names.
func (s *Store) storedBlob(id uint64, size int64) *blob {
	s.mu.Lock()
	defer s.mu.Unlock()
	b := s.blobs[id]
	if b == nil {
		b = &blob{store: s, id: id, size: size, synced: true}
		s.blobs[id] = b
	}
	return b
}

func (s *Store) restore(entries []*Entry) {
	slices.SortFunc(entries, func(a, b *Entry) int { return cmp.Compare(a.place, b.place) })
	for _, e := range entries {
		// A page's FlowFiles have places up to its own serial.
		s.ledger.serial = max(s.ledger.serial, e.serial)
	}
	for _, e := range entries {
		s.ledger.serial++
		e.serial = s.ledger.serial
		s.ledger.add(e)
		s.refer(e, 1)
		s.live.Add(int64(e.weight))
		e.queue.mu.Lock()
		e.queue.enter(e, e.page != nil || len(e.queue.backlog) > 0)
		e.queue.unlock()
	}
}
