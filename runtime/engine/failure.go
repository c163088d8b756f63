package engine

import (
	"errors"
	"slices"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/store"
)

func (s *session) Fail(f *component.FlowFile, err error) {
	if c := s.input(f); c != nil {
		s.fail(c, err)
	} else {
		s.err = err
	}
}

// fail discards what was made from c, and routes it as it came.
func (s *session) fail(c *claim, err error) {
	n := s.node
	c.generation++
	failure := &component.Failure{}
	errors.As(err, &failure)
	r := n.failure
	if failure.Relationship != "" {
		r = n.routes[failure.Relationship]
	}

	// Only a fault of the FlowFile itself may lead to failure, which often
	// discards it. A fault of the worker leaves it queued.
	var retry *component.RetryError
	var panicked *panicError
	fault := s.fault()
	if _, transformer := n.value.(component.Transformer); transformer {
		s.checked = len(s.writers)
	}
	switch {
	case n.engine.working.Err() != nil:
		c.fate = untouched
		return
	case fault != nil:
		err, r = errors.Join(err, fault), nil
		s.Yield()
	case errors.Is(s.err, store.ErrFull):
		r = nil
	case c.unreadable():
		err, r = errors.Join(err, errUnreadable), nil
	case errors.As(err, &retry), errors.As(err, &panicked):
		r = nil
	}
	filename, _ := c.entry.Attribute("filename")
	loops := r != nil && slices.ContainsFunc(r.connections, func(c *connection) bool { return c.to == n })
	if r == nil || loops {
		n.setback.Store(new(err))
	}
	if r == nil {
		n.faults.report("A FlowFile stays queued, to be tried again", "filename", filename, "uuid", c.entry.ID, "error", err)
		c.fate = penalized
		return
	}

	n.faults.report("A FlowFile failed", "filename", filename, "uuid", c.entry.ID, "error", err)
	f := c.entry.FlowFile
	f.Origin = c
	f.Penalized = failure.Penalize || loops
	for key, value := range failure.Attributes {
		f.Set(key, n.engine.mask.Replace(value))
	}
	c.fate = consumed
	s.send(&f, r)
}

var errUnreadable = errors.New("stored content could not be read")
