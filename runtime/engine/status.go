package engine

import (
	"context"
	"errors"
	"time"

	"millrace.dev/millrace/runtime/admin"
	"millrace.dev/millrace/runtime/flow"
	"millrace.dev/millrace/runtime/provenance"
)

// An inspector is an engine as an [admin.Worker].
type inspector struct{ *Engine }

// Admin returns the way to look into the engine. It works whether or not that has started.
func (e *Engine) Admin() admin.Worker { return inspector{e} }

func (e inspector) Outline(context.Context) (*flow.Plan, error) { return e.outline, nil }

func (e inspector) Status(context.Context) (admin.Status, error) {
	now := time.Now()
	s := admin.Status{
		Time: now, Started: e.began, Received: e.received.load(), Ended: e.ended.load(),
		Components: map[string]admin.Component{}, Connections: map[string]admin.Connection{},
	}
	s.Disk.Free, s.Disk.Total = e.Store.Space()
	for queue, depth := range e.Store.Survey() {
		id := connectionOf(queue)
		c := s.Connections[id]
		c.Name, c.Removed = e.nameOf(id), true
		c.Queued = c.Queued.Plus(admin.Volume{FlowFiles: depth.FlowFiles, Bytes: depth.Bytes})
		c.Oldest = max(c.Oldest, now.Sub(time.UnixMilli(depth.Since)))
		s.Connections[id] = c
	}
	for _, c := range e.connections {
		s.Connections[c.ID] = c.status(s.Connections[c.ID])
	}
	for _, i := range e.services {
		s.Components[i.ID] = i.status(now, i.onDemand)
	}
	for _, n := range e.nodes {
		c := n.status(now, false)
		if n.plan.Disabled {
			c.Phase = admin.Disabled
		}
		for _, in := range n.in {
			c.In = c.In.Plus(s.Connections[in.ID].Out)
		}
		s.Components[n.ID] = c
	}
	return s, nil
}

func (c *connection) status(s admin.Connection) admin.Connection {
	s.Name, s.Removed, s.In, s.Out, s.BackPressure = c.Name, false, c.entered.load(), c.left.load(), c.full()
	count, bytes := c.waiting()
	if c.MaxCount > 0 {
		s.Fill = float64(count) / float64(c.MaxCount)
	}
	if c.MaxBytes > 0 {
		s.Fill = max(s.Fill, float64(bytes)/float64(c.MaxBytes))
	}
	return s
}

func (i *instance) status(now time.Time, optional bool) admin.Component {
	c := admin.Component{
		Phase: admin.Running, Out: i.sent.load(), Busy: time.Duration(i.busy.Load()),
		Errors: i.board.errors.Load(), Problems: i.board.recent(now),
	}
	if !optional && !i.isReady() {
		c.Phase = admin.Starting
	}
	return c
}

func (e inspector) Events(ctx context.Context, q provenance.Query) ([]provenance.Event, error) {
	if e.Provenance == nil {
		return nil, errors.New("the flow keeps no provenance; see spec.provenance")
	}
	return e.Provenance.Search(ctx, q)
}
