package engine

import (
	"cmp"
	"fmt"
	"time"

	"millrace.dev/millrace/runtime/flow"
)

// build turns a plan into nodes and connections.
func (e *Engine) build(plan *flow.Plan) error {
	zone, err := time.LoadLocation(cmp.Or(plan.TimeZone, "Local"))
	if err != nil {
		return fmt.Errorf("time zone: %w", err)
	}
	for _, service := range plan.Services {
		i := e.newInstance(service.Component)
		i.onDemand = service.OnDemand
		if err := i.define(); err != nil {
			return err
		}
		inlet := newNode(i, flow.Node{})
		inlet.replicate()
		i.Inlet = inlet
		e.services = append(e.services, i)
	}

	nodes := map[string]*node{}
	for _, planned := range plan.Nodes {
		n := newNode(e.newInstance(planned.Component), planned)
		if err := n.prepare(zone); err != nil {
			return err
		}
		nodes[planned.ID], e.nodes = n, append(e.nodes, n)
	}
	for _, planned := range plan.Connections {
		from, to := nodes[planned.From], nodes[planned.To]
		if from == nil || to == nil {
			return fmt.Errorf("connection %q has no node at one end", planned.Name)
		}
		e.connections = append(e.connections, e.connect(planned, from, to))
	}
	stored := e.Store.Queues()
	for _, c := range e.connections {
		e.balance(c, stored)
	}
	for _, n := range e.nodes {
		n.elected = n.needsElection()
		n.replicate()
	}
	e.fitValves(plan.Groups)
	return nil
}

func (n *node) prepare(zone *time.Location) (err error) {
	for _, name := range n.plan.Terminated {
		n.route(name)
	}
	for _, name := range n.plan.Retry.Relationships {
		n.route(name).retried = true
	}
	if n.plan.Disabled {
		return nil
	}
	if n.plan.Kind != flow.Processor {
		n.value = passThrough{}
		close(n.ready)
		return nil
	}
	if n.plan.Schedule.Cron != "" {
		if n.cron, err = flow.ParseCron(n.plan.Schedule.Cron, zone); err != nil {
			return fmt.Errorf("%s: %w", n, err)
		}
	}
	n.verify, n.Inlet = n.verifyRoutes, newNode(n.instance, flow.Node{})
	return n.define()
}

func (e *Engine) connect(planned flow.Connection, from, to *node) *connection {
	c := &connection{Connection: planned, from: from, to: to, queue: e.Store.Queue(planned.ID), faults: reporter{log: e.Log}}
	if len(planned.Prioritizers) > 0 {
		c.queue.Prioritize(prioritize(planned.Prioritizers))
	}
	relationships := planned.Relationships
	if from.plan.Kind != flow.Processor {
		relationships = []string{passRoute}
	}
	for _, name := range relationships {
		r := from.route(name)
		r.connections = append(r.connections, c)
	}
	c.outIndex, c.inIndex = len(from.out), len(to.in)
	from.out, to.in = append(from.out, c), append(to.in, c)
	if to.HasInput = to.HasInput || from != to; from == to {
		to.loops = append(to.loops, c)
	}
	return c
}
