package listing

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"time"
)

// An Entry is one file or object.
type Entry[T any] struct {
	// Key is its path within the source.
	Key      string
	Modified time.Time
	Size     int64
	// Version tells apart contents with the same time and size, where a source can.
	Version string
	// Details is whatever else the source needs to describe it.
	Details T
}

// A Scan visits every wanted entry, in any order. If it cannot see them all, it
// fails: what it leaves out counts as deleted.
type Scan[T any] func(ctx context.Context, visit func(Entry[T])) error

// A mark identifies one version of an entry, and orders entries by age.
type mark struct {
	modified int64
	id       uint64
}

func (e Entry[T]) mark() mark {
	modified := e.Modified.UnixMilli()
	data := binary.BigEndian.AppendUint64(make([]byte, 0, 256), uint64(e.Modified.UnixNano()))
	data = binary.BigEndian.AppendUint64(data, uint64(e.Size))
	sum := sha256.Sum256(append(append(append(data, e.Key...), 0), e.Version...))
	return mark{modified, binary.BigEndian.Uint64(sum[:])}
}

func (m mark) compare(other mark) int {
	return cmp.Or(cmp.Compare(m.modified, other.modified), cmp.Compare(m.id, other.id))
}

// A backlog keeps the oldest entries of any number, in bounded memory.
type backlog[T any] struct {
	limit   int
	entries []Entry[T]
	// more reports that some were left out.
	more bool
}

func oldestFirst[T any](a, b Entry[T]) int {
	if order := a.Modified.Compare(b.Modified); order != 0 {
		return order
	}
	return cmp.Compare(a.Key, b.Key)
}

func (b *backlog[T]) add(e Entry[T]) {
	if b.entries = append(b.entries, e); len(b.entries) > b.limit+b.limit/2 {
		b.trim()
	}
}

// trim puts the entries in order, and drops those beyond the limit.
func (b *backlog[T]) trim() {
	slices.SortFunc(b.entries, oldestFirst)
	if len(b.entries) > b.limit {
		b.entries, b.more = b.entries[:b.limit], true
	}
}

// drop removes the first n entries.
func (b *backlog[T]) drop(n int) {
	if b.entries = b.entries[n:]; len(b.entries) == 0 {
		b.entries = nil
	}
}
