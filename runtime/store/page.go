package store

import (
	"fmt"
	"slices"

	"millrace.dev/millrace/runtime/component"
)

// A page describes a run of a queue's entries that has been packed into content.
// It takes small content with it, so it holds on to no blob for the sake of a
// few bytes. The methods in this file run under the queue's lock.
type page struct {
	count, bytes int64
	// blobs are those of the entries with large content.
	blobs []*blob
	// unreadable is set once reading it has failed.
	unreadable bool
}

// spill packs the entries behind the last page into a new one. If the disk will
// not take it they stay in memory, where back pressure bounds them.
func (q *Queue) spill() {
	start := len(q.backlog)
	for start > 0 && q.backlog[start-1].page == nil && q.loose > 0 {
		start--
		q.loose -= int64(q.backlog[start].weight)
	}
	entries := q.backlog[start:]
	q.loose = 0
	packed, data := pack(entries)
	w := q.store.NewWriter(false)
	defer w.Release()
	w.createBlob() // however small, a page must leave memory
	_, _ = w.Write(data)
	content, err := w.Finish()
	if err == nil {
		packed.Content = content
		tx := Tx{removed: entries}
		tx.Add(q, packed)
		_, err = q.store.record(&tx)
	}
	if err == nil {
		q.backlog = slices.Replace(q.backlog, start, len(q.backlog), packed)
	}
}

func pack(entries []*Entry) (*Entry, []byte) {
	p := &page{count: int64(len(entries))}
	var e encoder
	for _, entry := range entries {
		p.bytes += entry.Content.Size()
		if b := blobOf(entry.Content); b != nil {
			if small, ok := inlined(entry); ok {
				entry = small
			} else if !slices.Contains(p.blobs, b) {
				p.blobs = append(p.blobs, b)
			}
		}
		e.add(entry)
	}
	return &Entry{page: p, place: entries[0].place, Queued: entries[0].Queued}, e.buffer
}

// inlined returns e with its content in memory, if that is small and readable.
func inlined(e *Entry) (*Entry, bool) {
	if e.Content.Size() > InlineLimit {
		return nil, false
	}
	data, err := e.Content.Bytes()
	small := e.InPlace()
	small.queue, small.Content = e.queue, component.ContentOf(data)
	return small, err == nil
}

// advance brings a page's worth of the backlog to the front. A page that cannot
// be read goes to the back, so that it holds nothing else up.
func (q *Queue) advance() error {
	var entries []*Entry
	var err error
	n := 1
	if first := q.backlog[0]; first.page != nil {
		if entries, err = q.unpack(first); err != nil {
			q.backlog, q.loose, first.page.unreadable = append(q.backlog, first), 0, true
			err = fmt.Errorf("%d queued FlowFiles cannot be read, and are kept: %w", first.page.count, err)
		}
	} else {
		for weight := int64(first.weight); n < len(q.backlog) && q.backlog[n].page == nil && weight < q.store.limits.page; n++ {
			weight += int64(q.backlog[n].weight)
		}
		if entries = q.backlog[:n]; n == len(q.backlog) {
			q.loose = 0
		}
	}
	for _, e := range entries {
		q.ready.insert(e)
	}
	clear(q.backlog[:n])
	q.backlog = q.backlog[n:]
	return err
}

// read decodes a page, and needs no lock.
func (q *Queue) read(packed *Entry) (entries []*Entry, err error) {
	data, err := packed.Content.Bytes()
	if err != nil {
		return nil, err
	}
	d := decoder{queue: func(string) *Queue { return q }, blob: q.store.storedBlob, add: func(e *Entry) { entries = append(entries, e) }}
	if err := d.run(data); err != nil {
		return nil, err
	}
	return entries, nil
}

func (q *Queue) unpack(packed *Entry) ([]*Entry, error) {
	entries, err := q.read(packed)
	if err != nil {
		return nil, err
	}
	tx := Tx{removed: []*Entry{packed}}
	for _, e := range entries {
		tx.Add(q, e)
	}
	if _, err := q.store.record(&tx); err != nil {
		return nil, err
	}
	return tx.added, nil
}
