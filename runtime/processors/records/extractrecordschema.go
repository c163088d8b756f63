package records

import (
	"context"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/record"
)

// ExtractRecordSchema puts the schema of a FlowFile's records in an attribute.
var ExtractRecordSchema = &component.Definition{
	Type:          "org.apache.nifi.processors.standard.ExtractRecordSchema",
	Summary:       "Sets avro.schema to the schema that a record reader finds for the FlowFile, and leaves the content as it is.",
	Properties:    []component.Property{record.ReaderProperty()},
	Ignored:       []string{"Schema Cache Size", "cache-size"},
	Relationships: []component.Relationship{{Name: "success", Description: "FlowFiles whose schema was found."}, failure},
	Attributes: map[string]string{
		"avro.schema":          "The schema, in Avro's JSON.",
		"record.error.message": "On failure, the place and the cause.",
	},
	NewTransformer: func(c *component.Config) (component.Transformer, error) {
		return schemaExtractor{component.Service[record.ReaderFactory](c, "Record Reader")}, nil
	},
}

type schemaExtractor struct{ record.ReaderFactory }

func (p schemaExtractor) Transform(ctx context.Context, s component.Session, f *component.FlowFile) error {
	reader, err := p.NewReader(ctx, f, record.ReadOptions{})
	if err != nil {
		return record.Failure(err)
	}
	defer reader.Close()
	f.Set("avro.schema", reader.Schema().AvroText())
	s.Transfer(f, "success")
	return nil
}
