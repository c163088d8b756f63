package store

import "slices"

// A line is a sorted run of entries in memory. Most arrive in order, so a slice
// beats a heap; paging keeps it short enough for the rest to be inserted.
type line struct {
	entries []*Entry
	// room is the array that entries began in, of which popping leaves the front unused.
	room    []*Entry
	compare func(a, b *Entry) int
	weight  int64
}

func (l *line) insert(e *Entry) {
	l.weight += int64(e.weight)
	if len(l.entries) == cap(l.entries) {
		l.makeRoom()
	}
	if n := len(l.entries); n == 0 || l.compare(l.entries[n-1], e) <= 0 {
		l.entries = append(l.entries, e)
		return
	}
	i, _ := slices.BinarySearchFunc(l.entries, e, l.compare)
	l.entries = slices.Insert(l.entries, i, e)
}

func (l *line) makeRoom() {
	if n := len(l.entries); 2*n >= len(l.room) {
		l.room = make([]*Entry, 2*n+1)
	}
	n := copy(l.room, l.entries)
	clear(l.room[n:])
	l.entries = l.room[:n]
}

// insertAll is for entries that belong near the front, where each insert would move all the rest.
func (l *line) insertAll(entries []*Entry) {
	for _, e := range entries {
		l.weight += int64(e.weight)
	}
	among, _ := slices.BinarySearchFunc(l.entries, slices.MaxFunc(entries, l.compare), l.compare)
	l.entries = slices.Insert(l.entries, 0, entries...)
	slices.SortFunc(l.entries[:len(entries)+among], l.compare)
}

// first returns nil if l is empty.
func (l *line) first() *Entry {
	if len(l.entries) == 0 {
		return nil
	}
	return l.entries[0]
}

func (l *line) pop() *Entry {
	e := l.entries[0]
	l.entries[0], l.entries = nil, l.entries[1:]
	l.weight -= int64(e.weight)
	return e
}

// extract moves the entries that match to the end of taken.
func (l *line) extract(taken []*Entry, match func(*Entry) bool) []*Entry {
	l.entries = slices.DeleteFunc(l.entries, func(e *Entry) bool {
		if !match(e) {
			return false
		}
		taken, l.weight = append(taken, e), l.weight-int64(e.weight)
		return true
	})
	return taken
}
