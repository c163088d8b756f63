package routing

import (
	"context"
	"strconv"

	"millrace.dev/millrace/runtime/component"
)

// DuplicateFlowFile makes copies of a FlowFile.
var DuplicateFlowFile = &component.Definition{
	Type:    "org.apache.nifi.processors.standard.DuplicateFlowFile",
	Summary: "Passes a FlowFile on with a number of copies, which share its content.",
	Properties: []component.Property{{
		Name: "Number of Copies", Required: true, Default: "100",
		Expressions: component.FlowFileAttributes, Validate: component.NonNegativeInteger,
		Description: "How many copies to make, besides the original.",
	}},
	Relationships: []component.Relationship{{Name: "success", Description: "The copies, then the original."}},
	Attributes:    map[string]string{"copy.index": "The copy's number, from 1. The original has 0."},
	NewTransformer: func(c *component.Config) (component.Transformer, error) {
		return duplicator(component.PerFlowFile(c, "Number of Copies", component.ParseInt)), nil
	},
}

type duplicator func(*component.FlowFile) (int, error)

func (copies duplicator) Transform(_ context.Context, s component.Session, f *component.FlowFile) error {
	n, err := copies(f)
	for i := 1; i <= n && err == nil; i++ {
		clone := f.Clone()
		clone.Set("copy.index", strconv.Itoa(i))
		s.Transfer(clone, "success")
		err = s.Publish()
	}
	f.Set("copy.index", "0")
	s.Transfer(f, "success")
	return err
}
