package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/store"
)

const (
	idleCheck = 2 * time.Millisecond
	// A FlowFile that keeps coming back to one processor is at rest once its
	// next attempt is this long after its first. So is a processor that has done
	// nothing but fail for this long.
	stuckFor = 10 * time.Second
)

var errInterrupted = errors.New("the run was interrupted before the flow was idle")

// RunUntilIdle is like Run, and also returns once the sources find nothing and
// the queues are at rest, after flushing what processors hold. Sources ignore
// their schedules, and one that would bring the same data again runs once. It
// fails if a source or service could not do its work, if errors have left
// FlowFiles queued, or if ctx ends first.
func (e *Engine) RunUntilIdle(ctx context.Context) error {
	e.untilIdle = true
	for _, c := range e.connections {
		// What an earlier run left stuck is tried at once. Its processor reports an unreadable page.
		_, _ = e.pardon(c.queue, hasComeBack)
	}
	e.launch()
	began := time.Now()
	for tick := time.Tick(idleCheck); ctx.Err() == nil && e.err() == nil; <-tick {
		started := !slices.ContainsFunc(e.instances(), func(i *instance) bool { return !i.isReady() })
		if (started || time.Since(began) > stuckFor) && e.idle() && !e.makeRoom(ctx) && !e.lookAgain() && !e.flushOne() {
			return e.unfinished()
		}
	}
	return cmp.Or(e.err(), errInterrupted)
}

// idle reports whether nothing is happening, and nothing will by itself.
func (e *Engine) idle() bool {
	sessions := e.sessions.Load()
	if e.busy.Load() > 0 {
		return false
	}
	now := time.Now().UnixMilli()
	for _, n := range e.nodes {
		if n.concurrency() > 0 && n.isReady() && !n.backPressured() && n.hasWork(now) {
			return false
		}
	}
	return e.busy.Load() == 0 && e.sessions.Load() == sessions
}

func (n *node) hasWork(now int64) bool {
	if at := n.wakeAt.Load(); at != 0 && at <= now || n.flushing.Load() {
		return true
	}
	if n.valve != nil && !n.valve.isOpen(n) || n.isSource() && n.engine.sourcesStopped() {
		return false
	}
	if n.isSource() && !n.isSpent() && !n.engine.Store.Full() {
		return true
	}
	if since := n.failingSince.Load(); since != 0 && now-since >= stuckFor.Milliseconds() {
		return false
	}
	// A FlowFile that was tried in this run is due no sooner than this.
	tried := n.engine.began.Add(n.loopPenalty()).UnixMilli()
	lively := func(e *store.Entry) bool {
		return !hasComeBack(e) || e.Due < tried || max(e.Due, now)-e.Stuck < stuckFor.Milliseconds()
	}
	return slices.ContainsFunc(n.inputs(), func(c *connection) bool { return c.queue.Any(lively) })
}

func hasComeBack(e *store.Entry) bool { return e.Stuck != 0 }

// stuck returns an error if that is why FlowFiles are still queued for a node at rest.
func (n *node) stuck() error {
	var queued int64
	returning := false
	for _, c := range n.in {
		queued += c.queue.Len()
		unreadable := c.queue.Len() > 0 && !c.queue.Any(func(*store.Entry) bool { return true })
		returning = returning || unreadable || c.queue.Any(hasComeBack)
	}
	var cause string
	switch setback := n.setback.Load(); {
	case queued == 0 || n.concurrency() == 0:
		return nil
	case setback != nil && (returning || n.lastErr.Load() != nil):
		cause = (*setback).Error()
	case returning && slices.ContainsFunc(n.loops, (*connection).holdsFailures):
		cause = cmp.Or(n.board.last(), "none, but it keeps routing them back to itself")
	default:
		return nil
	}
	return fmt.Errorf("%s is stuck with %d queued; its last error: %s", n, queued, cause)
}

