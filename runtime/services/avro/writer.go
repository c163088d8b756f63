package avro

import (
	"context"
	"io"
	"slices"

	"millrace.dev/millrace/runtime/avro"
	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/record"
	"millrace.dev/millrace/runtime/record/access"
)

const embed = "avro-embedded"

// Writer writes records as Avro.
var Writer = &component.Definition{
	Type:     "org.apache.nifi.avro.AvroRecordSetWriter",
	Summary:  "Writes records as an Avro file or, if the schema is not embedded, as bare Avro records.",
	Provides: component.Interfaces[record.WriterFactory](),
	Properties: append(
		access.Writing(embed, component.Choice{Value: embed, Aliases: []string{"Embed Avro Schema"}, Description: "Writes a file with the schema in its header."}),
		component.Property{
			Name: "Compression Format", Aliases: []string{"compression-format"}, Required: true, Default: "NONE",
			Choices:     component.OneOf("NONE", "BZIP2", "DEFLATE", "SNAPPY", "LZO", "ZSTANDARD"),
			Description: "The codec of a file. As in NiFi, LZO means xz. Bare records are never compressed.",
		},
	),
	Ignored: slices.Concat(access.Ignored, []string{"Cache Size", "cache-size", "Encoder Pool Size", "encoder-pool-size"}),
	Check:   access.Check,
	NewService: func(c *component.Config) (any, error) {
		return writers{access.NewSink(c), avro.CodecNamed(c.Text("Compression Format"))}, nil
	},
}

type writers struct {
	*access.Sink
	codec string
}

func (s writers) NewWriter(_ context.Context, _ *component.FlowFile, schema *record.Schema, to io.Writer, _ record.WriteOptions) (record.Writer, error) {
	if s.Strategy == embed {
		return avro.NewFileWriter(to, schema, s.codec)
	}
	layout, err := avro.Parse(schema.AvroText())
	if err != nil {
		return nil, err
	}
	attributes, err := s.Begin(to, schema)
	return &bareWriter{to: to, layout: layout, attributes: attributes}, err
}

type bareWriter struct {
	to         io.Writer
	layout     *avro.Layout
	attributes map[string]string
	encoded    []byte
}

func (w *bareWriter) Write(r *record.Record) (err error) {
	if w.encoded, err = w.layout.Append(w.encoded[:0], r); err == nil {
		_, err = w.to.Write(w.encoded)
	}
	return err
}

func (w *bareWriter) Finish() (record.Result, error) {
	return record.Result{MIMEType: avro.MediaType, Attributes: w.attributes}, nil
}
