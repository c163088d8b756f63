package csv

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/java"
	"millrace.dev/millrace/runtime/record"
	"millrace.dev/millrace/runtime/record/access"
	"millrace.dev/millrace/runtime/record/window"
	"millrace.dev/millrace/runtime/services/json"
)

const quoteAll, quoteMinimal, quoteText, quoteNone = "ALL", "MINIMAL", "NON_NUMERIC", "NONE"

// Writer writes records as delimited text.
var Writer = &component.Definition{
	Type:    "org.apache.nifi.csv.CSVRecordSetWriter",
	Summary: "Writes each record as a row of delimited text. Arrays, maps and nested records are written as JSON in their cell.",
	Properties: slices.Concat(
		access.Writing(access.NoSchema),
		record.FormatProperties(),
		dialectProperties(),
		[]component.Property{component.Flag("Include Header Line", "true", "Whether the first row names the columns, even if there are no records.")},
		ifCustom(
			component.Property{
				Name: "Quote Mode", Default: quoteMinimal, Description: "Which values are quoted. With NONE, special characters are escaped instead.",
				Choices: []component.Choice{
					component.Labelled(quoteAll, "Quote All Values", ""), component.Labelled(quoteMinimal, "Quote Minimal", ""),
					component.Labelled(quoteText, "Quote Non-Numeric Values", ""), component.Labelled(quoteNone, "Do Not Quote Values", ""),
				},
			},
			component.Flag("Include Trailing Delimiter", "false", "Whether a separator follows the last value of each row."),
		),
	),
	Ignored:  append([]string{"CSV Writer", "csv-writer"}, access.Ignored...),
	Check:    access.Check,
	Provides: component.Interfaces[record.WriterFactory](),
	NewService: func(c *component.Config) (any, error) {
		return newWriterFactory(c, access.NewSink(c), record.NewFormats(c)), nil
	},
}

func newWriterFactory(c *component.Config, sink *access.Sink, formats *record.Formats) *writerFactory {
	return &writerFactory{
		Sink: sink, formats: formats, dialect: dialectOf(c),
		charset: component.Parsed(c, "Character Set", java.Charset), charsetName: c.Text("Character Set"),
		mode: c.Text("Quote Mode"), header: c.Bool("Include Header Line"), trailing: c.Bool("Include Trailing Delimiter"),
		trimValues: c.Active("Trim Fields") && c.Bool("Trim Fields"),
	}
}

type writerFactory struct {
	*access.Sink
	formats                      *record.Formats
	dialect                      func(*component.FlowFile) (dialect, error)
	charset                      encoding.Encoding
	charsetName, mode            string
	header, trailing, trimValues bool
}

func (p *writerFactory) newWriter(f *component.FlowFile, schema *record.Schema) (*writer, error) {
	d, err := p.dialect(f)
	if err != nil {
		return nil, err
	}
	stops := window.StopAt(d.separator[0], cmp.Or(d.quote, "\n")[0], cmp.Or(d.escape, "\n")[0])
	return &writer{settings: p, dialect: d, stops: stops, columns: record.Projection{Onto: schema}}, nil
}

// NewEncoder implements [record.Joiner].
func (p *writerFactory) NewEncoder(f *component.FlowFile, schema *record.Schema) (record.Encoder, error) {
	w, err := p.newWriter(f, schema)
	return func(dst []byte, r *record.Record) ([]byte, error) {
		w.buffer = dst
		err := w.row(w.columns.Values(r), true)
		return w.buffer, err
	}, err
}

func (p *writerFactory) NewWriter(_ context.Context, f *component.FlowFile, schema *record.Schema, out io.Writer, options record.WriteOptions) (record.Writer, error) {
	w, err := p.newWriter(f, schema)
	if err != nil {
		return nil, err
	}
	w.out, w.raw = out, options.Raw
	if w.attributes, err = p.Begin(out, schema); p.charset != unicode.UTF8 {
		w.encoder = transform.NewWriter(out, p.charset.NewEncoder())
		w.out = w.encoder
	}
	return w, err
}

const flushAt = 64 << 10

type writer struct {
	dialect
	settings        *writerFactory
	out             io.Writer
	encoder         *transform.Writer
	attributes      map[string]string
	columns         record.Projection
	stops           window.Stops
	raw, begun      bool
	buffer, scratch []byte
}

func (w *writer) begin() error {
	if w.begun = true; !w.settings.header {
		return nil
	}
	names := make([]record.Value, len(w.columns.Onto.Fields))
	for i, field := range w.columns.Onto.Fields {
		names[i] = record.StringValue(field.Name)
	}
	return w.row(names, false)
}

