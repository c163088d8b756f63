package avro

import (
	"bytes"
	"context"
	"errors"
	"io"

	"millrace.dev/millrace/runtime/avro"
	"millrace.dev/millrace/runtime/component"
)

// ConvertAvroToJSON rewrites Avro as JSON.
var ConvertAvroToJSON = &component.Definition{
	Type: "org.apache.nifi.processors.avro.ConvertAvroToJSON",
	Summary: "Rewrites Avro records as JSON objects. Dates and times stay the numbers that Avro stores, " +
		"and a file with no records gives {}.",
	Properties: []component.Property{
		{Name: "JSON container options", Required: true, Default: "array", Choices: component.OneOf("none", "array"),
			Description: "Whether several records form an array, or stand one on each line."},
		component.RequiredFlag("Wrap Single Record", "false", "Whether a record that is alone is put in an array too."),
		{Name: "Avro schema", Validate: component.Parses("an Avro schema", avro.Parse),
			Description: "The schema of content that is bare records rather than a file."},
	},
	Relationships: []component.Relationship{
		{Name: "success", Description: "The converted FlowFiles."},
		{Name: "failure", Description: "FlowFiles that are not Avro, unchanged."},
	},
	Attributes: map[string]string{"mime.type": "application/json"},
	NewTransformer: func(c *component.Config) (component.Transformer, error) {
		return &converter{
			array: c.Text("JSON container options") == "array", wrapSingle: c.Bool("Wrap Single Record"),
			layout: component.Parsed(c, "Avro schema", avro.Parse),
		}, nil
	},
}

type converter struct {
	array, wrapSingle bool
	layout            *avro.Layout
}

func (p *converter) Transform(_ context.Context, s component.Session, f *component.FlowFile) (err error) {
	var reader *avro.Reader
	if p.layout != nil {
		reader = avro.NewBareReader(f.Content.Reader(), p.layout)
	} else if reader, err = avro.NewFileReader(f.Content.Reader()); err != nil {
		return err
	}
	if f.Content, err = component.Write(s, func(w io.Writer) error { return p.convert(reader, w) }); err != nil {
		return err
	}
	f.Set("mime.type", "application/json")
	s.Transfer(f, "success")
	return nil
}

func (p *converter) convert(reader *avro.Reader, w io.Writer) error {
	next, err := reader.ReadJSON()
	pending := []byte("{}")
	if err == nil {
		pending = bytes.Clone(next)
		next, err = reader.ReadJSON()
	}
	separator, end := byte('\n'), ""
	if p.array && (err == nil || p.wrapSingle) {
		pending, separator, end = append([]byte("["), pending...), ',', "]"
	}
	for ; err == nil; next, err = reader.ReadJSON() {
		if _, err := w.Write(pending); err != nil {
			return err
		}
		pending = append(append(pending[:0], separator), next...)
	}
	if errors.Is(err, io.EOF) {
		_, err = w.Write(append(pending, end...))
	}
	return err
}
