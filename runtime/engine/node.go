package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/flow"
	"millrace.dev/millrace/runtime/store"
)

// A node is a processor, funnel or port in its place in the flow.
type node struct {
	*instance
	plan    flow.Node
	cron    flow.Cron
	in, out []*connection
	// loops are the connections that are in both.
	loops  []*connection
	routes map[string]*route
	// failure is the route of that name, if there is one.
	failure *route

	// wake rouses one sleeping task, and room one that is waiting for its takers.
	wake, room chan struct{}
	// blocked counts the tasks that are waiting for room downstream.
	blocked atomic.Int32
	// Unix milliseconds: no trigger before restUntil, and one at wakeAt unless it is 0.
	restUntil, wakeAt atomic.Int64
	// turn rotates the incoming connections, so that none starves.
	turn atomic.Uint32
	// dryAt is one more than the engine's moves when this source last found nothing.
	dryAt atomic.Int64
	// lastErr is what the latest trigger failed with, and setback the latest error that left input queued.
	lastErr, setback atomic.Pointer[error]
	// failingSince is when the triggers began to fail without trying any FlowFile, or 0.
	failingSince atomic.Int64

	// flushing asks a task to flush. flushedAt is like dryAt, for the last flush.
	flushing  atomic.Bool
	flushedAt atomic.Int64
	faults    reporter

	// valve is set for a port that a group's limits apply to, and within lists the groups with limits around the node.
	valve  *valve
	within []*valve
	// In a cluster, shared holds the node's cluster state, and firing an elected one's last firing.
	shared, firing *replica

	// stateMu is held by the session that is using the state.
	stateMu sync.Mutex
	heldMu  sync.Mutex
	held    map[*claim]bool
}

func newNode(i *instance, planned flow.Node) *node {
	return &node{
		instance: i, plan: planned, routes: map[string]*route{}, held: map[*claim]bool{}, faults: reporter{log: i.Log, board: i.board},
		wake: make(chan struct{}, 1), room: make(chan struct{}, 1),
	}
}

// route returns the named route, making it if need be. It is for building only.
func (n *node) route(name string) *route {
	if n.routes[name] == nil {
		n.routes[name] = &route{name: name}
	}
	return n.routes[name]
}

// verifyRoutes refuses a relationship that leads nowhere. The compiler has too,
// unless the type is one that only this worker knows.
func (n *node) verifyRoutes(config *component.Config) error {
	var errs []error
	for _, r := range config.Relationships() {
		if n.routes[r.Name] == nil && !r.Optional {
			errs = append(errs, fmt.Errorf("relationship %q leads nowhere; connect it, or list it in autoTerminate", r.Name))
			continue
		}
		if route := n.route(r.Name); strings.EqualFold(r.Name, "failure") && n.failure == nil {
			n.failure = route
		}
	}
	return errors.Join(errs...)
}

// concurrency returns the number of tasks, which is 0 for a node that is never triggered.
func (n *node) concurrency() int {
	switch d := n.definition; {
	case n.plan.Disabled:
		return 0
	case d == nil:
		return min(len(n.out), len(n.in), 1)
	case d.NewListener != nil, !n.isSource() && len(n.in) == 0:
		return 0
	case d.Serial:
		return 1
	}
	return max(n.plan.Schedule.Concurrency, 1)
}

// isSource reports whether the node runs on its schedule rather than on arrivals.
func (n *node) isSource() bool {
	d := n.definition
	return !n.HasInput && d != nil && d.NewProcessor != nil && d.Input != component.InputRequired
}

func (n *node) backPressured() bool {
	if n.definition != nil && n.definition.AnyDestination && len(n.out) > 0 {
		return !slices.ContainsFunc(n.out, func(c *connection) bool { return !c.full() })
	}
	return slices.ContainsFunc(n.out, (*connection).full)
}

// inputs returns the connections to take from. While a loop is full, nothing new
// is let in, so that back pressure reaches upstream.
func (n *node) inputs() []*connection {
	if slices.ContainsFunc(n.loops, func(c *connection) bool { return c.exceeds(c.waiting()) }) {
		return n.loops
	}
	return n.in
}

// inputDue returns the earliest time at which there may be something to take.
func (n *node) inputDue() int64 {
	due := int64(store.Never)
	for _, c := range n.inputs() {
		due = min(due, c.queue.Due())
	}
	return due
}

func (n *node) restTill(t int64) {
	for old := n.restUntil.Load(); old < t && !n.restUntil.CompareAndSwap(old, t); old = n.restUntil.Load() {
		continue
	}
}

func (n *node) heldCount() int {
	n.heldMu.Lock()
	defer n.heldMu.Unlock()
	return len(n.held)
}

// passRoute is the one relationship of a funnel or a port.
const passRoute = ""

type passThrough struct{}

func (passThrough) Transform(_ context.Context, s component.Session, f *component.FlowFile) error {
	s.Transfer(f, passRoute)
	return nil
}
