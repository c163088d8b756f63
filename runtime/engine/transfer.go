package engine

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/store"
)

// A batch ends at batchCount FlowFiles, or once it has batchBytes of content.
const batchCount, batchBytes = 1024, 8 << 20

func takeBatch(q *store.Queue, now int64) (entries []*store.Entry, err error) {
	for size := int64(0); size < batchBytes && len(entries) < batchCount && err == nil; {
		n := len(entries)
		if entries, err = q.Take(entries, 1, now); len(entries) == n {
			break
		}
		size += entries[n].Content.Size() + int64(entries[n].Attributes.Size())
	}
	return entries, err
}

// ship sends entries that were taken from a queue. They leave this store only once the
// other worker has them on disk, so a crash in between repeats them.
func (e *Engine) ship(ctx context.Context, worker int, t Transfer, entries []*store.Entry) error {
	faults := make([]uint32, len(entries))
	for i, entry := range entries {
		faults[i] = entry.ReadFaults()
	}
	err := e.Cluster.Send(ctx, worker, t, func(w io.Writer) error { return writeBatch(w, entries) })
	var tx store.Tx
	for i, entry := range entries {
		if err != nil && entry.ReadFaults() != faults[i] {
			// Left taken, it spoils no later batch.
			e.Log.Error("A FlowFile cannot be read, and stays on this worker until it restarts", "uuid", entry.ID, "error", err)
			continue
		}
		if err != nil {
			tx.Return(entry)
		} else {
			tx.Remove(entry)
		}
	}
	return errors.Join(err, e.Store.Commit(&tx))
}

// Receive stores a batch from another worker's [Cluster.Send], all or none, and
// returns nil only once it is on disk.
func (e *Engine) Receive(ctx context.Context, t Transfer, body io.Reader) error {
	e.intake.RLock()
	defer e.intake.RUnlock()
	var c *connection
	if at := slices.IndexFunc(e.connections, func(c *connection) bool { return c.ID == t.Connection }); at >= 0 {
		c = e.connections[at]
	}
	switch {
	case !e.isAdmitted() || e.scheduling.Err() != nil || e.draining.Load() && !t.Draining:
		return ErrLeaving
	case c == nil && !t.HandOff:
		return ErrNoConnection
	case e.Store.Full() || !t.HandOff && c.exceeds(c.queue.Len(), c.queue.Bytes()):
		// Outboxes do not count, or two full workers would wait for each other.
		return component.ErrBackPressure
	}

	r := batchReader{Reader: bufio.NewReaderSize(body, 64<<10), store: e.Store}
	defer r.release()
	var tx store.Tx
	queue, now := e.Store.Queue(t.Connection), time.Now().UnixMilli()
	for n := r.number(batchCount); n > 0 && r.err == nil; n-- {
		entry := &store.Entry{FlowFile: r.flowFile(), Queued: now}
		if t.HandOff && c != nil {
			queue = c.destination(&entry.FlowFile)
		}
		tx.Add(queue, entry)
	}
	if errors.Is(r.err, store.ErrFull) {
		return component.ErrBackPressure
	} else if r.err != nil {
		return fmt.Errorf("read a batch of FlowFiles: %w", r.err)
	}
	if err := e.Store.Commit(&tx); err != nil {
		return err
	}
	if c != nil {
		c.arrived()
	}
	return e.Store.Sync(ctx)
}

// writeBatch writes a count, then each FlowFile: its id, its two times, its
// counted attributes and its content. Numbers are varints, and text follows its length.
func writeBatch(to io.Writer, entries []*store.Entry) error {
	w := bufio.NewWriterSize(to, 64<<10) // it keeps its first error for Flush
	number := func(n int64) { _, _ = w.Write(binary.AppendUvarint(w.AvailableBuffer(), uint64(n))) }
	number(int64(len(entries)))
	var texts []string
	for _, e := range entries {
		_, _ = w.Write(e.ID[:])
		number(e.Created)
		number(e.LineageStart)
		texts = texts[:0]
		for key, value := range e.Attributes.All() {
			texts = append(texts, key, value)
		}
		number(int64(len(texts) / 2))
		for _, text := range texts {
			number(int64(len(text)))
			_, _ = w.WriteString(text)
		}
		number(e.Content.Size())
		if _, err := e.Content.WriteTo(w); err != nil {
			return err
		}
	}
	return w.Flush()
}

// A batchReader reverses writeBatch. Its first error is final.
type batchReader struct {
	*bufio.Reader
	store   *store.Store
	writers []*store.Writer
	err     error
}

func (r *batchReader) number(limit uint64) int64 {
	var n uint64
	if r.err == nil {
		if n, r.err = binary.ReadUvarint(r); n > limit {
			r.err = fmt.Errorf("the number %d is out of range", n)
		}
	}
	if r.err != nil {
		return 0
	}
	return int64(n)
}

// copyTo streams, so a length alone takes no memory.
func (r *batchReader) copyTo(w io.Writer) {
	for n := r.number(store.Never); n > 0 && r.err == nil; {
		var chunk []byte
		if chunk, r.err = r.Peek(int(min(n, int64(r.Size())))); r.err == nil {
			_, r.err = w.Write(chunk)
			_, _ = r.Discard(len(chunk)) // it is buffered
			n -= int64(len(chunk))
		}
	}
}

func (r *batchReader) text() string {
	var text strings.Builder
	r.copyTo(&text)
	return text.String()
}

func (r *batchReader) flowFile() (f component.FlowFile) {
	_, r.err = io.ReadFull(r, f.ID[:])
	f.Created, f.LineageStart = r.number(store.Never), r.number(store.Never)
	for n := r.number(store.Never); n > 0 && r.err == nil; n-- {
		f.Set(r.text(), r.text())
	}
	w := r.store.NewWriter(true)
	r.writers = append(r.writers, w)
	if r.copyTo(w); r.err == nil {
		f.Content, r.err = w.Finish()
	}
	return f
}

func (r *batchReader) release() {
	for _, w := range r.writers {
		w.Release()
	}
}
