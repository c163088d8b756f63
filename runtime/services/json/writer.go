package json

import (
	"context"
	"io"
	"slices"

	"github.com/dsnet/compress/bzip2"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/snappy/xerial"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/record"
	"millrace.dev/millrace/runtime/record/access"
)

// Writer writes records as JSON.
var Writer = &component.Definition{
	Type:    "org.apache.nifi.json.JsonRecordSetWriter",
	Summary: "Writes records as a JSON array, or as one object to a line.",
	Properties: slices.Concat(access.Writing(access.NoSchema), record.FormatProperties(), []component.Property{
		{
			Name: "Output Grouping", Aliases: []string{"output-grouping"}, Required: true, Default: "output-array", Description: "What joins the records.",
			Choices: []component.Choice{component.Labelled("output-array", "Array", "An array, even for one record."), component.Labelled("output-oneline", "One Line Per Object", "Line breaks.")},
		},
		{Name: "Pretty Print JSON", Required: true, Default: "false", Choices: component.OneOf("true", "false"), Description: "Whether to indent."},
		{
			Name: "Suppress Null Values", Aliases: []string{"suppress-nulls"}, Required: true, Default: "never-suppress", Description: "Which fields with no value are left out.",
			Choices: []component.Choice{
				component.Labelled("never-suppress", "Never Suppress", "None."), component.Labelled("always-suppress", "Always Suppress", "All."),
				component.Labelled("suppress-missing", "Suppress Missing Values", "Those that the input did not mention."),
			},
		},
		{
			Name: "Allow Scientific Notation", Required: true, Default: "false", Choices: component.OneOf("true", "false"),
			Description: "Whether very large and very small numbers have an exponent.",
		},
		{
			Name: "Serialized JSON Input Handling", Required: true, Default: "ENABLED", Choices: component.OneOf("ENABLED", "DISABLED"),
			Description: "Whether a record that was read from JSON, and has not changed, keeps the types and the order that it had there.",
		},
		{
			Name: "Compression Format", Aliases: []string{"compression-format"}, Required: true, Default: "none",
			Choices: component.OneOf("none", "gzip", "bzip2", "xz-lzma2", "snappy", "snappy framed", "zstd"), Description: "How the output is compressed.",
		},
		{
			Name: "Compression Level", Aliases: []string{"compression-level"}, Required: true, Default: "1", Validate: component.Between(0, 9),
			DependsOn: component.When("Compression Format", "gzip"), Description: "From 0, for none, to 9, for the smallest and slowest.",
		},
	}),
	Ignored: access.Ignored,
	Check: func(c *component.Config) {
		if access.Check(c); c.Bool("Pretty Print JSON") && c.Text("Output Grouping") == "output-oneline" {
			c.Invalid("Pretty Print JSON", "must be false when there is one line per object")
		}
	},
	Provides: component.Interfaces[record.WriterFactory](),
	NewService: func(c *component.Config) (any, error) {
		nulls := c.Text("Suppress Null Values")
		e := encoder{
			formats: record.NewFormats(c), keepNull: nulls != "always-suppress", keepMissing: nulls == "never-suppress",
			pretty: c.Bool("Pretty Print JSON"), scientific: c.Bool("Allow Scientific Notation"), surrogates: true, stops: valueStops(),
			copies: c.Text("Serialized JSON Input Handling") == "ENABLED" && !c.Bool("Pretty Print JSON"),
		}
		return &writerFactory{
			Sink: access.NewSink(c), encoder: e, array: c.Text("Output Grouping") == "output-array",
			compression: c.Text("Compression Format"), level: c.Int("Compression Level"),
		}, nil
	},
}

type writerFactory struct {
	*access.Sink
	encoder     encoder
	array       bool
	compression string
	level       int
}

func (p *writerFactory) newWriter(schema *record.Schema, options record.WriteOptions) *writer {
	w := &writer{encoder: p.encoder, array: p.array && !options.Bare, raw: options.Raw}
	w.layout, w.source = w.newLayout(schema), newScanner("", true)
	return w
}

