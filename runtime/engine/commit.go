package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/store"
)

// end commits the session, or rolls it back if err or anything else is wrong.
func (s *session) end(ctx context.Context, err error) error {
	if err == nil {
		err = s.check()
	}
	if err == nil {
		err = s.commit()
	}
	if err != nil {
		s.rollBack()
	}
	durable, afterSync := s.durable && err == nil, s.afterSync
	sync := (*store.Store).Sync
	if s.intake && s.view == nil { // what it read of the state may not be on disk
		sync = (*store.Store).SyncIntake
	}
	s.node.busy.Add(int64(time.Since(s.began)))
	s.reset()
	if !durable {
		return err
	}

	s.outcome.progressed = true
	if err := sync(s.node.engine.Store, ctx); err != nil {
		return err
	}
	for _, acknowledge := range afterSync {
		if failed := guard(func() error { return acknowledge(ctx) }); failed != nil {
			err = errors.Join(err, fmt.Errorf("the data is stored, but its source was not told, and may send it again: %w", failed))
		}
	}
	return err
}

func (s *session) check() error {
	for _, c := range s.claims {
		if c.fate == unsettled {
			return errUnsettled
		}
		if c.fate == consumed && c.generation == 0 && c.unreadable() {
			return errUnreadable
		}
	}
	// A processor may take its interruption for a fault of the FlowFile.
	if err := s.node.engine.working.Err(); err != nil && s.node.HasInput && s.sendsToFailure() {
		return err
	}
	return errors.Join(s.err, s.fault())
}

func (s *session) sendsToFailure() bool {
	return slices.ContainsFunc(s.outputs, func(o output) bool { return o.route == s.node.failure })
}

func (s *session) commit() error {
	now := time.Now().UnixMilli()
	s.applyRetries()
	for i := range s.outputs {
		s.traceOutput(&s.outputs[i])
	}
	for _, c := range s.claims {
		s.traceClaim(c)
		s.release(c, now)
	}
	for i := range s.outputs {
		s.deliver(&s.outputs[i], now)
	}
	s.tx.Change(s.changes...)
	if err := s.store(); err != nil {
		return err
	}
	s.shareChanges()
	s.dismiss()
	return nil
}

// rollBack returns every input to its queue, those held before included.
func (s *session) rollBack() {
	n := s.node
	if holder, ok := n.value.(component.Holder); ok {
		holder.Reset()
		n.heldMu.Lock()
		for c := range n.held {
			if !c.active {
				c.active, s.claims = true, append(s.claims, c)
			}
		}
		n.heldMu.Unlock()
	}
	s.outcome = outcome{}
	s.trace.reset()
	now := time.Now().UnixMilli()
	// Content that cannot be read must not hold up what was taken with it.
	damaged := slices.ContainsFunc(s.claims, (*claim).unreadable)
	for _, c := range s.claims {
		keepsPlace := c.fate == requeued && !c.file.Penalized && !c.unreadable()
		if c.fate = penalized; keepsPlace || n.engine.working.Err() != nil || damaged && !c.unreadable() {
			c.fate = untouched
		}
		s.release(c, now)
	}
	// If this fails the store has stopped, and recovery will find the inputs.
	_ = s.store()
	s.dismiss()
	for _, undo := range s.afterRollback {
		undo()
	}
}

// applyRetries takes back each input that has attempts left and sent anything
// to a retried relationship.
func (s *session) applyRetries() {
	retry := &s.node.plan.Retry
	if len(retry.Relationships) == 0 {
		return
	}
	for i := range s.outputs {
		o := &s.outputs[i]
		if c := o.origin; o.route.retried && !o.discarded() && c != nil && c.fate == consumed && int(c.entry.Attempts) < retry.Count {
			c.fate = retried
			c.generation++
		}
	}
}

