// Package engine runs a compiled flow: it starts the components, schedules the
// processors, and turns their sessions into commits of the store.
//
// Each processor has one goroutine for each of its concurrent tasks. A task
// sleeps until a FlowFile arrives, room appears downstream or its schedule comes
// round, and then handles a batch in one session. Only the edges of the flow
// wait for the disk: a source before it acknowledges, and a sink within itself.
//
// Given a [Cluster], the engine is one of several workers: it runs primary-only
// sources term by term, replicates cluster state, and sends the FlowFiles of
// load-balanced connections. [Engine.Drain] begins its orderly departure.
package engine

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/flow"
	"millrace.dev/millrace/runtime/provenance"
	"millrace.dev/millrace/runtime/store"
)

// Options are what an engine runs on.
type Options struct {
	Registry *component.Registry
	// Store must stay open until Stop has returned.
	Store *store.Store
	// Dir holds the components' own directories.
	Dir string
	Log *slog.Logger
	// Cluster is nil for an engine that runs alone.
	Cluster Cluster
	// Closed keeps new data out, from sources and other workers, until [Engine.Admit].
	Closed bool
	// Provenance is nil for an engine that records none.
	Provenance *provenance.Log
}

// An Engine runs one plan, once: Start, then Run or RunUntilIdle, then Stop.
type Engine struct {
	Options
	outline     *flow.Plan
	secrets     secrets
	mask        *strings.Replacer
	services    []*instance
	nodes       []*node
	connections []*connection

	// Stopping takes three steps: listeners close, then no more work is begun,
	// and at last the work still in progress is interrupted.
	listening, scheduling, working phase
	listeners, tasks               sync.WaitGroup
	// failed ends, with a cause, when the engine cannot go on.
	failed context.Context
	fail   context.CancelCauseFunc

	// primaryState is the cluster state of the primary-only sources, and workerState the rest.
	primaryState, workerState *replicaSet
	// admission ends when data may come in, and present when Stop is called.
	admission, present phase
	// feeding counts the goroutines that may yet bring data from a source.
	feeding  atomic.Int32
	draining atomic.Bool
	// dispose is set once the queues are being handed off or dropped.
	dispose atomic.Pointer[func(*store.Queue, []*store.Entry) error]
	// departure holds the goroutines that drain and hand off.
	departure sync.WaitGroup
	// intake is held, shared, while a batch from another worker is being stored.
	intake sync.RWMutex

	mu      sync.Mutex
	started []*instance

	// untilIdle makes sources run regardless of their schedules until they are dry.
	untilIdle bool
	// reclaimedAt is one more than the moves when that run last made room.
	reclaimedAt int64
	// Counts of sessions: all that have begun, those in progress, and those that
	// have moved a FlowFile.
	sessions, busy, moves atomic.Int64
	// received and ended count what has entered and left the flow since it began.
	received, ended counter
	began           time.Time
}

type phase struct {
	context.Context
	end context.CancelFunc
}

func newPhase() phase {
	ctx, end := context.WithCancel(context.Background())
	return phase{ctx, end}
}

// New prepares an engine. Nothing runs until Start.
func New(plan *flow.Plan, options Options) (*Engine, error) {
	plan, err := plan.Complete(options.Registry)
	if err != nil {
		return nil, err
	}
	e := &Engine{Options: options, secrets: secretsOf(plan), listening: newPhase(), scheduling: newPhase(), working: newPhase()}
	e.outline, e.mask, e.began = plan.Outline(), e.secrets.replacer(), time.Now()
	e.failed, e.fail = context.WithCancelCause(context.Background())
	e.Log = slog.New(maskingHandler{options.Log.Handler(), e.mask})
	e.primaryState, e.workerState = e.newReplicaSet(true), e.newReplicaSet(false)
	if e.admission, e.present = newPhase(), newPhase(); !e.Closed {
		e.Admit()
	}
	e.feeding.Add(1) // until launch has counted the sources
	if err := e.build(plan); err != nil {
		return nil, err
	}
	return e, e.rememberNames()
}

