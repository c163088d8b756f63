// Package parquet has the record reader and writer for Parquet.
//
// Parquet stores each leaf of a schema as a column, and with each value two
// levels: how many of the optional and repeated fields above it are there, and
// which of the repeated ones it continues. The writer shreds records into such
// columns, and the reader assembles them again. The library does the rest.
package parquet

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/record"
	"millrace.dev/millrace/runtime/record/access"
)

// avroSettings steer the Avro library through which NiFi reads and writes Parquet.
var avroSettings = []string{
	"Avro Read Compatibility", "avro-read-compatibility", "Avro Add List Element Records", "avro-add-list-element-records",
	"Avro Write Old List Structure", "avro-write-old-list-structure",
}

// Reader reads a Parquet file as records.
var Reader = &component.Definition{
	Type:       "org.apache.nifi.parquet.ParquetReader",
	Summary:    "Reads the rows of a Parquet file as records, in the file's own schema.",
	Provides:   component.Interfaces[record.ReaderFactory](),
	Ignored:    avroSettings,
	NewService: func(*component.Config) (any, error) { return readers{}, nil },
}

// Writer writes records as a Parquet file.
var Writer = &component.Definition{
	Type:     "org.apache.nifi.parquet.ParquetRecordSetWriter",
	Summary:  "Writes records as a Parquet file. One row group at a time is held in memory.",
	Provides: component.Interfaces[record.WriterFactory](),
	Properties: append(access.Writing(access.NoSchema), []component.Property{
		{Name: "Compression Type", Aliases: []string{"compression-type"}, Required: true, Default: "UNCOMPRESSED",
			Choices: append(component.OneOf("UNCOMPRESSED", "SNAPPY", "GZIP", "ZSTD", "BROTLI", "LZ4", "LZ4_RAW"),
				component.Choice{Value: "LZO", Unsupported: "use SNAPPY or ZSTD"}),
			Description: "The codec of each page. LZ4 is written as LZ4_RAW, which has replaced it."},
		sizeProperty("Row Group Size", "row-group-size", "The size at which a row group ends: 32 MB, if it is not set."),
		sizeProperty("Page Size", "page-size", "The size at which a page of a column ends: 256 KB, if it is not set."),
		sizeProperty("Dictionary Page Size", "dictionary-page-size", "The size past which a column stops using its dictionary: 1 MB, if it is not set."),
		{Name: "Enable Dictionary Encoding", Aliases: []string{"enable-dictionary-encoding"}, Default: "true", Choices: component.OneOf("true", "false"),
			Description: "Whether text that repeats is stored once."},
		{Name: "Writer Version", Aliases: []string{"writer-version"}, Default: "PARQUET_1_0", Choices: component.OneOf("PARQUET_1_0", "PARQUET_2_0"),
			Description: "The version of the data pages."},
		{Name: "INT96 Fields", Aliases: []string{"int96-fields"}, Unsupported: "give those fields a timestamp type, which has replaced INT96",
			Description: "The fields to write in the old 96-bit form of timestamps."},
	}...),
	Ignored: slices.Concat(access.Ignored, avroSettings,
		[]string{"Cache Size", "cache-size", "Max Padding Size", "max-padding-size", "Enable Validation", "enable-validation"}),
	Check: access.Check,
	NewService: func(c *component.Config) (any, error) {
		codecs := map[string]compress.Codec{
			"UNCOMPRESSED": &parquet.Uncompressed, "SNAPPY": &parquet.Snappy, "GZIP": &parquet.Gzip, "ZSTD": &parquet.Zstd,
			"BROTLI": &parquet.Brotli, "LZ4": &parquet.Lz4Raw, "LZ4_RAW": &parquet.Lz4Raw,
		}
		s := &writers{
			Sink: access.NewSink(c), codec: codecs[c.Text("Compression Type")], dictionary: c.Bool("Enable Dictionary Encoding"), version: 1,
			groupSize:      component.PerFlowFile(c, "Row Group Size", parseSize),
			pageSize:       component.PerFlowFile(c, "Page Size", parseSize),
			dictionarySize: component.PerFlowFile(c, "Dictionary Page Size", parseSize),
		}
		if c.Text("Writer Version") == "PARQUET_2_0" {
			s.version = 2
		}
		return s, nil
	},
}

func sizeProperty(name, alias, description string) component.Property {
	return component.Property{Name: name, Aliases: []string{alias}, Expressions: component.FlowFileAttributes, Validate: component.DataSize, Description: description}
}

func parseSize(text string) (int64, error) { return component.ParseSize(cmp.Or(text, "0 B")) }

type writers struct {
	*access.Sink
	codec                               compress.Codec
	dictionary                          bool
	version                             int
	groupSize, pageSize, dictionarySize func(*component.FlowFile) (int64, error)
}

func (s *writers) NewWriter(_ context.Context, f *component.FlowFile, schema *record.Schema, to io.Writer, _ record.WriteOptions) (record.Writer, error) {
	groupSize, groupErr := s.groupSize(f)
	pageSize, pageErr := s.pageSize(f)
	dictionarySize, dictionaryErr := s.dictionarySize(f)
	w := &writer{groupSize: cmp.Or(groupSize, 32<<20)}
	root, node, err := w.plan(record.NestedOf(schema), false, 0, nil)
	if err := errors.Join(groupErr, pageErr, dictionaryErr, err); err != nil {
		return nil, err
	}
	text := parquet.DefaultEncodingFor(parquet.ByteArray, &parquet.Plain)
	if s.dictionary {
		text = parquet.DefaultEncodingFor(parquet.ByteArray, &parquet.RLEDictionary)
	}
	w.root, w.file = root, parquet.NewGenericWriter[any](to, parquet.NewSchema(cmp.Or(schema.Name, "nifiRecord"), node), text,
		parquet.Compression(s.codec), parquet.DataPageVersion(s.version),
		parquet.PageBufferSize(int(cmp.Or(pageSize, 256<<10))), parquet.DictionaryMaxBytes(cmp.Or(dictionarySize, 1<<20)))
	// Nothing may stand before a Parquet file.
	w.attributes, err = s.Begin(io.Discard, schema)
	return w, err
}
