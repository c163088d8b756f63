package store

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"millrace.dev/millrace/runtime/component"
)

const (
	// flushDelay is how long a commit may wait for the disk when nobody waits for
	// it. It bounds the work that a crash repeats.
	flushDelay = 200 * time.Millisecond
	// lightWork is the most work in progress, in bytes, that is written along with intake.
	lightWork = 64 << 10
)

// A flush is a run of commits on its way to the journal. A whole one records the net
// effect of them all. Any other records only the intake, and hands the rest to the next.
type flush struct {
	changes
	// intake lists the entries that were committed as such, whether live or not.
	intake []*Entry
	// wanted is set if a [Store.Sync] waits for it, which makes it whole, and
	// makes it follow the deletions under way.
	whole, wanted bool
	// waiters counts the calls that wait for it, and expected those that it hopes for.
	waiters, expected int
	// resumed waits for those calls to return.
	resumed sync.WaitGroup

	added []*Entry
	// live is the weight of the ledger when the flush began.
	live int64

	done chan struct{}
	err  error
}

// changes are those since the last whole flush, but for the entries added, which the ledger has.
type changes struct {
	needed  bool
	removed []uint64
	state   map[[2]string]StateChange
	// garbage may be deleted once the changes are on disk.
	garbage []*blob
	// work is the bulk of the live entries that are neither intake nor written.
	work int64
}

func newFlush() *flush {
	return &flush{changes: changes{state: map[[2]string]StateChange{}}, done: make(chan struct{})}
}

// Sync returns once every commit so far is on disk. Concurrent calls share one write.
func (s *Store) Sync(ctx context.Context) error { return s.await(ctx, true) }

// SyncIntake returns once every commit so far that was marked by [Tx.Intake] is on
// disk. It does not wait for what the flow has made of them, which may be much more.
func (s *Store) SyncIntake(ctx context.Context) error { return s.await(ctx, false) }

func (s *Store) await(ctx context.Context, whole bool) error {
	s.mu.Lock()
	f, err := s.flushing, s.err
	if next := s.pending; next.wanted || len(next.intake) > 0 || whole && next.needed {
		f, next.wanted = next, next.wanted || whole
		next.waiters++
		next.resumed.Add(1)
		defer next.resumed.Done()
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
	// due is set while there are changes that no flush has had.
	var due <-chan time.Time
	var pace pace
	for err == nil {
		whole := false
		select {
		case <-s.changed:
			if due == nil {
				due = time.After(flushDelay)
			}
			continue
		case <-s.closing:
			err = s.flushLast()
			continue
		case <-due:
			whole = true
		case <-s.urgent:
			s.gather(&pace)
		}
		began := time.Now()
		checkpoint := s.journal.outgrown(s.limits.journal)
		f := s.beginFlush(whole, checkpoint)
		if f.whole {
			due = nil
		}
		err = s.finishFlush(f, checkpoint)
		if pace.note(began); err == nil && s.journalCrowds() {
			err = s.flush(true)
		}
	}
	s.mu.Lock()
	s.err, s.pending.err = err, err
	close(s.pending.done)
	s.mu.Unlock()
	s.deleting.Wait()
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

// flush writes all that is pending: as a record, or as the checkpoint of a new journal.
func (s *Store) flush(checkpoint bool) error {
	return s.finishFlush(s.beginFlush(true, checkpoint), checkpoint)
}

func (s *Store) finishFlush(f *flush, checkpoint bool) error {
	if f.wanted {
		s.deleting.Wait() // which Reclaim relies on
	}
	if err := s.write(f, checkpoint); err != nil {
		f.err = fmt.Errorf("write to the data directory: %w; nothing unsynced was acknowledged, and a restart recovers the rest", err)
	}
	s.space.outdate()
	if f.whole {
		s.written.Store(f.live)
	}
	s.mu.Lock()
	s.pending.expected = s.pending.waiters + f.waiters
	s.mu.Unlock()
	close(f.done)
	if garbage := f.garbage; f.err == nil && len(garbage) > 0 {
		// Freeing a large file can take seconds, which intake must not wait for.
		s.deleting.Go(func() {
			for _, b := range garbage {
				s.delete(b.name())
			}
			s.space.outdate()
		})
	}
	f.added, f.intake, f.garbage = nil, nil, nil
	return f.err
}

func (s *Store) beginFlush(whole, checkpoint bool) *flush {
	s.mu.Lock()
	defer s.mu.Unlock()
	f := s.pending
	s.pending, s.flushing, f.live = newFlush(), f, s.live.Load()
	select {
	case <-s.urgent: // it was for this flush
	default:
	}
	admitted := s.admitted
	s.admitted = s.ledger.serial
	if f.whole = f.whole || f.wanted || whole || checkpoint || f.work <= lightWork; !f.whole {
		f.added, f.changes, s.pending.changes = f.intake, s.pending.changes, f.changes
		return f
	}
	if checkpoint {
		s.journaled, admitted, f.removed = 0, 0, nil
		for owner, state := range s.state {
			for key, value := range state {
				f.state[[2]string{owner, key}] = StateChange{owner, component.Change{Key: key, Value: value}}
			}
		}
	}
	f.added, s.journaled = s.ledger.since(s.journaled), s.ledger.serial
	f.added = slices.DeleteFunc(f.added, func(e *Entry) bool { return e.intake && e.serial <= admitted })
	slices.Reverse(f.added)
	return f
}

func (s *Store) write(f *flush, checkpoint bool) error {
	if err := s.syncBlobs(f.added); err != nil {
		return err
	}
	if checkpoint {
		return s.checkpoint(f)
	}
	if len(f.added)+len(f.removed)+len(f.state) == 0 {
		return nil
	}
	if err := s.extendJournal(); err != nil {
		return err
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