func (w *writer) Write(r *record.Record) error {
	if !w.begun {
		if w.raw {
			w.columns.Onto = record.MergeSchemas(w.columns.Onto, r.Schema())
		}
		if err := w.begin(); err != nil {
			return err
		}
	}
	values := w.columns.Values(r)
	if w.raw {
		// Values that have no column follow the others, as they were read.
		for i, field := range r.Schema().Fields {
			if w.columns.Onto.Find(&field) < 0 {
				values = append(slices.Clip(values), r.At(i))
			}
		}
	}
	if err := w.row(values, true); err != nil || len(w.buffer) < flushAt {
		return err
	}
	return w.flush()
}

func (w *writer) WriteEncoded(rows []byte) error {
	if !w.begun {
		if err := w.begin(); err != nil {
			return err
		}
	}
	w.buffer = append(w.buffer, rows...)
	return w.flush()
}

func (w *writer) row(values []record.Value, defaults bool) error {
	// A row of nothing but nulls would be taken for a blank one, so it starts with "".
	blank := w.null == "" && (w.settings.header || len(values) == 1) && !slices.ContainsFunc(values, func(v record.Value) bool { return !v.IsNull() })
	for i, v := range values {
		if i > 0 {
			w.buffer = append(w.buffer, w.separator...)
		}
		var t *record.Type
		if fields := w.columns.Onto.Fields; i < len(fields) {
			if t = fields[i].Type; v.IsNull() && defaults {
				v = fields[i].Default
			}
		}
		if err := w.cell(v, t, i == 0, blank && i == 0); err != nil {
			return err
		}
	}
	if w.settings.trailing {
		w.buffer = append(w.buffer, w.separator...)
	}
	w.buffer = append(w.buffer, w.newline...)
	return nil
}

func (w *writer) cell(v record.Value, t *record.Type, first, marked bool) error {
	var text string
	mode := w.settings.mode
	switch kind := v.Kind(); {
	case kind == record.Null && !marked:
		if mode == quoteAll && w.null != "" {
			w.buffer = append(w.buffer, w.quote+w.null+w.quote...)
		} else {
			w.buffer = append(w.buffer, w.null...)
		}
		return nil
	case kind.IsText():
		if text = v.Text(); w.settings.trimValues {
			text = java.Trim(text)
		}
	case kind.IsContainer():
		w.scratch = json.AppendValue(w.scratch[:0], v, w.settings.formats)
		text = record.View(w.scratch)
	default:
		w.scratch = w.settings.formats.AppendAs(w.scratch[:0], v, t)
		text = record.View(w.scratch)
	}
	special := w.nextSpecial(text, 0)
	switch {
	case mode == quoteNone || w.quote == "":
		return w.escaped(text, special)
	case mode == quoteAll, mode == quoteText && !v.Kind().IsNumber(), special < len(text), text == "" && first,
		text != "" && (text[0] <= '#' || text[len(text)-1] <= ' ' || first && at(text, 0, w.comment)):
		w.quoted(text, special)
	default:
		w.buffer = append(w.buffer, text...)
	}
	return nil
}

// nextSpecial returns where text next has a line break or one of the dialect's characters, or its length.
func (w *writer) nextSpecial(text string, i int) int {
	for i = w.stops.Next(text, i); !endsLine(text, i); i = w.stops.Next(text, i+1) {
		if at(text, i, w.separator) || at(text, i, w.quote) || at(text, i, w.escape) {
			break
		}
	}
	return i
}

func (w *writer) quoted(text string, i int) {
	w.buffer = append(w.buffer, w.quote...)
	from := 0
	for ; i < len(text); i = w.nextSpecial(text, i+1) {
		if at(text, i, w.quote) || at(text, i, w.escape) {
			w.buffer, from = append(append(w.buffer, text[from:i]...), cmp.Or(w.escape, w.quote)...), i
		}
	}
	w.buffer = append(append(w.buffer, text[from:]...), w.quote...)
}

func (w *writer) escaped(text string, i int) error {
	from := 0
	for ; i < len(text); i = w.nextSpecial(text, i+1) {
		if at(text, i, w.quote) {
			continue
		}
		if w.escape == "" {
			return fmt.Errorf("%s holds a separator or a line break, and there is neither quoting nor an Escape Character", java.Excerpt(text))
		}
		w.buffer, from = append(append(w.buffer, text[from:i]...), w.escape...), i
		if control := strings.IndexByte("\n\r", text[i]); control >= 0 {
			w.buffer, from = append(w.buffer, "nr"[control]), i+1
		}
	}
	w.buffer = append(w.buffer, text[from:]...)
	return nil
}

func (w *writer) flush() error {
	_, err := w.out.Write(w.buffer)
	if w.buffer = w.buffer[:0]; err != nil && w.encoder != nil {
		return fmt.Errorf("writing in the Character Set %s: %w", w.settings.charsetName, err)
	}
	return err
}

func (w *writer) Finish() (result record.Result, err error) {
	if !w.begun {
		err = w.begin()
	}
	if err == nil {
		err = w.flush()
	}
	if err == nil && w.encoder != nil {
		err = w.encoder.Close()
	}
	return record.Result{MIMEType: "text/csv", Attributes: w.attributes}, err
}
