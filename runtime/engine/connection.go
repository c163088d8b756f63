package engine

import (
	"cmp"
	"strconv"
	"strings"

	"millrace.dev/millrace/runtime/flow"
	"millrace.dev/millrace/runtime/store"
)

type connection struct {
	flow.Connection
	from, to *node
	queue    *store.Queue
}

// full reports back pressure. A loop back to the same node never exerts any, or
// the node could not work it off.
func (c *connection) full() bool {
	return c.from != c.to &&
		(c.MaxCount > 0 && c.queue.Len() >= c.MaxCount || c.MaxBytes > 0 && c.queue.Bytes() >= c.MaxBytes)
}

func (c *connection) expired(e *store.Entry, now int64) bool {
	return c.Expiration > 0 && now-e.Created > c.Expiration.Milliseconds()
}

// drained tells the sender that there is more room.
func (c *connection) drained() {
	signal(c.from.room)
	if c.from.blocked.Load() > 0 && !c.full() {
		signal(c.from.wake)
	}
}

// A route is where a relationship leads. With no connection, it is terminated.
type route struct {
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
