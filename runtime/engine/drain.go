package engine

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/provenance"
	"millrace.dev/millrace/runtime/store"
)

const (
	drainCheck = 50 * time.Millisecond
	// haltGrace is how long work in progress may keep FlowFiles from being handed off.
	haltGrace = 10 * time.Second
	// nameOwner keeps the connections' names, for when the flow no longer has them.
	nameOwner = "connection"
)

// Admit lets data into an engine that was made with [Options.Closed].
func (e *Engine) Admit() { e.admission.end() }

func (e *Engine) isAdmitted() bool { return e.admission.Err() != nil }

// awaitAdmission reports whether the sources are to run.
func (e *Engine) awaitAdmission() bool {
	select {
	case <-e.admission.Done():
	case <-e.listening.Done():
	}
	return e.listening.Err() == nil
}

// feed counts run among the sources, from now until it has returned.
func (e *Engine) feed(run func()) func() {
	e.feeding.Add(1)
	return func() {
		defer e.feeding.Add(-1)
		run()
	}
}

func (e *Engine) sourcesStopped() bool { return e.listening.Err() != nil && e.feeding.Load() == 0 }

// Drain stops the sources for good, and lets the rest of the flow finish what it
// has. The engine is no longer ready, and its sources run on for notice, so that
// clients can be led elsewhere first.
func (e *Engine) Drain(notice time.Duration) {
	if e.draining.Swap(true) {
		return
	}
	e.departure.Go(func() {
		sleep(e.scheduling, notice)
		e.listening.end()
		for sleep(e.scheduling, drainCheck) {
			if e.sourcesStopped() && e.dispose.Load() == nil && e.idle() {
				e.flushOne()
			}
		}
	})
}

// errIncomplete rolls back a flush that would fail FlowFiles only because the worker
// is draining, or because the rest are held up on their way.
var errIncomplete = errors.New("what it holds is incomplete, and is kept for when the rest arrives")

// HandOff follows Drain. It stops the processors too, and moves every FlowFile to
// one of the remaining workers, so that what belongs together stays together.
func (e *Engine) HandOff() {
	e.evacuate(func(q *store.Queue, entries []*store.Entry) error {
		self, workers := e.place()
		t := Transfer{Connection: connectionOf(q.ID()), Draining: true, HandOff: true}
		return e.ship(e.present, self%max(workers, 1), t, entries)
	})
}

// Drop is like HandOff, and discards the FlowFiles.
func (e *Engine) Drop() {
	e.evacuate(func(q *store.Queue, entries []*store.Entry) error {
		e.Log.Warn("Dropping FlowFiles, as the update strategy asks", "connection", e.nameOf(connectionOf(q.ID())), "flowFiles", len(entries))
		return e.discard(connectionOf(q.ID()), provenance.Purge, entries)
	})
}

// evacuate empties the store through dispose, which replaces any given earlier.
func (e *Engine) evacuate(dispose func(*store.Queue, []*store.Entry) error) {
	if e.dispose.Swap(&dispose) != nil {
		return
	}
	e.departure.Go(func() {
		for !e.sourcesStopped() && sleep(e.present, drainCheck) {
			continue
		}
		e.departure.Go(e.halt)
		faults := reporter{log: e.Log}
		for sleep(e.present, drainCheck) {
			if err := e.disposeOfQueues(); err != nil && e.present.Err() == nil {
				faults.report("Could not empty a queue, and will try again", "error", err)
				sleep(e.present, lastResend)
			}
		}
	})
}

func (e *Engine) disposeOfQueues() (errs error) {
	for _, q := range e.Store.Queues() {
		for e.present.Err() == nil {
			entries, err := takeBatch(q, store.Never)
			if len(entries) > 0 {
				err = errors.Join(err, (*e.dispose.Load())(q, entries))
			}
			if errs = cmp.Or(errs, err); err != nil || len(entries) == 0 {
				break
			}
		}
	}
	return errs
}

// halt stops the processors, and returns what they hold to the queues.
func (e *Engine) halt() {
	e.scheduling.end()
	defer time.AfterFunc(haltGrace, e.working.end).Stop()
	e.tasks.Wait()
	for _, n := range e.nodes {
		if n.heldCount() > 0 {
			var s session
			s.begin(n)
			s.rollBack()
		}
	}
}

// Drained reports whether a drain has done all that it can. If connections are
// given by id, it is enough that nothing is in them or on its way to them.
func (e *Engine) Drained(connections ...string) bool {
	// In this order, nothing can arrive unseen between the two.
	if !e.sourcesStopped() {
		return false
	}
	census := e.census()
	if e.dispose.Load() != nil {
		return len(census) == 0
	}
	seen := map[*connection]bool{}
	var pending func(c *connection) bool
	pending = func(c *connection) bool {
		if seen[c] || c.to.concurrency() == 0 || c.to.isSource() {
			return false // what waits here will not move
		}
		seen[c] = true
		return census[c.ID] > 0 || slices.ContainsFunc(c.from.in, pending)
	}
	return !slices.ContainsFunc(e.connections, func(c *connection) bool {
		return (len(connections) == 0 || slices.Contains(connections, c.ID)) && pending(c)
	})
}

// KeepsFiles reports whether a component may have data in its own directory.
func (e *Engine) KeepsFiles() (keeps bool) {
	_ = filepath.WalkDir(filepath.Join(e.Dir, componentsDir), func(_ string, entry fs.DirEntry, err error) error {
		keeps = keeps || err == nil && !entry.IsDir() || err != nil && !errors.Is(err, fs.ErrNotExist)
		return nil
	})
	return keeps
}

// Seal reports whether the store holds no FlowFile, on disk too, and this engine
// will never take another. It changes nothing unless a drain has emptied the store.
func (e *Engine) Seal(ctx context.Context) bool {
	if !e.intake.TryLock() {
		return false
	}
	defer e.intake.Unlock()
	if !e.sourcesStopped() || len(e.census()) > 0 {
		return false
	}
	e.scheduling.end()
	return waitFor(ctx, &e.tasks) && len(e.census()) == 0 && e.Store.Sync(ctx) == nil
}

// A Backlog is the FlowFiles that a worker has in one connection: waiting, being
// worked on, held, or on their way to another worker.
type Backlog struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	FlowFiles int64  `json:"flowFiles"`
	// Removed says that the flow no longer has the connection.
	Removed bool `json:"removed,omitempty"`
}

// Backlogs returns those that are not empty, by id.
func (e *Engine) Backlogs() (backlogs []Backlog) {
	census := e.census()
	for _, id := range slices.Sorted(maps.Keys(census)) {
		removed := !slices.ContainsFunc(e.connections, func(c *connection) bool { return c.ID == id })
		backlogs = append(backlogs, Backlog{id, e.nameOf(id), census[id], removed})
	}
	return backlogs
}

// census counts the FlowFiles of each connection that has any.
func (e *Engine) census() map[string]int64 {
	census := map[string]int64{}
	for queue, n := range e.Store.Census() {
		census[connectionOf(queue)] += n
	}
	return census
}

func (e *Engine) nameOf(connection string) string {
	name, _ := e.Store.State(nameOwner, connection)
	return cmp.Or(name, connection)
}

func (e *Engine) rememberNames() error {
	var tx store.Tx
	for _, c := range e.connections {
		if e.nameOf(c.ID) != c.Name {
			tx.Change(store.StateChange{Owner: nameOwner, Change: component.Change{Key: c.ID, Value: c.Name}})
		}
	}
	return e.Store.Commit(&tx)
}
