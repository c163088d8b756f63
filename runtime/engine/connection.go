package engine

import (
	"cmp"
	"strconv"
	"strings"
	"sync/atomic"

	"millrace.dev/millrace/runtime/flow"
	"millrace.dev/millrace/runtime/store"
)

type connection struct {
	flow.Connection
	from, to *node
	queue    *store.Queue
	// balancer is nil if every FlowFile stays on this worker.
	balancer *balancer
	faults   reporter
	// outIndex and inIndex are its places in from.out and to.in.
	outIndex, inIndex int
	entered, left     counter
	// lagging is set while its taker is too slow to be waited for.
	lagging atomic.Bool
	// wanted is how many FlowFiles the taker last asked for.
	wanted atomic.Int64
}

// full reports back pressure. A loop back to the same node never rests it, or the
// node could not work it off; see [node.inputs].
func (c *connection) full() bool {
	return c.from != c.to && c.exceeds(c.waiting())
}

func (c *connection) waiting() (count, bytes int64) {
	count, bytes = c.queue.Len(), c.queue.Bytes()
	for _, o := range c.outboxes() {
		count, bytes = count+o.queue.Len(), bytes+o.queue.Bytes()
	}
	return count, bytes
}

func (c *connection) exceeds(count, bytes int64) bool {
	return c.MaxCount > 0 && count >= c.MaxCount || c.MaxBytes > 0 && bytes >= c.MaxBytes
}

// arrived wakes whoever takes what is waiting.
func (c *connection) arrived() {
	if c.queue.Len() > 0 {
		signal(c.to.wake)
	}
	for _, o := range c.outboxes() {
		if o.queue.Len() > 0 {
			signal(o.wake)
		}
	}
}

func (c *connection) expired(e *store.Entry, now int64) bool {
	return c.Expiration > 0 && now-e.Created > c.Expiration.Milliseconds()
}

// drained tells the sender that there is more room.
func (c *connection) drained() {
	signal(c.from.room)
	if c.from == c.to || c.from.blocked.Load() > 0 && !c.full() {
		signal(c.from.wake)
	}
}

// A route is where a relationship leads. With no connection, it is terminated.
type route struct {
	name        string
	connections []*connection
	retried     bool
}

func prioritize(prioritizers []flow.Prioritizer) func(a, b *store.Entry) int {
	return func(a, b *store.Entry) (order int) {
		for _, p := range prioritizers {
			switch p {
			case flow.FirstInFirstOut:
				return 0 // which leaves it to the order of arrival
			case flow.OldestFirst:
				order = cmp.Compare(a.LineageStart, b.LineageStart)
			case flow.NewestFirst:
				order = cmp.Compare(b.LineageStart, a.LineageStart)
			case flow.PriorityAttribute:
				order = priorityOf(a).compare(priorityOf(b))
			}
			if order != 0 {
				break
			}
		}
		return order
	}
}

// A priority sorts as NiFi's does: numbers from the lowest, then text, then none.
type priority struct {
	rank   int
	number int64
	text   string
}

func priorityOf(e *store.Entry) priority {
	text, ok := e.Attributes.Get("priority")
	if !ok {
		return priority{rank: 2}
	}
	if number, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64); err == nil {
		return priority{number: number}
	}
	return priority{rank: 1, text: text}
}

func (p priority) compare(other priority) int {
	return cmp.Or(cmp.Compare(p.rank, other.rank), cmp.Compare(p.number, other.number), cmp.Compare(p.text, other.text))
}