// NewEncoder implements [record.Joiner]. Every record has a separator before it.
func (p *writerFactory) NewEncoder(_ *component.FlowFile, schema *record.Schema) (record.Encoder, error) {
	w := p.newWriter(schema, record.WriteOptions{})
	w.begun = true
	return func(dst []byte, r *record.Record) ([]byte, error) {
		w.out = dst
		err := w.encode(r)
		return w.out, err
	}, nil
}

func (p *writerFactory) NewWriter(_ context.Context, _ *component.FlowFile, schema *record.Schema, out io.Writer, options record.WriteOptions) (record.Writer, error) {
	w := p.newWriter(schema, options)
	var err error
	if w.compressor, w.result.MIMEType, err = p.compress(out); err != nil {
		return nil, err
	}
	if w.sink = out; w.compressor != nil {
		w.sink = w.compressor
	}
	if w.array {
		w.out = append(w.out, '[')
	}
	w.result.Attributes, err = p.Begin(w.sink, schema)
	return w, err
}

// compress returns a compressor that starts no goroutine, or nil, and the media type.
func (p *writerFactory) compress(out io.Writer) (w io.WriteCloser, mimeType string, err error) {
	switch p.compression {
	case "gzip":
		w, err = gzip.NewWriterLevel(out, p.level)
		return w, "application/gzip", err
	case "bzip2":
		w, err = bzip2.NewWriter(out, nil)
		return w, "application/x-bzip2", err
	case "xz-lzma2":
		w, err = xz.NewWriter(out)
		return w, "application/x-xz", err
	case "zstd":
		w, err = zstd.NewWriter(out, zstd.WithEncoderConcurrency(1))
		return w, "application/zstd", err
	case "snappy":
		return &xerialWriter{out: out}, "application/x-snappy", nil
	case "snappy framed":
		return s2.NewWriter(out, s2.WriterSnappyCompat(), s2.WriterConcurrency(1)), "application/x-snappy-framed", nil
	default:
		return nil, "application/json", nil
	}
}

// A xerialWriter writes snappy-java's stream format.
type xerialWriter struct {
	out    io.Writer
	blocks []byte
}

func (x *xerialWriter) Write(data []byte) (int, error) {
	// Encode writes the header only to an empty buffer, so that is left in place.
	const header = 16
	sent := min(len(x.blocks), header)
	x.blocks = xerial.Encode(x.blocks[:sent], data)
	_, err := x.out.Write(x.blocks[sent:])
	return len(data), err
}

func (x *xerialWriter) Close() error { return nil }

const flushAt = 64 << 10

type writer struct {
	encoder
	sink              io.Writer
	compressor        io.WriteCloser
	layout            *layout
	array, raw, begun bool
	result            record.Result
}

func (w *writer) Write(r *record.Record) error {
	if err := w.encode(r); err != nil || len(w.out) < flushAt {
		return err
	}
	return w.flush()
}

func (w *writer) WriteEncoded(records []byte) error {
	if !w.begun && len(records) > 0 {
		w.begun, records = true, records[1:]
	}
	err := w.flush()
	if err == nil {
		_, err = w.sink.Write(records)
	}
	return err
}

func (w *writer) encode(r *record.Record) (err error) {
	start := len(w.out)
	if w.array {
		w.element(!w.begun)
	} else if w.begun {
		w.out = append(w.out, '\n')
	}
	switch {
	case w.canCopy(r, w.layout) && w.raw:
		w.copySource(r, nil)
	case w.raw:
		err = w.nested(r, nil)
	case w.canCopy(r, w.layout):
		w.copySource(r, w.layout.Onto)
	default:
		err = w.object(w.layout.Values(r), w.layout)
	}
	if err != nil {
		w.out, w.indent = w.out[:start], 0
		return err
	}
	w.begun = true
	return nil
}

func (w *writer) flush() error {
	_, err := w.sink.Write(w.out)
	w.out = w.out[:0]
	return err
}

func (w *writer) Finish() (record.Result, error) {
	if w.array {
		w.closeArray()
	}
	err := w.flush()
	if err == nil && w.compressor != nil {
		err = w.compressor.Close()
	}
	return w.result, err
}
