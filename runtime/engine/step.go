package engine

import (
	"slices"
	"time"

	"millrace.dev/millrace/runtime/component"
)

// A Stepper triggers one processor by hand, in an engine that is started but
// not running. It ignores schedules, yields and back pressure.
type Stepper struct{ task *task }

// Stepper returns a stepper for the node with this id, which must exist.
func (e *Engine) Stepper(id string) *Stepper {
	n := e.nodes[slices.IndexFunc(e.nodes, func(n *node) bool { return n.ID == id })]
	return &Stepper{newTask(n)}
}

// Settle triggers the processor until it makes no more progress: a source once,
// if it would only repeat itself. It returns the error of the last trigger.
func (s *Stepper) Settle() error {
	t := s.task
	if !t.isReady() {
		if err := t.start(t.engine.working); err != nil {
			return err
		}
	}
	if _, listens := t.value.(component.Listener); listens {
		return nil
	}
	for {
		outcome := t.trigger(t.work)
		at := t.wakeAt.Load()
		again := outcome.progressed || outcome.setAside || outcome.unfinished || at != 0 && at <= time.Now().UnixMilli()
		if !again || t.isSource() && t.repeats && at == 0 {
			return s.err()
		}
	}
}

// Flush makes the processor let go of what it holds.
func (s *Stepper) Flush() error {
	s.task.trigger(s.task.flush)
	return s.err()
}

// Finish does what follows a processor's last trigger.
func (s *Stepper) Finish() { s.task.finish() }

// Held returns the number of FlowFiles that the processor holds.
func (s *Stepper) Held() int { return s.task.heldCount() }

func (s *Stepper) err() error {
	if err := s.task.lastErr.Load(); err != nil {
		return *err
	}
	return nil
}
