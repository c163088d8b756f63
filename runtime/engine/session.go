package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/store"
)

var errUnsettled = errors.New("the processor took a FlowFile and did not say where it goes")

// A claim is an input that a processor has taken. Its entry stays in the store
// until the claim is settled and committed.
type claim struct {
	// file is the processor's copy.
	file  component.FlowFile
	entry *store.Entry
	from  *connection
	fate  fate
	// generation rises each time that the outputs made so far are discarded.
	generation uint32
	// faults is the entry's count of read faults when it was taken.
	faults uint32
	// sound is set once a transformer has done with it and met no such fault.
	sound bool
	// active is set while the claim is part of a session.
	active bool
	// traced is set once the FlowFile itself is among the delivered outputs.
	traced bool
}

// A fate is what becomes of a claim when its session commits.
type fate uint8

const (
	unsettled fate = iota
	consumed       // it ends here; any transfer of it is among the outputs
	held
	requeued  // back to its queue as the processor left it
	untouched // back to its place as it came
	penalized // back to its queue as it came, to wait
	retried   // likewise, counting an attempt
)

func (c *claim) unreadable() bool { return !c.sound && c.entry.ReadFaults() != c.faults }

// changed reports whether the processor's copy differs from what is stored.
func (c *claim) changed() bool {
	return c.file.Attributes != c.entry.Attributes || !c.file.Content.Same(c.entry.Content)
}

// An output is a FlowFile on its way to a route.
type output struct {
	// entry is nil if the route is terminated.
	entry      *store.Entry
	route      *route
	origin     *claim
	generation uint32
	penalized  bool
	likeness
}

func (o *output) discarded() bool { return o.origin != nil && o.origin.generation != o.generation }

// A session implements [component.Session]. It is reused, to keep its buffers.
type session struct {
	node *node
	// now is when it began, in Unix milliseconds.
	now     int64
	began   time.Time
	claims  []*claim
	outputs []output
	writers []*store.Writer
	changes []store.StateChange
	// view holds the changes by owner and key, once the session has locked the state.
	view                     map[[2]string]component.Change
	afterSync                []func(context.Context) error
	afterRollback            []func()
	durable, yielded, rushed bool
	// intake is set in a listener's session, and hushed if its commit is to wake nobody.
	intake, hushed bool
	// refreshed is set once the session has read the cluster's state.
	refreshed bool
	// err is a misuse or a fault that rules out committing.
	err     error
	outcome outcome

	// published and checked are how far Publish and fault have got.
	published, checked int
	unpublishedBytes   int64

	spare   []claim
	entries []*store.Entry
	tx      store.Tx
	trace   trace
}

func (s *session) begin(n *node) {
	s.began = time.Now()
	s.node, s.now, s.outcome, s.yielded = n, s.began.UnixMilli(), outcome{}, false
	s.trace.begin(n)
}

// reset lets go of everything but the buffers and the outcome.
func (s *session) reset() {
	for _, w := range s.writers {
		w.Release()
	}
	if s.view != nil {
		s.node.stateMu.Unlock()
	}
	*s = session{
		node: s.node, outcome: s.outcome, tx: s.tx, trace: s.trace,
		claims: emptied(s.claims), outputs: emptied(s.outputs), spare: emptied(s.spare), entries: s.entries,
	}
}

func emptied[T any](buffer []T) []T {
	const keep = 4096
	if clear(buffer); cap(buffer) > keep {
		return nil
	}
	return buffer[:0]
}

func (s *session) Get(limit int) []*component.FlowFile {
	// Each claim is allocated alone, or one that is held would keep its neighbours in memory.
	claims := s.take(limit, func() *claim { return new(claim) })
	files := make([]*component.FlowFile, len(claims))
	for i, c := range claims {
		files[i] = &c.file
	}
	return files
}

// take claims up to limit FlowFiles, dropping any that have expired.
func (s *session) take(limit int, newClaim func() *claim) []*claim {
	n, now := s.node, time.Now().UnixMilli()
	in, start := n.inputs(), len(s.claims)
	turn := int(n.turn.Add(1) % uint32(max(len(in), 1)))
	for i := 0; i < len(in) && len(s.claims)-start < limit; i++ {
		from := in[(turn+i)%len(in)]
		if from.queue.Len() == 0 {
			continue
		}
		from.wanted.Store(int64(limit))
		entries, err := from.queue.Take(s.entries, limit-len(s.claims[start:]), now)
		if err != nil {
			n.faults.report("Could not read a queue", "connection", from.Name, "error", err)
			n.setback.Store(new(err))
			s.Yield()
		}
		for _, e := range from.dropExpired(entries, now) {
			c := newClaim()
			c.file = e.FlowFile
			c.file.Origin, c.entry, c.from, c.faults, c.active = c, e, from, e.ReadFaults(), true
			s.claims = append(s.claims, c)
		}
		s.entries = emptied(entries)
		from.drained()
	}
	if len(s.claims) > start && n.definition != nil && n.definition.SyncedInput {
		if err := n.engine.Store.Sync(n.engine.working); err != nil {
			s.err = err
			return nil
		}
	}
	return s.claims[start:]
}

