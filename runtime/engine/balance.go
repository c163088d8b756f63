package engine

import (
	"errors"
	"hash/fnv"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/flow"
	"millrace.dev/millrace/runtime/store"
)

const (
	// outboxMark joins a connection's id and a worker's number into the id of a queue.
	outboxMark = "\x00"
	// A worker that refuses a batch is asked again after firstResend, doubling up to lastResend.
	firstResend, lastResend = 20 * time.Millisecond, time.Second
)

// A balancer spreads a connection over the workers. What is meant for another
// waits in an outbox of its own, so that one that is down holds up no other.
type balancer struct {
	turn atomic.Uint32
	// outboxes is indexed by worker. It only grows, under mu, and grown says so.
	outboxes atomic.Pointer[[]*outbox]
	mu       sync.Mutex
	grown    chan struct{}
}

type outbox struct {
	worker int
	queue  *store.Queue
	wake   chan struct{}
	// Round robin passes the worker over until avoidUntil, in Unix milliseconds.
	avoidUntil atomic.Int64
}

// connectionOf returns the id of the connection that a queue belongs to.
func connectionOf(queue string) string {
	id, _, _ := strings.Cut(queue, outboxMark)
	return id
}

// balance gives c a balancer if it needs one, which it also does for what an
// earlier revision left in its outboxes.
func (e *Engine) balance(c *connection, stored []*store.Queue) {
	if e.Cluster == nil {
		c.LoadBalance = ""
	} else if c.to.plan.Schedule.PrimaryOnly && c.from != c.to {
		c.LoadBalance = flow.SingleNode
	}
	last := -1
	for _, q := range stored {
		if suffix, ok := strings.CutPrefix(q.ID(), c.ID+outboxMark); ok {
			worker, _ := strconv.Atoi(suffix)
			last = max(last, worker)
		}
	}
	if c.LoadBalance != "" || last >= 0 {
		c.balancer = &balancer{grown: make(chan struct{}, 1)}
		c.balancer.outboxes.Store(new([]*outbox))
		c.outbox(max(last, 0))
	}
}

func (c *connection) outboxes() []*outbox {
	if c.balancer == nil {
		return nil
	}
	return *c.balancer.outboxes.Load()
}

func (c *connection) outbox(worker int) *outbox {
	if all := c.outboxes(); worker < len(all) {
		return all[worker]
	}
	b := c.balancer
	b.mu.Lock()
	defer b.mu.Unlock()
	all := slices.Clone(c.outboxes())
	for n := len(all); n <= worker; n++ {
		queue := c.to.engine.Store.Queue(c.ID + outboxMark + strconv.Itoa(n))
		all = append(all, &outbox{worker: n, queue: queue, wake: make(chan struct{}, 1)})
	}
	b.outboxes.Store(&all)
	signal(b.grown)
	return all[worker]
}

// destination returns the queue that a FlowFile enters c by.
func (c *connection) destination(f *component.FlowFile) *store.Queue {
	if c.LoadBalance == "" {
		return c.queue
	}
	self, workers := c.to.engine.place()
	worker := 0
	switch {
	case c.LoadBalance == flow.RoundRobin:
		worker = c.nextInTurn(self, workers)
	case c.LoadBalance == flow.SingleNode:
	case workers == 0:
		return c.outbox(self).queue // to wait until there is a way to choose
	default:
		value, _ := f.Attribute(c.PartitionAttribute)
		worker = partition(value, workers)
	}
	if worker == self {
		return c.queue
	}
	return c.outbox(worker).queue
}

func (c *connection) nextInTurn(self, workers int) int {
	for range workers {
		worker := int(c.balancer.turn.Add(1) % uint32(workers))
		if worker == self || c.outbox(worker).avoidUntil.Load() <= time.Now().UnixMilli() {
			return worker
		}
	}
	return self
}

// partition is a consistent hash: one more worker takes an equal share from each
// of the others, and no other value moves.
func partition(value string, workers int) (chosen int) {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(value)) // a hash cannot fail
	var draws rand.PCG
	draws.Seed(hash.Sum64(), 0)
	for n := 1; n < workers; n++ {
		if draws.Uint64()%uint64(n+1) == 0 {
			chosen = n
		}
	}
	return chosen
}

// keepBalancing runs a sender for each outbox.
func (c *connection) keepBalancing() {
	e := c.to.engine
	for running := 0; ; {
		for _, o := range c.outboxes()[running:] {
			running++
			e.tasks.Go(func() { c.keepSending(o) })
		}
		select {
		case <-c.balancer.grown:
		case <-e.scheduling.Done():
			return
		}
	}
}

func (c *connection) keepSending(o *outbox) {
	e := c.to.engine
	var refusal error
	for rest := firstResend; e.scheduling.Err() == nil; {
		now := time.Now().UnixMilli()
		if due := o.queue.Due(); due > now {
			refusal = nil
			select {
			case <-o.wake:
			case <-time.After(time.Duration(min(due-now, time.Hour.Milliseconds())) * time.Millisecond):
			case <-e.scheduling.Done():
			}
			continue
		}
		if _, workers := e.place(); workers == 0 && c.LoadBalance == flow.PartitionByAttribute {
			sleep(e.scheduling, lastResend/4)
			continue
		}
		sent, err := c.sendBatch(o, refusal)
		if err == nil {
			if sent {
				rest, refusal = firstResend, nil
			}
			continue
		}
		if !errors.Is(err, component.ErrBackPressure) && !errors.Is(err, ErrLeaving) && rest == lastResend {
			c.faults.report("Cannot reach a worker", "connection", c.Name, "worker", o.worker, "error", err)
		}
		o.avoidUntil.Store(time.Now().Add(2 * rest).UnixMilli())
		sleep(e.scheduling, rest)
		rest, refusal = min(2*rest, lastResend), err
	}
}

// sendBatch sends the front of an outbox, except what now belongs elsewhere,
// given the worker's last refusal. It reports whether the worker took anything.
func (c *connection) sendBatch(o *outbox, refusal error) (sent bool, err error) {
	e := c.to.engine
	defer c.drained()
	defer c.arrived()
	entries, err := takeBatch(o.queue, time.Now().UnixMilli())
	_, workers := e.place()
	reachable := o.worker < workers && (refusal == nil || errors.Is(refusal, component.ErrBackPressure))
	var tx store.Tx
	entries = slices.DeleteFunc(entries, func(entry *store.Entry) bool {
		to := o.queue
		switch {
		case errors.Is(refusal, ErrNoConnection) && e.draining.Load():
			to = c.queue // the update has removed it there, so this is the last place to finish
		case c.LoadBalance != flow.RoundRobin || !reachable:
			to = c.destination(&entry.FlowFile)
		}
		if to != o.queue {
			tx.Add(to, &store.Entry{FlowFile: entry.FlowFile, Queued: entry.Queued})
			tx.Remove(entry)
		}
		return to != o.queue
	})
	err = errors.Join(err, e.Store.Commit(&tx))
	if len(entries) == 0 {
		return false, err
	}
	return true, errors.Join(err, e.ship(e.working, o.worker, Transfer{Connection: c.ID, Draining: e.draining.Load()}, entries))
}
