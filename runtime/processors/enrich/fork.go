package enrich

import (
	"context"

	"millrace.dev/millrace/runtime/component"
)

const (
	groupAttribute = "enrichment.group.id"
	roleAttribute  = "enrichment.role"
)

// ForkEnrichment makes the pair that [JoinEnrichment] brings together again.
var ForkEnrichment = &component.Definition{
	Type:    "org.apache.nifi.processors.standard.ForkEnrichment",
	Summary: "Sends a FlowFile and a copy of it different ways, marked so that JoinEnrichment can pair them again.",
	Relationships: []component.Relationship{
		{Name: "original", Description: "The FlowFile, to go straight to JoinEnrichment."},
		{Name: "enrichment", Description: "The copy, to be turned into the data to add."},
	},
	Attributes: map[string]string{
		groupAttribute: "The same for both of a pair.",
		roleAttribute:  "ORIGINAL or ENRICHMENT.",
	},
	NewTransformer: func(*component.Config) (component.Transformer, error) { return fork{}, nil },
}

type fork struct{}

func (fork) Transform(_ context.Context, s component.Session, f *component.FlowFile) error {
	f.Set(groupAttribute, component.NewID().String())
	copied := f.Clone()
	f.Set(roleAttribute, "ORIGINAL")
	copied.Set(roleAttribute, "ENRICHMENT")
	s.Transfer(copied, "enrichment")
	s.Transfer(f, "original")
	return nil
}
