package store

import (
	"cmp"
	"math"
	"slices"
	"sync"
	"sync/atomic"
)

// Never is the due time of a queue with nothing to give.
const Never = math.MaxInt64

// maxTake is the weight beyond which one Take reads no more of a backlog.
const maxTake = 32 << 20

// A Queue holds a connection's FlowFiles. Its front is in memory, in priority
// order. Behind that, a deep queue has a backlog in order of arrival, most of
// it in pages on disk. It is safe for concurrent use.
type Queue struct {
	store        *Store
	id           string
	count, bytes atomic.Int64
	// unsettled also counts the taken FlowFiles. It is guarded by the store's lock.
	unsettled int64

	// mu is taken before the store's lock, never after.
	mu sync.Mutex
	// delayed holds the penalized entries that have reached the head of ready.
	ready, delayed line
	backlog        []*Entry
	// loose is the weight of the entries behind the last page.
	loose int64
	// entered is what count and bytes have yet to include.
	entered struct{ count, bytes int64 }
	// counted is what the store's weight includes for this queue.
	counted int64
}

func newQueue(s *Store, id string) *Queue {
	return &Queue{
		store: s, id: id,
		ready:   line{compare: byPlace},
		delayed: line{compare: func(a, b *Entry) int { return cmp.Compare(a.Due, b.Due) }},
	}
}

func byPlace(a, b *Entry) int { return cmp.Compare(a.place, b.place) }

// ID returns the name that the queue is stored under.
func (q *Queue) ID() string { return q.id }

// Len returns the number of FlowFiles waiting. Taken ones do not count.
func (q *Queue) Len() int64 { return q.count.Load() }

// Bytes returns the size of their content.
func (q *Queue) Bytes() int64 { return q.bytes.Load() }

// Prioritize orders the front of the queue by compare, then by arrival.
func (q *Queue) Prioritize(compare func(a, b *Entry) int) {
	q.mu.Lock()
	defer q.unlock()
	q.ready.compare = func(a, b *Entry) int { return cmp.Or(compare(a, b), byPlace(a, b)) }
	slices.SortFunc(q.ready.entries, q.ready.compare)
}

// Take appends up to limit entries that are due at now to taken, and fewer if they
// are heavy. Each stays in the store until a commit removes it. An error is a page
// that cannot be read.
func (q *Queue) Take(taken []*Entry, limit int, now int64) ([]*Entry, error) {
	q.mu.Lock()
	defer q.unlock()
	for e := q.delayed.first(); e != nil && e.Due <= now; e = q.delayed.first() {
		q.ready.insert(q.delayed.pop())
	}
	start, weight, err := len(taken), int64(0), error(nil)
	for len(taken)-start < limit && err == nil {
		if e := q.ready.first(); e != nil && e.Due > now {
			q.delayed.insert(q.ready.pop())
		} else if e != nil {
			taken, weight = append(taken, q.ready.pop()), weight+int64(e.weight)
		} else if weight < maxTake && q.canAdvance() {
			err = q.advance()
		} else {
			break
		}
	}
	q.leave(taken[start:])
	return taken, err
}

// TakeIf is like Take for every entry at the front that matches, due or not.
func (q *Queue) TakeIf(match func(*Entry) bool) (taken []*Entry, err error) {
	q.mu.Lock()
	defer q.unlock()
	if q.ready.first() == nil && q.canAdvance() {
		err = q.advance()
	}
	taken = q.delayed.extract(q.ready.extract(nil, match), match)
	q.leave(taken)
	return taken, err
}

// Due returns the earliest time at which Take may give something, or [Never].
func (q *Queue) Due() int64 {
	q.mu.Lock()
	defer q.unlock()
	if q.ready.first() != nil || q.canAdvance() {
		return 0
	}
	if e := q.delayed.first(); e != nil {
		return e.Due
	}
	return Never
}

// Any reports whether an entry at the front matches, or the backlog could yet
// bring one.
func (q *Queue) Any(match func(*Entry) bool) bool {
	q.mu.Lock()
	defer q.unlock()
	return q.canAdvance() && slices.ContainsFunc(q.backlog, func(e *Entry) bool { return e.page == nil || !e.page.unreadable }) ||
		slices.ContainsFunc(q.ready.entries, match) || slices.ContainsFunc(q.delayed.entries, match)
}

// push adds committed entries. Those placed before first have been here before.
func (q *Queue) push(entries []*Entry, first uint64) {
	q.mu.Lock()
	defer q.unlock()
	limits := &q.store.limits
	limit := limits.queue
	if q.store.weight.Load() > limits.store {
		limit = limits.page
	}
	for _, e := range entries {
		if e.taken {
			continue
		}
		q.enter(e, e.place >= first && (len(q.backlog) > 0 || q.ready.weight+q.delayed.weight >= limit))
		if q.loose >= limits.page {
			q.spill()
		}
	}
}

// putBack undoes the taking of entries.
func (q *Queue) putBack(entries []*Entry) {
	q.mu.Lock()
	defer q.unlock()
	for _, e := range entries {
		q.bytes.Add(e.Content.Size())
	}
	q.count.Add(int64(len(entries)))
	q.ready.insertAll(entries)
}

func (q *Queue) enter(e *Entry, behind bool) {
	count, bytes := e.holds()
	q.entered.count += count
	q.entered.bytes += bytes
	switch {
	case e.page != nil:
		q.backlog, q.loose = append(q.backlog, e), 0
	case behind:
		q.backlog, q.loose = append(q.backlog, e), q.loose+int64(e.weight)
	default:
		q.ready.insert(e)
	}
}

func (q *Queue) leave(entries []*Entry) {
	var bytes int64
	for _, e := range entries {
		bytes += e.Content.Size()
	}
	q.count.Add(-int64(len(entries)))
	q.bytes.Add(-bytes)
}

// canAdvance reports whether there is a backlog, and room for some of it.
func (q *Queue) canAdvance() bool {
	return len(q.backlog) > 0 && q.delayed.weight < q.store.limits.queue
}

// unlock also brings the counts and the store's weight up to date.
func (q *Queue) unlock() {
	if q.entered.count > 0 {
		q.count.Add(q.entered.count)
		q.bytes.Add(q.entered.bytes)
		q.entered.count, q.entered.bytes = 0, 0
	}
	if weight := q.ready.weight + q.delayed.weight + q.loose; weight != q.counted {
		q.store.weight.Add(weight - q.counted)
		q.counted = weight
	}
	q.mu.Unlock()
}
