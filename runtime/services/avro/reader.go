// Package avro has the record reader and writer for Avro. Either works with
// container files, which carry their schema, and with bare records, which do not.
package avro

import (
	"context"
	"slices"

	"millrace.dev/millrace/runtime/avro"
	"millrace.dev/millrace/runtime/avro/container"
	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/record"
	"millrace.dev/millrace/runtime/record/access"
)

const embeddedSchema = "embedded-avro-schema"

// Reader reads Avro as records.
var Reader = &component.Definition{
	Type: "org.apache.nifi.avro.AvroReader",
	Summary: "Reads an Avro file with any codec, or bare Avro records in a given schema. " +
		"If a schema is given for a file, the file's records are converted to it by name.",
	Provides: component.Interfaces[record.ReaderFactory](),
	Properties: access.Reading(embeddedSchema, component.Choice{
		Value: embeddedSchema, Aliases: []string{"Use Embedded Avro Schema"}, Description: "Takes the schema in the file's header.",
	}),
	Ignored:    slices.Concat(access.Ignored, []string{"Cache Size", "cache-size", "Fast Reader Enabled"}),
	Check:      access.Check,
	NewService: func(c *component.Config) (any, error) { return readers{access.NewSource(c)}, nil },
}

type readers struct{ source *access.Source }

func (s readers) NewReader(ctx context.Context, f *component.FlowFile, options record.ReadOptions) (record.Reader, error) {
	schema, content, err := s.source.Schema(ctx, f)
	if err != nil {
		return nil, err
	}
	start, err := content.Slice(0, min(content.Size(), int64(len(container.Magic)))).Bytes()
	if err != nil {
		return nil, err
	}
	if schema == nil || string(start) == container.Magic {
		file, err := avro.NewFileReader(content.Reader())
		if err != nil {
			return nil, err
		}
		return record.Conform(file, schema, options), nil
	}
	layout, err := avro.Parse(schema.AvroText())
	if err != nil {
		return nil, err
	}
	// The records fit already. This gives them the schema's identity in its registry.
	return record.Conform(avro.NewBareReader(content.Reader(), layout), schema, record.ReadOptions{Uncoerced: true}), nil
}