// origin returns the claim that f is or descends from, and whether it is f's own.
func (s *session) origin(f *component.FlowFile) (c *claim, own bool) {
	if c, _ = f.Origin.(*claim); c == nil || c.entry == nil {
		return nil, false
	}
	return c, c.entry.ID == f.ID
}

// input returns f's own claim, drawing one that was held into this session.
func (s *session) input(f *component.FlowFile) *claim {
	c, own := s.origin(f)
	if !own {
		return nil
	}
	if !c.active {
		c.active, s.claims = true, append(s.claims, c)
	}
	return c
}

func (s *session) settle(f *component.FlowFile, fate fate) {
	c := s.input(f)
	switch {
	case c == nil && fate != consumed:
		s.err = errors.New("the processor tried to keep or requeue a FlowFile that it had not taken")
	case c == nil:
	case c.fate != unsettled && c.fate != held:
		s.err = errors.New("the processor settled one FlowFile twice")
	default:
		if c.fate = fate; fate != consumed {
			c.file = *f
			c.file.Content = s.stored(f.Content)
		}
	}
}

func (s *session) Remove(f *component.FlowFile)  { s.settle(f, consumed) }
func (s *session) Requeue(f *component.FlowFile) { s.settle(f, requeued) }
func (s *session) Hold(f *component.FlowFile)    { s.settle(f, held) }

func (s *session) Transfer(f *component.FlowFile, relationship string) {
	r := s.node.routes[relationship]
	if r == nil {
		s.err = fmt.Errorf("the processor has no relationship %q", relationship)
		return
	}
	s.settle(f, consumed)
	s.send(f, r)
}

func (s *session) send(f *component.FlowFile, r *route) {
	// Outputs and claims are filled in where they lie, since copying them is much of a hop's cost.
	s.outputs = append(s.outputs, output{})
	o := &s.outputs[len(s.outputs)-1]
	o.route, o.penalized = r, f.Penalized
	o.id, o.attributes, o.size = f.ID, f.Attributes, f.Content.Size()
	if o.origin, _ = s.origin(f); o.origin != nil {
		o.generation, o.contentChanged = o.origin.generation, !f.Content.Same(o.origin.entry.Content)
	} else {
		o.parents, _ = f.Origin.(*component.Parents)
	}
	if len(r.connections) > 0 {
		o.entry = s.tx.NewEntry(f)
		if s.unpublishedBytes += o.size; o.size > store.InlineLimit {
			o.entry.Content = s.stored(f.Content)
		}
	}
}

// stored moves large content out of memory.
func (s *session) stored(content component.Content) component.Content {
	if blob, _ := content.Stored(); blob != nil || content.Size() <= store.InlineLimit {
		return content
	}
	w, content, err := s.node.engine.Store.Copy(content, !s.node.HasInput)
	if s.writers = append(s.writers, w); err != nil {
		s.err = err
	}
	return content
}

func (s *session) NewWriter() component.Writer {
	if last := len(s.writers) - 1; last >= s.checked && s.writers[last].Spent() {
		s.writers = s.writers[:last] // a split may write any number of pieces
	}
	w := s.node.engine.Store.NewWriter(!s.node.HasInput)
	s.writers = append(s.writers, w)
	return w
}

// fault returns the failure of a write that has not been dealt with. Such a
// failure is the disk's, however the processor reports it.
func (s *session) fault() error {
	for _, w := range s.writers[s.checked:] {
		if err := w.Err(); err != nil {
			return err
		}
	}
	return nil
}

func (s *session) AfterSync(acknowledge func(context.Context) error) {
	s.afterSync, s.durable = append(s.afterSync, acknowledge), true
}

func (s *session) AfterRollback(undo func()) { s.afterRollback = append(s.afterRollback, undo) }

func (s *session) Yield() {
	s.yielded = true
	s.node.restTill(time.Now().Add(s.node.plan.Schedule.Yield).UnixMilli())
}

func (s *session) Continue() {
	s.outcome.unfinished = true
	s.WakeAt(time.Now())
}

func (s *session) WakeAt(t time.Time) {
	at := t.UnixMilli()
	if time.Until(t) > 0 {
		at++ // or the trigger might come just before t
	}
	if old := s.node.wakeAt.Load(); old == 0 || at < old {
		s.node.wakeAt.Store(max(at, 1))
	}
}

func (s *session) Available(relationship string) bool {
	r := s.node.routes[relationship]
	return r != nil && !slices.ContainsFunc(r.connections, (*connection).full)
}

func (s *session) Connected(relationship string) bool {
	r := s.node.routes[relationship]
	return r != nil && len(r.connections) > 0
}
