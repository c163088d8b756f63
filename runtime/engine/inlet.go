package engine

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"millrace.dev/millrace/runtime/component"
)

func (n *node) listen(stop context.Context) {
	e := n.engine
	if !n.await(stop) || !e.awaitAdmission() {
		return
	}
	err := guard(func() error { return n.value.(component.Listener).Listen(stop, &listenerInlet{node: n}) })
	if err != nil && stop.Err() == nil {
		e.fail(fmt.Errorf("%s: %w", n, err))
	}
}

var sessions = sync.Pool{New: func() any { return new(session) }}

// A listenerInlet takes data from outside, which stands on its own. Other components
// use their inlet to wait for what they have committed before.
type listenerInlet struct {
	node *node
	// calls counts those in progress.
	calls atomic.Int32
}

func (l *listenerInlet) Accept(ctx context.Context, fill func(component.Session) error) error {
	overlaps := l.calls.Add(1) > 1
	defer l.calls.Add(-1)
	if overlaps {
		// Takers that are woken after the sync get all who shared it as one batch.
		defer l.node.announce()
	}
	return l.node.accept(ctx, func(s *session) error {
		s.intake = true
		err := fill(s)
		s.hushed = overlaps
		return err
	})
}

// Accept implements [component.Inlet].
func (n *node) Accept(ctx context.Context, fill func(component.Session) error) error {
	return n.accept(ctx, func(s *session) error { return fill(s) })
}

func (n *node) accept(ctx context.Context, fill func(*session) error) error {
	e := n.engine
	if len(n.out) > 0 && (n.backPressured() || e.Store.Full()) {
		return component.ErrBackPressure
	}
	e.busy.Add(1)
	e.sessions.Add(1)
	defer e.busy.Add(-1)
	s := sessions.Get().(*session)
	defer sessions.Put(s)
	s.begin(n)
	s.durable = true
	return s.end(ctx, guard(func() error { return fill(s) }))
}
