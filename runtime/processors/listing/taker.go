package listing

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"time"

	"millrace.dev/millrace/runtime/component"
)

// batchBytes ends a Taker's batch early, so that large files move on one by one.
const batchBytes = 64 << 20

// A Taker is a Get processor: it moves the entries of a remote system into the
// flow, oldest first. Its definition must be Serial and have the relationship success.
type Taker[T any] struct {
	Scan Scan[T]
	// Read gives an entry's FlowFile its content and attributes. An error marked
	// by [component.Retry] ends the batch, and any other leaves just this entry
	// for the next scan.
	Read func(context.Context, component.Session, Entry[T], *component.FlowFile) error
	// Remove deletes an entry that is safely stored, unless it has changed. If
	// it is nil, every scan takes the entries again.
	Remove func(context.Context, Entry[T]) error
	// Batch is the most entries to take in one run, and Interval the least time between scans.
	Batch    int
	Interval time.Duration
	Log      *slog.Logger

	scanned time.Time
	pending backlog[T]
	// stuck holds the entries that are in the flow and could not be removed.
	stuck map[mark]Entry[T]
}

// Trigger takes one batch.
func (t *Taker[T]) Trigger(ctx context.Context, s component.Session) error {
	if len(t.pending.entries) == 0 && (t.pending.more || time.Since(t.scanned) >= t.Interval) {
		if err := t.scan(ctx); err != nil {
			return component.Retry(err)
		}
	}
	var taken []Entry[T]
	for size := int64(0); len(t.pending.entries) > 0 && len(taken) < t.Batch && size < batchBytes; t.pending.drop(1) {
		e, f := t.pending.entries[0], component.NewFlowFile()
		err := t.Read(ctx, s, e, f)
		if component.IsRetry(err) {
			if len(taken) > 0 {
				break
			}
			// An entry that always fails must not hold up the rest.
			t.pending.drop(1)
			return err
		}
		if err == nil {
			s.Transfer(f, "success")
			taken, size = append(taken, e), size+e.Size
		} else if !errors.Is(err, fs.ErrNotExist) {
			t.Log.Warn("cannot read a file; leaving it for the next listing", "path", e.Key, "error", err)
		}
	}
	if t.Remove == nil && len(t.pending.entries) > 0 {
		// A run until idle takes the whole listing once, not just its first batch.
		s.WakeAt(time.Now())
	}
	if t.Remove != nil && len(taken) > 0 {
		s.AfterSync(func(ctx context.Context) error { return t.acknowledge(ctx, taken) })
	}
	return nil
}

func (t *Taker[T]) scan(ctx context.Context) error {
	found := backlog[T]{limit: maxBacklog}
	stuck := map[mark]Entry[T]{}
	err := t.Scan(ctx, func(e Entry[T]) {
		if _, taken := t.stuck[e.mark()]; taken {
			stuck[e.mark()] = e
		} else {
			found.add(e)
		}
	})
	if err != nil {
		return err
	}
	for m, e := range stuck {
		if t.Remove(ctx, e) == nil {
			delete(stuck, m)
		}
	}
	found.trim()
	t.pending, t.stuck, t.scanned = found, stuck, time.Now()
	return nil
}

func (t *Taker[T]) acknowledge(ctx context.Context, taken []Entry[T]) (err error) {
	for _, e := range taken {
		// After one failure the rest wait for the next scan, in case the server is down.
		if err == nil {
			if err = t.Remove(ctx, e); errors.Is(err, fs.ErrNotExist) {
				err = nil
			}
		}
		if err != nil {
			t.stuck[e.mark()] = e
		}
	}
	return err
}