// release adds c's fate to the transaction.
func (s *session) release(c *claim, now int64) {
	n := s.node
	switch c.fate {
	case consumed:
		s.outcome.moved = true
		s.tx.Remove(c.entry)
		return
	case held:
		s.outcome.moved = true
		if c.changed() {
			c.entry = s.tx.Rewrite(c.entry, &c.file)
			c.faults = c.entry.ReadFaults()
		}
		return
	}
	if c.fate == untouched || c.fate == requeued && !c.file.Penalized && !c.changed() {
		s.tx.Return(c.entry)
		return
	}
	again := c.entry.InPlace()
	switch {
	case c.fate == retried:
		again.Due = now + n.backoff(again.Attempts).Milliseconds()
		again.Attempts++
		if s.outcome.setAside = true; n.plan.Retry.Yield {
			n.restTill(again.Due)
		}
	case c.fate == penalized, c.fate == requeued && c.file.Penalized:
		again = &store.Entry{FlowFile: again.FlowFile, Queued: again.Queued, Attempts: again.Attempts}
		s.penalize(again, c.entry, now)
	}
	if c.fate == requeued {
		again.FlowFile = c.file
	}
	s.tx.Remove(c.entry)
	s.tx.Add(c.from.queue, again)
}

// penalize delays e, which comes back to the processor that had it as before.
func (s *session) penalize(e, before *store.Entry, now int64) {
	e.Due = now + s.node.loopPenalty().Milliseconds()
	if e.Stuck = before.Stuck; e.Stuck == 0 {
		e.Stuck = now
	}
	s.outcome.setAside = true
}

// loopPenalty is never nothing, or a fault that lasts would be tried flat out.
func (n *node) loopPenalty() time.Duration {
	return cmp.Or(n.plan.Schedule.Penalty, 100*time.Millisecond)
}

// backoff doubles the penalty, or the yield period, with each attempt.
func (n *node) backoff(attempts int32) time.Duration {
	wait, limit := n.plan.Schedule.Penalty, n.plan.Retry.MaxBackoff
	if n.plan.Retry.Yield {
		wait = n.plan.Schedule.Yield
	}
	for ; attempts > 0 && wait < limit; attempts-- {
		wait *= 2
	}
	return min(wait, limit)
}

// deliver adds an output to the transaction, with a clone for each further connection.
func (s *session) deliver(o *output, now int64) {
	if o.discarded() {
		return
	}
	s.outcome.moved = true
	for i, c := range o.route.connections {
		e := o.entry
		if i > 0 {
			e = s.tx.NewEntry(&e.FlowFile)
			e.ID = component.NewID()
			s.traceClone(o, e)
		}
		if e.Queued = now; o.penalized {
			e.Due = now + s.node.plan.Schedule.Penalty.Milliseconds()
			if c.to == s.node && o.origin != nil {
				s.penalize(e, o.origin.entry, now)
			}
		}
		s.tx.Add(c.destination(&e.FlowFile), e)
	}
}

// store commits the transaction and wakes the nodes that it may concern.
func (s *session) store() error {
	n := s.node
	if s.settleTrace(); s.intake {
		s.tx.Intake()
	}
	if err := n.engine.Store.Commit(&s.tx); err != nil {
		return err
	}
	if s.outcome.moved {
		s.outcome.progressed = true
		n.engine.moves.Add(1)
	}
	if !s.hushed {
		n.announce()
	}
	for _, v := range n.within {
		v.wake()
	}
	return nil
}

// announce wakes whoever takes what n has sent.
func (n *node) announce() {
	for _, c := range n.out {
		c.arrived()
	}
}

// dismiss ends the session's part in its claims.
func (s *session) dismiss() {
	n := s.node
	if n.definition == nil || n.definition.NewProcessor == nil {
		return // a transformer's claims are cleared with its buffer
	}
	n.heldMu.Lock()
	defer n.heldMu.Unlock()
	for _, c := range s.claims {
		if c.active = false; c.fate == held {
			n.held[c] = true
		} else {
			delete(n.held, c)
			c.entry, c.file = nil, component.FlowFile{}
		}
	}
}
