package engine

import (
	"slices"
	"time"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/store"
)

const (
	// Publish acts once this many outputs, or bytes, have gathered.
	publishCount, publishBytes = 512, 4 << 20
	// It then waits until the queues are short.
	// If nothing is taken for publishPatience it stops waiting and lets the queue
	// page, since the taker may itself be waiting for this processor.
	publishPatience = time.Second
)

func (s *session) Publish() error {
	n := s.node
	// A retry takes back everything that was made from its input.
	if len(s.outputs)-s.published < publishCount && s.unpublishedBytes < publishBytes || len(n.plan.Retry.Relationships) > 0 {
		return s.err
	}
	if s.err != nil {
		return s.err
	}
	now := time.Now().UnixMilli()
	var gone []component.Content
	kept := slices.DeleteFunc(s.outputs[s.published:], func(o output) bool {
		if o.origin != nil && o.id == o.origin.entry.ID {
			return false // an input moves only when it is removed from its queue
		}
		if o.entry != nil && o.size > store.InlineLimit {
			gone = append(gone, o.entry.Content)
		}
		s.traceOutput(&o)
		s.deliver(&o, now)
		return true
	})
	s.published += len(kept)
	s.outputs, s.unpublishedBytes = s.outputs[:s.published], 0
	if s.err = s.store(); s.err != nil {
		return s.err
	}
	s.releaseWriters(gone)
	s.awaitTakers()
	// Pieces that cannot be paged would go on to fill memory, and the journal's half of the reserve.
	if slices.ContainsFunc(n.out, func(c *connection) bool { return c.queue.Len() > shortQueue }) && n.engine.Store.Cramped() {
		s.err = store.ErrFull
		return s.err
	}
	return n.engine.working.Err()
}

// releaseWriters leaves published content to its FlowFiles, so that it is deleted when they end.
func (s *session) releaseWriters(published []component.Content) {
	for _, content := range published {
		needed := func(w *store.Writer) bool {
			return slices.ContainsFunc(s.outputs, func(o output) bool { return o.entry != nil && w.Made(o.entry.Content) })
		}
		at := s.checked + slices.IndexFunc(s.writers[s.checked:], func(w *store.Writer) bool { return w.Made(content) })
		if at >= s.checked && !needed(s.writers[at]) {
			s.writers[at].Release()
			s.writers = slices.Delete(s.writers, at, at+1)
		}
	}
}

func (s *session) awaitTakers() {
	n := s.node
	crowded := func(c *connection) bool { return c.outruns() || c.full() && c.hasTaker() }
	for !s.rushed && slices.ContainsFunc(n.out, crowded) {
		select {
		case <-n.room:
		case <-time.After(publishPatience):
			s.rushed = true
		case <-n.engine.scheduling.Done():
			s.rushed = true
		}
	}
}
