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
	err := guard(func() error { return n.value.(component.Listener).Listen(stop, n) })
	if err != nil && stop.Err() == nil {
		e.fail(fmt.Errorf("%s: %w", n, err))
	}
}

var sessions = sync.Pool{New: func() any { return new(session) }}

// Accept implements [component.Inlet].
func (n *node) Accept(ctx context.Context, fill func(component.Session) error) error {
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
