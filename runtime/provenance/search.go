package provenance

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"millrace.dev/millrace/runtime/component"
)

// MaxParents is how many of a join's parents an event lists, besides those that were searched for.
const MaxParents = 100

// Search returns the newest events that match, newest first.
//
// Most events hold only changes, so it reads the log twice: to choose the events,
// and then to add up the attributes of their FlowFiles alone.
func (l *Log) Search(ctx context.Context, q Query) ([]Event, error) {
	v, err := l.view()
	defer v.close()
	if err != nil {
		return nil, err
	}
	if oldest := time.Now().Add(-l.MaxAge); q.Since.Before(oldest) {
		q.Since = oldest
	}
	f, err := newFilter(q)
	if err != nil {
		return nil, err
	}
	var hits []hit
	most := q.Most()
	err = v.scan(ctx, f.clues(), func(c *cursor, place int64) {
		if !f.matches(c) {
			return
		}
		if hits = append(hits, hit{place, c.tag}); len(hits) == 2*most {
			hits = append(hits[:0], hits[most:]...)
		}
	})
	if err != nil || len(hits) == 0 {
		return nil, err
	}
	return v.describe(ctx, hits[max(len(hits)-most, 0):], f)
}

type hit struct {
	place int64
	tag   tag
}

// A view is the log at one moment. Its files stay readable though they are trimmed.
type view struct {
	files []*os.File
	parts []*io.SectionReader
}

func (l *Log) view() (v view, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.flush()
	for _, s := range l.segments {
		file, err := os.Open(l.path(s))
		if errors.Is(err, os.ErrNotExist) {
			continue
		} else if err != nil {
			return v, err
		}
		v.files, v.parts = append(v.files, file), append(v.parts, io.NewSectionReader(file, 0, s.size))
	}
	return v, nil
}

func (v view) close() {
	for _, file := range v.files {
		_ = file.Close() // it was only read
	}
}

// maxClues is as many searches for an id as take less time than decoding.
const maxClues = 16

// scan visits events, oldest first, with their place in the view. Given clues, it
// may pass over a record that holds none of those tags. A segment ends where it is damaged.
func (v view) scan(ctx context.Context, clues []tag, visit func(c *cursor, place int64)) error {
	var c cursor
	var place int64
	var record []byte
	r, header := bufio.NewReaderSize(nil, bufferSize), make([]byte, recordHeader)
	holds := func(t tag) bool { return bytes.Contains(record, t[:]) }
	for _, part := range v.parts {
		r.Reset(io.NewSectionReader(part, 0, part.Size()))
		for ctx.Err() == nil {
			_, err := io.ReadFull(r, header)
			size := int64(binary.LittleEndian.Uint32(header))
			if err == nil && size <= part.Size() {
				record = slices.Grow(record[:0], int(size))[:size]
				_, err = io.ReadFull(r, record)
			}
			if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
				return err
			}
			if err != nil || size == 0 || size > part.Size() || checksum(record) != binary.LittleEndian.Uint32(header[4:]) {
				break
			}
			if len(clues) == 0 || len(clues) > maxClues || slices.ContainsFunc(clues, holds) {
				for c.open(record); c.next(); {
					visit(&c, place+int64(c.at))
				}
			}
			place += size
		}
	}
	return ctx.Err()
}

// describe returns the events of hits, which are in order, newest first.
func (v view) describe(ctx context.Context, hits []hit, f *filter) (events []Event, err error) {
	type history struct {
		attributes map[string]string
		whole      bool
		id         uuid.UUID
	}
	histories := map[tag]*history{}
	for _, h := range hits {
		histories[h.tag] = &history{id: f.ids[h.tag], attributes: map[string]string{}}
	}
	err = v.scan(ctx, slices.Collect(maps.Keys(histories)), func(c *cursor, place int64) {
		h := histories[c.tag]
		if h == nil || len(hits) == 0 {
			return
		}
		before := h.attributes
		if c.flags&hasBase != 0 {
			before, h.attributes, h.whole = collect(c.base), collect(c.base.Patch(c.undo, c.changes)), true
			h.id = c.id
		} else {
			h.attributes = patched(before, c.changes)
		}
		if hits[0].place != place {
			return
		}
		// With the events before it gone, one that holds only a tag cannot say whose it is.
		if hits = hits[1:]; h.id != uuid.Nil {
			e := c.event(f.parents)
			e.ID, e.Sequence, e.Attributes, e.Incomplete = h.id, place, h.attributes, !h.whole
			if e.Kind != Create && e.Kind != Join {
				e.Changes = compare(before, h.attributes)
			}
			events = append(events, e)
		}
	})
	slices.Reverse(events)
	return events, err
}

// Text that outlives a scan is cloned, or each piece would keep its whole record in memory.
func (c *cursor) event(wanted map[uuid.UUID]bool) Event {
	e := Event{
		Time: time.UnixMilli(c.time), Kind: c.kind(), Size: c.size,
		Component: strings.Clone(c.component), Name: strings.Clone(c.name), Relationship: strings.Clone(c.relationship),
		Ended: c.flags&ended != 0, ContentChanged: c.flags&contentChanged != 0,
	}
	if c.hasParents() {
		for i, parent := range c.parents {
			if i < MaxParents || wanted[parent] {
				e.Parents = append(e.Parents, parent)
			}
		}
		e.MoreParents = len(c.parents) - len(e.Parents)
	}
	return e
}

func collect(attributes component.Attributes) map[string]string {
	all := map[string]string{}
	for key, value := range attributes.All() {
		all[strings.Clone(key)] = strings.Clone(value)
	}
	return all
}

func patched(before map[string]string, changes []component.Change) map[string]string {
	after := maps.Clone(before)
	for _, c := range changes {
		if after[strings.Clone(c.Key)] = strings.Clone(c.Value); c.Removed {
			delete(after, c.Key)
		}
	}
	return after
}

func compare(before, after map[string]string) (changes []Change) {
	for key, value := range after {
		if old, had := before[key]; !had {
			changes = append(changes, Change{Key: key, After: &value})
		} else if old != value {
			changes = append(changes, Change{Key: key, Before: &old, After: &value})
		}
	}
	for key, old := range before {
		if _, has := after[key]; !has {
			changes = append(changes, Change{Key: key, Before: &old})
		}
	}
	slices.SortFunc(changes, func(a, b Change) int { return strings.Compare(a.Key, b.Key) })
	return changes
}