// Start starts the services and processors, and opens the listeners. It fails
// if any is misconfigured. One whose back end is down is left for Run to retry.
func (e *Engine) Start(ctx context.Context) error {
	var errs []error
	for _, i := range e.instances() {
		var retry *component.RetryError
		if err := i.start(ctx); errors.As(err, &retry) {
			i.Log.Warn("Cannot start yet, and will try again", "error", err)
		} else if err != nil && !errors.Is(err, errDependency) {
			errs = append(errs, fmt.Errorf("%s: %w", i, err))
		}
	}
	if err := errors.Join(errs...); err != nil {
		return e.masked(err)
	}
	for _, n := range e.nodes {
		if n.definition != nil && n.definition.NewListener != nil && !n.elected {
			e.listeners.Go(e.feed(func() { n.listen(e.listening) }))
		}
	}
	e.reportUnconnected()
	return nil
}

// Run processes FlowFiles until ctx ends, and returns early if it cannot go on.
func (e *Engine) Run(ctx context.Context) error {
	e.launch()
	select {
	case <-ctx.Done():
	case <-e.failed.Done():
	case <-e.Store.Done():
	}
	return e.err()
}

func (e *Engine) err() error {
	if err := context.Cause(e.failed); err != nil {
		return e.masked(err)
	}
	return e.Store.Err()
}

func (e *Engine) launch() {
	for _, i := range e.instances() {
		if !i.isReady() {
			e.tasks.Go(func() { i.keepTrying(e.scheduling, i.start) })
		}
	}
	for _, n := range e.nodes {
		for range n.concurrency() {
			switch {
			case n.elected:
			case n.isSource():
				e.tasks.Go(e.feed(func() { n.runTask(e.listening, e.working) }))
			default:
				e.tasks.Go(func() { n.runTask(e.scheduling, e.working) })
			}
		}
	}
	if slices.ContainsFunc(e.nodes, func(n *node) bool { return n.elected }) {
		e.tasks.Go(e.feed(e.campaign))
	}
	for _, c := range e.connections {
		if c.balancer != nil {
			e.tasks.Go(c.keepBalancing)
		}
	}
	e.tasks.Go(func() {
		e.workerState.keepPushing(e.scheduling)
		e.workerState.pushOrReport(e.working)
	})
	e.feeding.Add(-1)
	e.tasks.Go(e.keepSweeping)
}

// Ready reports whether the flow is accepting data on all its listeners.
func (e *Engine) Ready() bool {
	return e.listening.Err() == nil && e.isAdmitted() && !e.draining.Load() && !slices.ContainsFunc(e.nodes, func(n *node) bool {
		return n.definition != nil && n.definition.NewListener != nil && !n.isReady()
	})
}

// Stop lets the work in progress finish until ctx ends, interrupts what is left,
// and stops the components. Queued and held FlowFiles stay in the store.
func (e *Engine) Stop(ctx context.Context) error {
	defer context.AfterFunc(ctx, e.working.end)()
	defer e.working.end()
	e.present.end()
	e.listening.end()
	finished := waitFor(ctx, &e.listeners)
	e.scheduling.end()
	if !waitFor(ctx, &e.tasks) || !finished || !waitFor(ctx, &e.departure) {
		return errors.New("a processor did not stop when interrupted; its FlowFiles will be replayed")
	}

	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastChance)
	defer cancel()
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, i := range slices.Backward(e.started) {
		i.stop(ctx)
	}
	return nil
}

// lastChance is how long Stop waits for what it has interrupted.
const lastChance = 2 * time.Second

func waitFor(ctx context.Context, group *sync.WaitGroup) bool {
	done := make(chan struct{})
	go func() {
		group.Wait()
		close(done)
	}()
	select {
	case <-done:
		return true
	case <-ctx.Done():
	}
	select {
	case <-done:
		return true
	case <-time.After(lastChance):
		return false
	}
}

// instances returns what has to be started, in an order that works.
func (e *Engine) instances() (all []*instance) {
	for _, i := range e.services {
		if !i.onDemand {
			all = append(all, i)
		}
	}
	for _, n := range e.nodes {
		if n.definition != nil {
			all = append(all, n.instance)
		}
	}
	return all
}

func (e *Engine) reportUnconnected() {
	for _, b := range e.Backlogs() {
		if b.Removed {
			e.Log.Warn("FlowFiles are queued in a connection that the flow no longer has; they are kept until it is put back",
				"connection", b.Name, "flowFiles", b.FlowFiles)
		}
	}
}

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
