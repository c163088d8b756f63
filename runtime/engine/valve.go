package engine

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/flow"
)

// valveCheck is how soon a port notices that its group was emptied by other
// means than a processor, such as expiry.
const valveCheck = time.Second

// A valve works the ports of a group that takes one FlowFile, or one batch, at a time.
type valve struct {
	group            flow.Group
	engine           *Engine
	entrances, exits []*node
	// working are the connections inside the group, except the waiting ones, which lead to its exits.
	working, waiting []*connection

	// A link leads from an exit straight to a group that takes batches. A batch
	// crosses whole: it is all released before any is admitted, and all admitted
	// before the next is released.
	linksIn, linksOut []*connection

	// mu is held by the port that is running.
	mu                   sync.Mutex
	admitting, releasing atomic.Bool
	// counts are the attributes of the batch that is being released.
	counts map[string]string
}

func (e *Engine) fitValves(groups []flow.Group) {
	parents := map[string]string{}
	for _, g := range groups {
		parents[g.ID] = g.Parent
	}
	for _, g := range groups {
		if g.Concurrency == "" {
			continue
		}
		v := &valve{group: g, engine: e}
		for _, n := range e.nodes {
			for id := n.plan.Group; id != ""; id = parents[id] {
				if id == g.ID {
					v.include(n)
				}
			}
		}
	}
	for _, c := range e.connections {
		from, to := c.from.valve, c.to.valve
		if from != nil && to != nil && from != to && c.from.plan.Kind == flow.OutputPort &&
			c.to.plan.Kind == flow.InputPort && to.group.Concurrency == flow.SingleBatch {
			from.linksOut, to.linksIn = append(from.linksOut, c), append(to.linksIn, c)
			c.MaxCount, c.MaxBytes = 0, 0
		}
	}
}

func (v *valve) include(n *node) {
	n.within = append(n.within, v)
	switch own := n.plan.Group == v.group.ID; {
	case own && n.plan.Kind == flow.InputPort:
		n.valve, v.entrances = v, append(v.entrances, n)
	case own && n.plan.Kind == flow.OutputPort && v.group.BatchOutput:
		n.valve, n.value = v, v
		v.exits, v.waiting = append(v.exits, n), append(v.waiting, n.in...)
		for _, c := range n.in {
			c.MaxCount, c.MaxBytes = 0, 0 // or a larger batch could never finish
		}
	default:
		v.working = append(v.working, n.in...)
	}
}

func total(census map[string]int64, connections []*connection) (n int64) {
	for _, c := range connections {
		n += census[c.ID]
	}
	return n
}

// isOpen reports whether a port may pass FlowFiles now.
func (v *valve) isOpen(port *node) bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.allows(port, v.engine.census())
}

func (v *valve) allows(port *node, census map[string]int64) bool {
	if port.plan.Kind == flow.InputPort {
		return v.admitting.Load() || total(census, v.working)+total(census, v.waiting) == 0 &&
			!slices.ContainsFunc(v.linksIn, func(c *connection) bool { return c.from.valve.releasing.Load() })
	}
	return v.releasing.Load() || !v.admitting.Load() && total(census, v.working)+total(census, v.linksOut) == 0 &&
		!slices.ContainsFunc(v.linksOut, func(c *connection) bool { return c.to.valve.admitting.Load() })
}

// pass triggers a port, if it is still open.
func (v *valve) pass(t *task) outcome {
	v.mu.Lock()
	defer v.mu.Unlock()
	defer v.wake()
	switch census := v.engine.census(); {
	case !v.allows(t.node, census):
		return outcome{setAside: true}
	case t.plan.Kind == flow.OutputPort && !v.releasing.Load():
		v.releasing.Store(true)
		v.counts = map[string]string{}
		for _, exit := range v.exits {
			name := strings.TrimPrefix(exit.plan.Name, v.group.Name+"/")
			v.counts["batch.output."+name] = strconv.FormatInt(total(census, exit.in), 10)
		}
	case t.plan.Kind == flow.OutputPort:
	case v.group.Concurrency == flow.SingleBatch:
		v.admitting.Store(true)
	default:
		t.batch = 1
	}
	result := t.trigger(t.work)
	census := v.engine.census()
	if total(census, v.waiting) == 0 {
		v.releasing.Store(false)
	}
	if !slices.ContainsFunc(v.entrances, func(n *node) bool { return n.concurrency() > 0 && n.inputDue() == 0 }) {
		v.admitting.Store(false)
	}
	for _, c := range slices.Concat(v.linksIn, v.linksOut) {
		c.from.valve.wake()
		c.to.valve.wake()
	}
	return result
}

// Transform is the work of an exit.
func (v *valve) Transform(_ context.Context, s component.Session, f *component.FlowFile) error {
	for key, count := range v.counts {
		f.Set(key, count)
	}
	s.Transfer(f, passRoute)
	return nil
}

func (v *valve) wake() {
	for _, ports := range [...][]*node{v.entrances, v.exits} {
		for _, port := range ports {
			signal(port.wake)
		}
	}
}
