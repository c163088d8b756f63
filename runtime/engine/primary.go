package engine

import (
	"context"
	"slices"
	"sync"

	"millrace.dev/millrace/runtime/component"
)

// needsElection reports whether a node runs only while its worker is the primary.
//
// One with input would strand the other workers' FlowFiles, so its connections
// lead to a single worker instead. One that listens on a port is behind a Service,
// which gives each request to one worker, but to any.
func (n *node) needsElection() bool {
	return n.engine.Cluster != nil && n.plan.Schedule.PrimaryOnly && n.definition != nil && !n.HasInput &&
		!slices.ContainsFunc(n.definition.Properties, func(p component.Property) bool { return p.Listens != "" })
}

func (e *Engine) campaign() {
	if e.awaitAdmission() {
		e.Cluster.Campaign(e.listening, e.lead)
	}
}

// lead runs the primary-only sources for one term, and leaves their state for the next.
func (e *Engine) lead(stop, abort context.Context) {
	work, interrupt := context.WithCancel(e.working)
	defer interrupt()
	defer context.AfterFunc(abort, interrupt)()
	var group sync.WaitGroup
	for _, n := range e.nodes {
		if n.elected {
			group.Go(func() { n.serveTerm(stop, work) })
		}
	}
	e.primaryState.keepPushing(stop)
	group.Wait()
	e.primaryState.pushOrReport(abort)
}

// serveTerm makes the component anew, so that it remembers nothing that another
// primary has since outdated, and holds no connection while it is not running.
func (n *node) serveTerm(stop, work context.Context) {
	takeOver := func(ctx context.Context) error {
		if err := n.engine.primaryState.pull(ctx, n.shared, n.firing); err != nil {
			return component.Retry(err)
		}
		ctx, cancel := context.WithTimeout(ctx, startTimeout)
		defer cancel()
		return guard(func() error { return n.open(ctx) })
	}
	if !n.await(stop) || !n.keepTrying(stop, takeOver) {
		return
	}
	defer n.discard(work)
	var tasks sync.WaitGroup
	for range n.concurrency() {
		tasks.Go(func() { n.runTask(stop, work) })
	}
	if n.definition.NewListener != nil {
		n.listen(stop)
	}
	tasks.Wait()
}

// discard stops a component that may be opened again.
func (i *instance) discard(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastChance)
	defer cancel()
	i.stop(ctx)
	i.value = nil
}
