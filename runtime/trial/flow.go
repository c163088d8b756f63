package trial

import (
	"cmp"
	"context"
	"errors"
	"log/slog"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/flow"
)

// Queues holds FlowFiles by the id of the connection that they wait in.
type Queues map[string][]File

// RunFlow runs a plan, with its queues filled as given, until it is idle. It
// returns what they hold then, or the cause if ctx ends first.
func RunFlow(ctx context.Context, registry *component.Registry, plan *flow.Plan, queues Queues, log *slog.Logger) (left Queues, err error) {
	t, err := newTrial(registry, plan, log)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, t.Close()) }()
	if err := t.open(); err != nil {
		return nil, err
	}
	for connection, files := range queues {
		if err := t.enqueue(connection, files); err != nil {
			return nil, err
		}
	}
	if err := t.engine.Start(ctx); err != nil {
		return nil, err
	}
	if err := t.engine.RunUntilIdle(ctx); err != nil || ctx.Err() != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	left = Queues{}
	for _, c := range plan.Connections {
		if left[c.ID], err = t.take(c.ID); err != nil {
			return nil, err
		}
	}
	return left, nil
}
