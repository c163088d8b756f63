package store

import (
	"cmp"
	"iter"
	"slices"

	"github.com/google/uuid"
)

// A Depth is what a queue is answerable for, as in [Store.Census].
type Depth struct {
	FlowFiles, Bytes int64
	// Since is the earliest [Entry.Waiting].
	Since int64
}

// Waiting returns when e began to wait for its processor, however often it has come back since.
func (e *Entry) Waiting() int64 { return min(e.Queued, cmp.Or(e.Stuck, Never)) }

// Survey returns the depth of each queue that is not empty, by id. It visits every
// entry in memory, so that commits need keep no count for it.
func (s *Store) Survey() map[string]Depth {
	s.mu.Lock()
	defer s.mu.Unlock()
	depths := map[string]Depth{}
	for e := s.ledger.newest; e != nil; {
		q := e.queue
		d, seen := depths[q.id]
		if !seen {
			d.Since = Never
		}
		for ; e != nil && e.queue == q; e = e.older {
			count, bytes := e.holds()
			d = Depth{d.FlowFiles + count, d.Bytes + bytes, min(d.Since, e.Waiting())}
		}
		depths[q.id] = d
	}
	return depths
}

// Browse yields copies of what the queues held when it began, taken entries
// included, in order of arrival. Their content lasts until the iteration ends.
// An error is a page that cannot be read.
func (s *Store) Browse(queues []*Queue) iter.Seq2[*Entry, error] {
	return func(yield func(*Entry, error) bool) {
		entries := s.pin(queues)
		defer s.unpin(entries)
		slices.SortFunc(entries, byPlace)
		for _, e := range entries {
			run, err := []*Entry{e}, error(nil)
			if e.page != nil {
				run, err = e.queue.read(e)
			}
			if err != nil && !yield(nil, err) {
				return
			}
			for _, e := range run {
				if !yield(e, nil) {
					return
				}
			}
		}
	}
}

func (s *Store) pin(queues []*Queue) (entries []*Entry) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for e := s.ledger.newest; e != nil; e = e.older {
		if slices.Contains(queues, e.queue) {
			pinned := e.InPlace()
			pinned.queue, pinned.page = e.queue, e.page
			s.referToContent(pinned, 1)
			entries = append(entries, pinned)
		}
	}
	return entries
}

func (s *Store) unpin(entries []*Entry) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, e := range entries {
		s.referToContent(e, -1)
	}
	if len(s.pending.garbage) > 0 {
		s.touch()
	}
}

// TakeByID is like Take for one FlowFile, wherever it waits. It returns nil if none does.
func (q *Queue) TakeByID(id uuid.UUID) (*Entry, error) {
	match := func(e *Entry) bool { return e.page == nil && e.ID == id }
	q.mu.Lock()
	defer q.unlock()
	taken := q.delayed.extract(q.ready.extract(nil, onlyOnce(match)), onlyOnce(match))
	if len(taken) > 1 {
		q.delayed.insert(taken[1]) // a replay has repeated the id
	}
	for i := 0; len(taken) == 0 && i < len(q.backlog); i++ {
		if packed := q.backlog[i]; packed.page != nil {
			if entries, err := q.read(packed); err != nil || !slices.ContainsFunc(entries, match) {
				continue // whoever reaches an unreadable page reports it
			}
			entries, err := q.unpack(packed)
			if err != nil {
				return nil, err
			}
			q.backlog = slices.Replace(q.backlog, i, i+1, entries...)
		}
		if e := q.backlog[i]; match(e) {
			taken, q.backlog, q.loose = append(taken, e), slices.Delete(q.backlog, i, i+1), 0
		}
	}
	if len(taken) == 0 {
		return nil, nil
	}
	q.leave(taken[:1])
	return taken[0], nil
}

func onlyOnce(match func(*Entry) bool) func(*Entry) bool {
	done := false
	return func(e *Entry) bool {
		first := !done && match(e)
		done = done || first
		return first
	}
}
