package cache

import (
	"container/heap"
	"context"
	"fmt"
	"strconv"
	"strings"

	"millrace.dev/millrace/runtime/component"
)

// version begins each stored value, which goes on with the entry's tick, a space and its value.
const version = "1 "

// A table is the server on the worker that keeps the entries. They are its local
// state, and it has an index of them in the order of their eviction.
type table struct {
	inlet    component.Inlet
	capacity int
	maxSize  int64

	// turn is held through each call, sync included, so that nobody reads what a
	// crash could take back. It is a channel so that a caller can give up.
	turn chan struct{}
	// entries is nil until it is loaded, and again when it may differ from the state.
	entries map[string]*entry
	order   order
	clock   int64
}

type entry struct {
	key, value string
	// tick is when it was added or, if reads count, last used.
	tick, uses int64
	position   int
}

func newTable(c *component.Config) *table {
	return &table{
		inlet: c.Inlet, capacity: c.Int("Maximum Cache Entries"), maxSize: c.Size("Maximum Read Size"),
		turn: make(chan struct{}, 1), order: order{strategy: c.Text("Eviction Strategy")},
	}
}

func (t *table) Start(ctx context.Context) error {
	_, err := t.serve(ctx, request{})
	return err
}

func (t *table) serve(ctx context.Context, r request) (answer reply, err error) {
	select {
	case t.turn <- struct{}{}:
		defer func() { <-t.turn }()
	case <-ctx.Done():
		return answer, ctx.Err()
	}
	if t.entries == nil || len(r.Changes) > 0 {
		if err := t.inlet.Accept(ctx, func(s component.Session) error {
			state := s.State(component.Local)
			if err := t.load(state); err != nil {
				return err
			}
			for _, change := range r.Changes {
				answer.Outcomes = append(answer.Outcomes, t.apply(state, change))
			}
			return nil
		}); err != nil {
			t.entries = nil
			return reply{}, err
		}
	}
	answer.Values = make([]string, len(r.Keys))
	for i, key := range r.Keys {
		if e := t.entries[key]; e != nil {
			answer.Values[i] = e.value
			t.use(e)
		}
	}
	return answer, nil
}

func (t *table) load(state component.State) error {
	if t.entries != nil {
		return nil
	}
	t.entries, t.order.entries = map[string]*entry{}, nil
	for key, stored := range state.All() {
		rest, known := strings.CutPrefix(stored, version)
		number, value, _ := strings.Cut(rest, " ")
		tick, err := strconv.ParseInt(number, 10, 64)
		if !known || err != nil {
			return fmt.Errorf("the stored entry %.40q is in an unknown format; use the Millrace that wrote it, or clear the service's state", key)
		}
		t.add(&entry{key: key, value: value, tick: tick})
		t.clock = max(t.clock, tick)
	}
	t.shrink(state, t.capacity)
	return nil
}

func (t *table) apply(state component.State, c Change) Outcome {
	e, old := t.entries[c.Key], ""
	if e != nil {
		old = e.value
	}
	switch {
	case int64(max(len(c.Key), len(c.New))) > t.maxSize:
		return TooLarge
	case !c.Always && c.Old != old:
		return Conflict
	case c.New == "":
		if e != nil {
			t.remove(state, e)
		}
		return Made
	case e == nil:
		t.shrink(state, t.capacity-1)
		t.clock++
		e = &entry{key: strings.Clone(c.Key), tick: t.clock}
		t.add(e)
	default:
		t.use(e)
	}
	stored := version + strconv.FormatInt(e.tick, 10) + " " + c.New
	// The state and the index share one copy.
	e.value = stored[len(stored)-len(c.New):]
	state.Set(e.key, stored)
	return Made
}

func (t *table) add(e *entry) {
	t.entries[e.key] = e
	heap.Push(&t.order, e)
}

func (t *table) remove(state component.State, e *entry) {
	heap.Remove(&t.order, e.position)
	delete(t.entries, e.key)
	state.Delete(e.key)
}

func (t *table) shrink(state component.State, size int) {
	for len(t.entries) > size {
		t.remove(state, t.order.entries[0])
	}
}

func (t *table) use(e *entry) {
	switch t.order.strategy {
	case leastFrequent:
		e.uses++
	case leastRecent:
		t.clock++
		e.tick = t.clock
	}
	heap.Fix(&t.order, e.position)
}

// An order is a heap with the next entry to evict on top.
type order struct {
	strategy string
	entries  []*entry
}

func (o *order) Len() int { return len(o.entries) }

func (o *order) Less(i, j int) bool {
	a, b := o.entries[i], o.entries[j]
	return a.uses < b.uses || a.uses == b.uses && a.tick < b.tick
}

func (o *order) Swap(i, j int) {
	o.entries[i], o.entries[j] = o.entries[j], o.entries[i]
	o.entries[i].position, o.entries[j].position = i, j
}

func (o *order) Push(added any) {
	e := added.(*entry)
	e.position, o.entries = len(o.entries), append(o.entries, e)
}

func (o *order) Pop() any {
	last := len(o.entries) - 1
	e := o.entries[last]
	o.entries[last], o.entries = nil, o.entries[:last]
	return e
}
