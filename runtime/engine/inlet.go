package engine

import (
	"context"
	"fmt"
	"sync"

	"millrace.dev/millrace/runtime/component"
)

func (n *node) listen(stop context.Context) {
	e := n.engine
	if !n.await(stop) || !e.awaitAdmission() {
		return
	}
	err := guard(func() error { return n.value.(component.Listener).Listen(stop, listenerInlet{n}) })
	if err != nil && stop.Err() == nil {
		e.fail(fmt.Errorf("%s: %w", n, err))
	}
}

var sessions = sync.Pool{New: func() any { return new(session) }}

// A listenerInlet takes data from outside, which stands on its own. Other components
// use their inlet to wait for what they have committed before.
type listenerInlet struct{ *node }

func (l listenerInlet) Accept(ctx context.Context, fill func(component.Session) error) error {
	return l.accept(ctx, fill, true)
}

// Accept implements [component.Inlet].
func (n *node) Accept(ctx context.Context, fill func(component.Session) error) error {
	return n.accept(ctx, fill, false)
}

func (n *node) accept(ctx context.Context, fill func(component.Session) error, intake bool) error {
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
	s.durable, s.intake = true, intake
	return s.end(ctx, guard(func() error { return fill(s) }))
}
