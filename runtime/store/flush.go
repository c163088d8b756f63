package store

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"millrace.dev/millrace/runtime/component"
)

// flushDelay is how long a commit may wait for the disk when nobody waits for
// it. It bounds the work that a crash repeats.
const flushDelay = 200 * time.Millisecond

// A flush is the net effect of a run of commits, on its way to the journal.
type flush struct {
	needed  bool
	added   []*Entry
	removed []uint64
	state   map[[2]string]StateChange
	// garbage may be deleted once the flush is on disk.
	garbage []*blob
	// live is the weight of the ledger as the flush records it.
	live int64

	done chan struct{}
	err  error
}

func newFlush() *flush {
	return &flush{state: map[[2]string]StateChange{}, done: make(chan struct{})}
}

// Sync returns once every commit so far is on disk. Concurrent calls share one write.
func (s *Store) Sync(ctx context.Context) error {
	s.mu.Lock()
	f, err := s.flushing, s.err
	if s.pending.needed {
		f = s.pending
		signal(s.urgent)
	}
	s.mu.Unlock()
	if f == nil || err != nil {
		return err
	}
	select {
	case <-f.done:
		return f.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s *Store) keepFlushing() {
	var err error
	for err == nil {
		select {
		case <-s.changed:
			select {
			case <-time.After(flushDelay):
			case <-s.urgent:
			case <-s.closing:
			}
			if err = s.flush(s.journal.outgrown(s.limits.journal)); err == nil && s.journalCrowds() {
				err = s.flush(true)
			}
		case <-s.closing:
			err = s.flushLast()
		}
	}
	s.mu.Lock()
	s.err, s.pending.err = err, err
	close(s.pending.done)
	s.mu.Unlock()
	close(s.done)
}

// flushLast ends the journal with an empty record. A record with another after
// it cannot be a torn write, so any damage to the data is then seen for what it is.
func (s *Store) flushLast() error {
	if err := s.flush(false); err != nil {
		return err
	}
	if err := s.journal.append(newFlush()); err != nil {
		return fmt.Errorf("close the journal: %w", err)
	}
	return ErrClosed
}

// flush writes what is pending: as a record, or as the checkpoint of a new journal.
func (s *Store) flush(checkpoint bool) error {
	f := s.beginFlush(checkpoint)
	if err := s.write(f, checkpoint); err != nil {
		f.err = fmt.Errorf("write to the data directory: %w; nothing unsynced was acknowledged, and a restart recovers the rest", err)
	}
	s.space.outdate()
	s.written.Store(f.live)
	close(f.done)
	if f.err == nil {
		for _, b := range f.garbage {
			s.delete(b.name())
		}
	}
	f.added, f.garbage = nil, nil
	return f.err
}

func (s *Store) beginFlush(checkpoint bool) *flush {
	s.mu.Lock()
	defer s.mu.Unlock()
	f := s.pending
	s.pending, s.flushing, f.live = newFlush(), f, s.live.Load()
	select {
	case <-s.urgent: // it was for this flush
	default:
	}
	if checkpoint {
		s.journaled, f.removed = 0, nil
		for owner, state := range s.state {
			for key, value := range state {
				f.state[[2]string{owner, key}] = StateChange{owner, component.Change{Key: key, Value: value}}
			}
		}
	}
	f.added, s.journaled = s.ledger.since(s.journaled), s.ledger.serial
	return f
}

func (s *Store) write(f *flush, checkpoint bool) error {
	slices.Reverse(f.added)
	if err := s.syncBlobs(f.added); err != nil {
		return err
	}
	if checkpoint {
		return s.checkpoint(f)
	}
	if len(f.added)+len(f.removed)+len(f.state) == 0 {
		return nil
	}
	return s.journal.append(f)
}

// syncBlobs makes the blobs that entries name last, before any record does.
func (s *Store) syncBlobs(entries []*Entry) error {
	unsynced := map[*blob]bool{}
	need := func(b *blob) {
		if b != nil && !b.synced {
			b.synced, unsynced[b] = true, true
		}
	}
	for _, e := range entries {
		need(blobOf(e.Content))
		if e.page != nil {
			for _, b := range e.page.blobs {
				need(b)
			}
		}
	}
	if len(unsynced) == 0 {
		return nil
	}
	var group errgroup.Group
	group.SetLimit(16)
	group.Go(s.fs.Sync)
	for b := range maps.Keys(unsynced) {
		group.Go(b.sync)
	}
	return group.Wait()
}

// delete removes a file that nothing needs. If it cannot, the next Open does.
func (s *Store) delete(name string) {
	if err := s.fs.Remove(name); err != nil {
		s.log.Warn("Could not delete an unused file", "error", err)
	}
}
