package records

import (
	"context"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/record"
)

// ConvertRecord changes the format or the schema of records.
var ConvertRecord = &component.Definition{
	Type: "org.apache.nifi.processors.standard.ConvertRecord",
	Summary: "Reads records in one format and writes them in another. If the writer has a schema of its own, " +
		"fields are matched by name and converted to its types, and those that it lacks are left out.",
	Properties: []component.Property{
		record.ReaderProperty(),
		record.WriterProperty(),
		{
			Name: "Include Zero Record FlowFiles", Aliases: []string{"include-zero-record-flowfiles"},
			Required: true, Default: "true", Choices: component.OneOf("true", "false"),
			Description: "Whether a FlowFile that has no records goes on, rather than being dropped.",
		},
	},
	Relationships: []component.Relationship{
		{Name: "success", Description: "The converted FlowFiles."},
		{Name: "failure", Description: "FlowFiles that could not be read or written, unchanged."},
	},
	Attributes: record.Attributes(),
	NewTransformer: func(c *component.Config) (component.Transformer, error) {
		return &converter{record.NewIO(c), c.Bool("Include Zero Record FlowFiles")}, nil
	},
}

type converter struct {
	record.IO
	keepEmpty bool
}

func (p *converter) Transform(ctx context.Context, s component.Session, f *component.FlowFile) error {
	switch count, err := p.Rewrite(ctx, s, f, nil); {
	case err != nil:
		return err
	case count == 0 && !p.keepEmpty:
		s.Remove(f)
	default:
		s.Transfer(f, "success")
	}
	return nil
}
