package engine

import (
	"archive/tar"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"time"

	"github.com/google/uuid"

	"millrace.dev/millrace/runtime/admin"
	"millrace.dev/millrace/runtime/provenance"
	"millrace.dev/millrace/runtime/store"
)

// queuesOf returns a connection's queue and outboxes, even if the flow no longer has it.
func (e inspector) queuesOf(connection string) ([]*store.Queue, error) {
	queues := slices.DeleteFunc(e.Store.Queues(), func(q *store.Queue) bool { return connectionOf(q.ID()) != connection })
	if len(queues) == 0 {
		return nil, fmt.Errorf("connection %q: %w", connection, admin.ErrNotFound)
	}
	return queues, nil
}

func (e inspector) browse(ctx context.Context, s admin.Selection) iter.Seq2[*store.Entry, error] {
	return func(yield func(*store.Entry, error) bool) {
		queues, err := e.queuesOf(s.Connection)
		if err != nil {
			yield(nil, err)
			return
		}
		for entry, err := range e.Store.Browse(queues) {
			if err = cmp.Or(err, ctx.Err()); err != nil || entry.ID == s.ID {
				yield(entry, err)
				return
			}
			if s.ID == uuid.Nil && !yield(entry, nil) {
				return
			}
		}
	}
}

func (e inspector) describe(entry *store.Entry) admin.FlowFile {
	f := admin.FlowFile{
		ID: entry.ID, Size: entry.Content.Size(), Attributes: e.hideAll(entry.Attributes.All()), Attempts: int(entry.Attempts),
		Queued: time.UnixMilli(entry.Waiting()), Created: time.UnixMilli(entry.Created),
	}
	if due := time.UnixMilli(entry.Due); due.After(time.Now()) {
		f.PenalizedUntil = due
	}
	return f
}

func (e inspector) Queue(ctx context.Context, s admin.Selection) (files []admin.FlowFile, err error) {
	for entry, err := range e.browse(ctx, s) {
		if err != nil {
			return nil, err
		}
		if files = append(files, e.describe(entry)); len(files) == s.Limit || len(files) == admin.MaxListed {
			break
		}
	}
	return files, nil
}

func (e inspector) Content(ctx context.Context, s admin.Selection) (io.ReadCloser, error) {
	next, stop := iter.Pull2(e.browse(ctx, s))
	entry, err, found := next()
	if !found {
		err = fmt.Errorf("no such FlowFile is in the queue: %w", admin.ErrNotFound)
	}
	if err != nil {
		stop()
		return nil, err
	}
	return stream(func(w io.Writer) error {
		defer stop()
		return e.copyMasked(w, entry.Content.Reader())
	}), nil
}

// stream returns what write writes, and then its error.
func stream(write func(io.Writer) error) io.ReadCloser {
	r, w := io.Pipe()
	go func() { w.CloseWithError(write(w)) }()
	return r
}

func (e inspector) Export(ctx context.Context, s admin.Selection) (io.ReadCloser, error) {
	if _, err := e.queuesOf(s.Connection); err != nil {
		return nil, err
	}
	return stream(func(w io.Writer) error {
		archive := tar.NewWriter(w)
		for entry, err := range e.browse(ctx, s) {
			if err == nil {
				err = e.archive(archive, entry)
			}
			if err != nil {
				return err
			}
		}
		return archive.Close()
	}), nil
}

func (e inspector) archive(w *tar.Writer, entry *store.Entry) error {
	f := e.describe(entry)
	description, err := json.MarshalIndent(f, "", "  ")
	if err != nil {
		return err
	}
	header := tar.Header{Name: f.ID.String() + ".json", Size: int64(len(description)), Mode: 0o600, ModTime: f.Created}
	if err := w.WriteHeader(&header); err != nil {
		return err
	}
	if _, err := w.Write(description); err != nil {
		return err
	}
	header.Name, header.Size = f.ID.String(), f.Size
	if err := w.WriteHeader(&header); err != nil {
		return err
	}
	_, err = entry.Content.WriteTo(w)
	return err
}

// edit applies change to each queue of a selection, and then wakes both its ends.
func (e inspector) edit(ctx context.Context, s admin.Selection, change func(*store.Queue) (int, error)) (total int64, err error) {
	queues, err := e.queuesOf(s.Connection)
	for _, q := range queues {
		n, failed := change(q)
		total, err = total+int64(n), errors.Join(err, failed)
	}
	for _, c := range e.connections {
		if c.ID == s.Connection {
			c.to.restUntil.Store(0)
			c.arrived()
			c.drained()
		}
	}
	return total, cmp.Or(err, e.Store.Sync(ctx))
}

func (e inspector) Retry(ctx context.Context, s admin.Selection) (int64, error) {
	now := time.Now().UnixMilli()
	return e.edit(ctx, s, func(q *store.Queue) (int, error) {
		return e.pardon(q, func(entry *store.Entry) bool { return entry.Due > now && (s.ID == uuid.Nil || s.ID == entry.ID) })
	})
}

// pardon ends the penalties of the entries that match, and returns their number.
func (e *Engine) pardon(q *store.Queue, match func(*store.Entry) bool) (int, error) {
	entries, err := q.TakeIf(match)
	var tx store.Tx
	for _, entry := range entries {
		again := entry.InPlace()
		again.Due = 0
		tx.Remove(entry)
		tx.Add(q, again)
	}
	return len(entries), errors.Join(err, e.Store.Commit(&tx))
}

func (e inspector) Purge(ctx context.Context, s admin.Selection) (int64, error) {
	now := time.Now().UnixMilli()
	n, err := e.edit(ctx, s, func(q *store.Queue) (int, error) {
		if s.ID == uuid.Nil {
			return e.purgeBefore(q, now)
		}
		entry, err := q.TakeByID(s.ID)
		if entry == nil {
			return 0, err
		}
		return 1, e.discard(s.Connection, provenance.Purge, []*store.Entry{entry})
	})
	if n > 0 {
		e.Log.Warn("FlowFiles were purged by request", "connection", e.nameOf(s.Connection), "flowFiles", n)
	}
	return n, err
}

// purgeBefore spares what arrives meanwhile, such as all that back pressure was holding upstream.
func (e inspector) purgeBefore(q *store.Queue, now int64) (n int, err error) {
	for {
		entries, err := q.TakeIf(func(entry *store.Entry) bool { return entry.Waiting() <= now })
		n += len(entries)
		if err = errors.Join(err, e.discard(connectionOf(q.ID()), provenance.Purge, entries)); err != nil || len(entries) == 0 {
			return n, err
		}
	}
}