func (c *connection) holdsFailures() bool {
	return c.queue.Len() > 0 && slices.ContainsFunc(c.Relationships, func(name string) bool {
		return strings.EqualFold(name, "retry") || strings.EqualFold(name, "failure")
	})
}

// isSpent reports whether a source has given a run until idle all that it has.
func (n *node) isSpent() bool { return n.engine.untilIdle && n.dryAt.Load() != 0 }

// makeRoom gives the sources that a full volume has stopped another chance, if the
// flow has moved since their last: what it has finished with may still be on disk.
func (e *Engine) makeRoom(ctx context.Context) bool {
	refused := func(n *node) bool {
		err := n.lastErr.Load()
		return n.isSource() && err != nil && errors.Is(*err, store.ErrFull)
	}
	now := e.moves.Load() + 1
	if e.reclaimedAt == now || !e.Store.Full() && !slices.ContainsFunc(e.nodes, refused) {
		return false
	}
	e.reclaimedAt = now
	_ = e.Store.Reclaim(ctx) // a store that has stopped says so itself
	for _, n := range e.nodes {
		if refused(n) {
			n.dryAt.Store(0)
		}
		signal(n.wake)
	}
	return true
}

// lookAgain revives the sources that found nothing before the flow last moved,
// since it may have put something where they look.
func (e *Engine) lookAgain() (revived bool) {
	for _, n := range e.nodes {
		if n.isSpent() && !n.repeats && n.dryAt.Load() != e.moves.Load()+1 {
			n.dryAt.Store(0)
			signal(n.wake)
			revived = true
		}
	}
	return revived
}

// flushOne asks the first processor upstream that holds anything to let it go,
// so that its output can still join the bins further down.
func (e *Engine) flushOne() bool {
	seen := map[*node]bool{}
	var visit func(n *node) bool
	visit = func(n *node) bool {
		if seen[n] {
			return false
		}
		seen[n] = true
		if slices.ContainsFunc(n.in, func(c *connection) bool { return visit(c.from) }) {
			return true
		}
		if n.heldCount() == 0 || n.backPressured() || n.flushedAt.Swap(e.moves.Load()+1) == e.moves.Load()+1 {
			return false
		}
		n.flushing.Store(true)
		signal(n.wake)
		return true
	}
	return slices.ContainsFunc(e.nodes, visit)
}

func (t *task) flush(ctx context.Context, s *session) error {
	defer t.flushing.Store(false)
	holder, ok := t.value.(component.Holder)
	if !ok {
		return nil
	}
	err := holder.Flush(ctx, s)
	early := t.engine.draining.Load() || t.queuedUpstream(map[*node]bool{})
	if err == nil && early && s.sendsToFailure() {
		return errIncomplete
	}
	return err
}

// queuedUpstream reports whether any FlowFile that could yet reach n is waiting.
func (n *node) queuedUpstream(seen map[*node]bool) bool {
	seen[n] = true
	return slices.ContainsFunc(n.in, func(c *connection) bool {
		return c.queue.Len() > 0 || !seen[c.from] && c.from.queuedUpstream(seen)
	})
}

// unfinished returns why a run until idle could not do all its work, or nil.
func (e *Engine) unfinished() error {
	var errs []error
	for _, i := range e.instances() {
		if i.mu.Lock(); !i.isReady() && !errors.Is(i.lastErr, errDependency) {
			errs = append(errs, fmt.Errorf("%s did not start: %w", i, i.lastErr))
		}
		i.mu.Unlock()
	}
	for _, n := range e.nodes {
		if err := n.lastErr.Load(); err != nil && n.isSource() {
			errs = append(errs, fmt.Errorf("%s: %w", n, *err))
		} else {
			errs = append(errs, n.stuck())
		}
	}
	if e.Store.Full() {
		errs = append(errs, store.ErrFull)
	}
	return e.masked(errors.Join(errs...))
}
