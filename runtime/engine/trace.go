package engine

import (
	"sync/atomic"
	"time"

	"github.com/google/uuid"

	"millrace.dev/millrace/runtime/admin"
	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/provenance"
	"millrace.dev/millrace/runtime/store"
)

// A commit with no more than fewOutputs belongs to a flow that has time to spare,
// so its provenance is written whole.
const fewOutputs = 16

// A counter is an [admin.Volume] that tasks add to.
type counter struct{ flowFiles, bytes atomic.Int64 }

func (c *counter) add(v admin.Volume) {
	if v.FlowFiles > 0 {
		c.flowFiles.Add(v.FlowFiles)
		c.bytes.Add(v.Bytes)
	}
}

func (c *counter) load() admin.Volume {
	return admin.Volume{FlowFiles: c.flowFiles.Load(), Bytes: c.bytes.Load()}
}

func one(size int64) admin.Volume { return admin.Volume{FlowFiles: 1, Bytes: size} }

// A trace gathers what a session is about to commit, for the counters and the
// provenance, which other tasks share and so are touched once for each commit.
type trace struct {
	// entered and left are indexed like the node's out and in.
	entered, left         []admin.Volume
	sent, received, ended admin.Volume
	batch                 provenance.Batch
	parent                [1]uuid.UUID
}

// A likeness is what provenance needs of an output, which may have no entry.
type likeness struct {
	id             uuid.UUID
	attributes     component.Attributes
	size           int64
	contentChanged bool
	parents        *component.Parents
}

func (t *trace) begin(n *node) {
	if len(t.entered) != len(n.out) || len(t.left) != len(n.in) {
		t.entered, t.left = make([]admin.Volume, len(n.out)), make([]admin.Volume, len(n.in))
	}
	t.batch.Mask = n.engine.hider()
}

func (t *trace) reset() {
	clear(t.entered)
	clear(t.left)
	t.sent, t.received, t.ended = admin.Volume{}, admin.Volume{}, admin.Volume{}
	t.batch.Reset()
}

// traceOutput notes an output that is about to be delivered.
func (s *session) traceOutput(o *output) {
	if o.discarded() {
		return
	}
	t, c, volume := &s.trace, o.origin, one(o.size)
	step := provenance.Step{
		Kind: provenance.Create, ID: o.id, Relationship: o.route.name, Size: o.size,
		Ended: o.entry == nil, ContentChanged: o.contentChanged, After: o.attributes,
	}
	switch {
	case o.parents != nil:
		step.Kind, step.Parents = provenance.Join, *o.parents
	case c == nil:
		t.received = t.received.Plus(volume)
	case c.entry.ID != o.id:
		t.parent[0] = c.entry.ID
		step.Kind, step.Parents, step.Before = provenance.Fork, t.parent[:], c.entry.Attributes
	case step.Ended:
		step.Kind, c.traced = provenance.Drop, true
	default:
		step.Kind, c.traced = provenance.Route, true
	}
	if t.sent = t.sent.Plus(volume); step.Ended {
		t.ended = t.ended.Plus(volume)
	}
	for _, to := range o.route.connections {
		t.entered[to.outIndex] = t.entered[to.outIndex].Plus(volume)
	}
	if step.Kind == provenance.Route || step.Kind == provenance.Drop {
		s.recordStep(&step, c)
	} else if s.node.engine.Provenance != nil {
		t.batch.Add(&step)
	}
}

func (s *session) traceClone(o *output, clone *store.Entry) {
	if s.node.engine.Provenance != nil {
		s.trace.batch.Add(&provenance.Step{
			Kind: provenance.Clone, ID: clone.ID, Parents: []uuid.UUID{o.id}, Relationship: o.route.name, Size: o.size,
			Before: o.attributes, After: o.attributes,
		})
	}
}

// Absorbed implements [component.Absorber].
func (s *session) Absorbed(f *component.FlowFile, others []*component.FlowFile) {
	if s.node.engine.Provenance != nil {
		s.trace.batch.Add(&provenance.Step{
			Kind: provenance.Join, ID: f.ID, Parents: *component.ParentsOf(others), Size: f.Content.Size(), After: f.Attributes,
		})
	}
}

// traceClaim notes an input's fate, after its outputs and before it is released.
func (s *session) traceClaim(c *claim) {
	t, size := &s.trace, c.entry.Content.Size()
	switch {
	case c.fate == consumed:
		if t.left[c.from.inIndex] = t.left[c.from.inIndex].Plus(one(size)); !c.traced {
			t.ended = t.ended.Plus(one(size))
			s.recordStep(&provenance.Step{Kind: provenance.Drop, ID: c.entry.ID, Size: size, Ended: true, After: c.entry.Attributes}, c)
		}
	case (c.fate == held || c.fate == requeued) && c.changed():
		s.recordStep(&provenance.Step{
			Kind: provenance.Route, ID: c.entry.ID, Size: c.file.Content.Size(), After: c.file.Attributes,
			ContentChanged: !c.file.Content.Same(c.entry.Content),
		}, c)
	}
}

// recordStep records a step of c's own FlowFile: whole, unless this worker's log has its earlier ones.
func (s *session) recordStep(step *provenance.Step, c *claim) {
	if log := s.node.engine.Provenance; log != nil {
		step.Before = c.entry.Attributes
		step.Whole = max(len(s.outputs), len(s.claims)) <= fewOutputs || c.from.balancer != nil || c.entry.Created < log.Horizon()
		s.trace.batch.Add(step)
	}
}

// settleTrace comes just before the commit, or the next processor's events might come first.
func (s *session) settleTrace() {
	t, n := &s.trace, s.node
	if log := n.engine.Provenance; log != nil {
		log.Append(&t.batch, time.Now().UnixMilli(), n.ID, n.Name)
	}
	for i, c := range n.out {
		c.entered.add(t.entered[i])
	}
	for i, c := range n.in {
		c.left.add(t.left[i])
	}
	n.sent.add(t.sent)
	n.engine.received.add(t.received)
	n.engine.ended.add(t.ended)
	t.reset()
}

// discard ends entries that were taken from a connection and that no processor has had.
func (e *Engine) discard(connection string, kind provenance.Kind, entries []*store.Entry) error {
	var tx store.Tx
	batch := provenance.Batch{Mask: e.hider()}
	for _, entry := range entries {
		tx.Remove(entry)
		batch.Add(&provenance.Step{
			Kind: kind, ID: entry.ID, Size: entry.Content.Size(), Ended: true, Whole: true, Before: entry.Attributes, After: entry.Attributes,
		})
	}
	if e.Provenance != nil {
		e.Provenance.Append(&batch, time.Now().UnixMilli(), connection, e.nameOf(connection))
	}
	return e.Store.Commit(&tx)
}
