package avro

import (
	"context"
	"errors"
	"io"
	"maps"
	"strconv"

	"millrace.dev/millrace/runtime/avro"
	"millrace.dev/millrace/runtime/avro/container"
	"millrace.dev/millrace/runtime/component"
)

// SplitAvro divides an Avro file.
var SplitAvro = &component.Definition{
	Type:    "org.apache.nifi.processors.avro.SplitAvro",
	Summary: "Divides an Avro file into smaller files, or into bare records. Each record keeps its very bytes.",
	Properties: []component.Property{
		{Name: "Split Strategy", Required: true, Default: "Record", Choices: component.OneOf("Record"),
			Description: "What Output Size counts."},
		{Name: "Output Size", Required: true, Default: "1", Validate: component.PositiveInteger,
			Description: "The most records in a piece."},
		{Name: "Output Strategy", Required: true, Default: "Datafile", Choices: component.OneOf("Datafile", "Bare Record"),
			Description: "Whether a piece is a file with the original's schema and codec, or only its records."},
		component.RequiredFlag("Transfer Metadata", "true",
			"Whether the file's metadata goes into each piece: its header or, for bare records, its attributes."),
	},
	Relationships: []component.Relationship{
		{Name: "split", Description: "The pieces."},
		{Name: "original", Description: "FlowFiles that were split."},
		{Name: "failure", Description: "FlowFiles that are not whole Avro files."},
	},
	Attributes: map[string]string{
		"fragment.identifier":       "The same for all the pieces of one FlowFile, and for the original.",
		"fragment.index":            "The piece's position, from 0.",
		"fragment.count":            "The number of pieces, also on the original.",
		"segment.original.filename": "The original's filename.",
		"record.count":              "The number of records in the piece.",
	},
	NewTransformer: func(c *component.Config) (component.Transformer, error) {
		return &splitter{c.Host, c.Int("Output Size"), c.Text("Output Strategy") == "Bare Record", c.Bool("Transfer Metadata")}, nil
	},
}

type splitter struct {
	host           *component.Host
	size           int
	bare, metadata bool
}

func (p *splitter) Transform(_ context.Context, s component.Session, f *component.FlowFile) error {
	// Counting also finds every fault in the content, before any piece is let go.
	records, err := countRecords(f.Content)
	if err != nil {
		return err
	}
	reader, err := avro.NewFileReader(f.Content.Reader())
	if err != nil {
		return err
	}
	pieces := (records + p.size - 1) / p.size
	shared := p.host.Fragment(f, pieces)
	maps.DeleteFunc(reader.Metadata, func(key, _ string) bool { return !p.metadata && !container.Reserved(key) })
	for key, value := range reader.Metadata {
		// The file may add attributes, and not change those that steer the flow.
		if _, taken := shared.Attribute(key); p.bare && p.metadata && (!taken || container.Reserved(key)) {
			shared.Set(key, value)
		}
	}
	for index := range pieces {
		piece, count := shared.Child(), min(p.size, records-index*p.size)
		if piece.Content, err = component.Write(s, func(w io.Writer) error { return p.copy(w, reader, count) }); err != nil {
			return component.Retry(err)
		}
		piece.Set("fragment.index", strconv.Itoa(index))
		piece.Set("record.count", strconv.Itoa(count))
		s.Transfer(piece, "split")
		if err := s.Publish(); err != nil {
			return component.Retry(err)
		}
	}
	s.Transfer(f, "original")
	return nil
}

func countRecords(content component.Content) (int, error) {
	reader, err := avro.NewFileReader(content.Reader())
	count := -1
	for ; err == nil; count++ {
		_, err = reader.ReadEncoded()
	}
	if errors.Is(err, io.EOF) {
		return count, nil
	}
	return 0, err
}

func (p *splitter) copy(w io.Writer, reader *avro.Reader, count int) (err error) {
	var file *container.Writer
	if !p.bare {
		file, err = container.NewWriter(w, reader.Metadata)
	}
	for ; count > 0 && err == nil; count-- {
		var encoded []byte
		if encoded, err = reader.ReadEncoded(); err == nil && p.bare {
			_, err = w.Write(encoded)
		} else if err == nil {
			err = file.Append(encoded)
		}
	}
	if err != nil || p.bare {
		return err
	}
	return file.Flush()
}
