package routing

import (
	"context"
	"strconv"

	"millrace.dev/millrace/runtime/component"
)

// UpdateCounter adds to a named counter.
var UpdateCounter = &component.Definition{
	Type:    "org.apache.nifi.processors.standard.UpdateCounter",
	Summary: "Adds to a counter for each FlowFile. The counters are the processor's local state, so they outlast a restart.",
	Properties: []component.Property{
		{
			Name: "Counter Name", Aliases: []string{"counter-name"}, Required: true,
			Expressions: component.FlowFileAttributes, Validate: component.NonEmpty, Description: "Which counter to change.",
		},
		{
			Name: "Delta", Aliases: []string{"delta"}, Required: true, Default: "1",
			Expressions: component.FlowFileAttributes, Validate: component.Integer, Description: "What to add. It may be negative.",
		},
	},
	Relationships: []component.Relationship{{Name: "success", Description: "Every FlowFile, unchanged."}},
	NewTransformer: func(c *component.Config) (component.Transformer, error) {
		counter, delta := c.Expression("Counter Name"), component.PerFlowFile(c, "Delta", component.ParseInt)
		return component.TransformFunc(func(_ context.Context, s component.Session, f *component.FlowFile) error {
			name, err := counter.Eval(f)
			if err != nil {
				return err
			}
			n, err := delta(f)
			if err != nil {
				return err
			}
			state := s.State(component.Local)
			text, _ := state.Get(name)
			before, _ := strconv.Atoi(text) // a new counter is 0
			state.Set(name, strconv.Itoa(before+n))
			s.Transfer(f, "success")
			return nil
		}), nil
	},
}
