package python

import (
	"context"

	"millrace.dev/millrace/runtime/component"
)

// source runs a FlowFileSource. Any failure rolls back its changes to state too.
type source struct{ *pool }

func (src source) Trigger(ctx context.Context, s component.Session) error {
	c := src.newCall(ctx, s)
	p, err := src.get(c)
	if err != nil {
		return err
	}
	defer src.put(p)
	m, content, err := p.request(c, src.program.timeout(), operation{"create"})
	if err != nil || !m.Made {
		return err
	}
	if err := src.checkRelationship(m.Relationship); err != nil {
		return err
	}
	f := component.NewFlowFile()
	f.Content = content
	setAttributes(f, m.Attributes)
	s.Transfer(f, m.Relationship)
	return nil
}
