package flowtest

import (
	"context"
	"fmt"
	"slices"

	"github.com/google/uuid"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/flow"
)

// maxVisits is how often one FlowFile may come to a stub before the loop is taken to be endless.
const maxVisits = 100

// stub returns a processor that answers as the test file says.
func (r *rig) stub(n *flow.Node, s stubbed) (*component.Definition, error) {
	if n.Kind != flow.Processor || r.isSource(n) {
		return nil, r.errorf(s.Line, "%q needs no stub: sources never run, and ports and funnels stay inside; give an input at it", n.Name)
	}
	replies := append(slices.Clip(s.Replies), s.reply)
	for i := range replies {
		reply := &replies[i]
		var err error
		if reply.Relationship, err = r.relationship(n, reply.Relationship, reply.Line); err != nil {
			return nil, err
		}
		if reply.Content, err = r.content(reply.flowFile); err != nil {
			return nil, err
		}
	}
	name, calls, visits := n.Name, 0, map[uuid.UUID]int{}
	return standIn(func(_ context.Context, session component.Session, f *component.FlowFile) error {
		reply := replies[min(calls, len(replies)-1)]
		calls++
		if visits[f.ID]++; visits[f.ID] > maxVisits {
			r.abort(r.errorf(reply.Line, "a FlowFile keeps coming back to the stub of %q; list the replies that lead back under first, and end with one that does not", name))
		}
		for key, value := range reply.Attributes {
			f.Set(key, value)
		}
		if reply.Content != nil {
			f.Content = component.ContentOf([]byte(*reply.Content))
		}
		session.Transfer(f, reply.Relationship)
		return nil
	}), nil
}

// guard returns a processor that fails the case if a FlowFile gets to it.
func (r *rig) guard(name, how string) *component.Definition {
	return standIn(func(_ context.Context, session component.Session, f *component.FlowFile) error {
		r.abort(fmt.Errorf("%s, so a FlowFile was stopped at %q; add that to stubs, or to real to run it as it is", how, name))
		session.Remove(f)
		return nil
	})
}

func standIn(transform component.TransformFunc) *component.Definition {
	return &component.Definition{
		Type: "Stub", Serial: true,
		NewTransformer: func(*component.Config) (component.Transformer, error) { return transform, nil },
	}
}
