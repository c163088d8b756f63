package engine

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"millrace.dev/millrace/runtime/component"
)

const (
	// A transformer's batch doubles, up to maxBatch, while it takes less than
	// batchTime. So quick steps share a commit, and slow ones share their input
	// among their tasks.
	maxBatch  = 256
	batchTime = 10 * time.Millisecond
)

// An outcome is what a session achieved.
type outcome struct {
	// moved: a FlowFile was sent on, ended or held. progressed: that, or a source
	// acknowledged something. setAside: an input was penalized, so the next is up.
	moved, progressed, setAside bool
	// unfinished: the run goes on in the next trigger, whatever the schedule.
	unfinished bool
}

// trigger runs work in a session.
func (t *task) trigger(work func(context.Context, *session) error) outcome {
	e := t.engine
	e.busy.Add(1)
	e.sessions.Add(1)
	defer e.busy.Add(-1)
	t.wakeAt.Store(0)

	s := &t.session
	s.begin(t.node)
	err := s.end(e.working, guard(func() error { return work(t.working, s) }))
	if err == nil || s.outcome.setAside {
		t.failingSince.Store(0)
	} else {
		t.failingSince.CompareAndSwap(0, time.Now().UnixMilli())
	}
	if err == nil {
		t.lastErr.Store(nil)
	} else if t.working.Err() == nil {
		t.lastErr.Store(&err)
		t.setback.Store(&err)
		t.faults.report("Failed, and will try again", "error", err)
		s.Yield()
	}
	return s.outcome
}

func (t *task) work(ctx context.Context, s *session) error {
	t.recordFiring(s)
	if t.definition != nil && t.definition.NewProcessor != nil {
		return t.value.(component.Processor).Trigger(ctx, s)
	}
	return t.transformBatch(ctx, s, t.value.(component.Transformer))
}

func (t *task) finish() {
	if finisher, ok := t.value.(component.Finisher); ok && t.isReady() {
		t.trigger(func(ctx context.Context, s *session) error { return finisher.Finish(ctx, s) })
	}
}

func (t *task) transformBatch(ctx context.Context, s *session, transformer component.Transformer) error {
	var overdue atomic.Bool
	defer time.AfterFunc(batchTime, func() { overdue.Store(true) }).Stop()

	s.spare = slices.Grow(s.spare, t.batch)
	claims := s.take(t.batch, func() *claim {
		s.spare = s.spare[:len(s.spare)+1]
		return &s.spare[len(s.spare)-1]
	})
	for i, c := range claims {
		if i > 0 && (overdue.Load() || s.yielded) {
			c.fate = untouched
			continue
		}
		// Faults are counted by blob, and those of a sibling are not this one's.
		c.faults = c.entry.ReadFaults()
		changes := len(s.changes)
		err := transform(ctx, transformer, s, &c.file)
		if err == nil && c.fate == unsettled {
			err = component.Retry(errUnsettled)
		}
		if err == nil && (c.unreadable() || s.fault() != nil) {
			err = errors.New("the result was discarded")
		}
		if c.sound = !c.unreadable(); err != nil {
			s.dropChanges(changes)
			s.fail(c, err)
		}
	}

	switch {
	case t.paced() || s.yielded:
		t.batch = 1
	case overdue.Load():
		t.batch = max(t.batch/2, 1)
	case len(claims) == t.batch:
		t.batch = min(2*t.batch, maxBatch)
	}
	return nil
}

func transform(ctx context.Context, t component.Transformer, s *session, f *component.FlowFile) (err error) {
	defer recoverInto(&err)
	return t.Transform(ctx, s, f)
}
