package csv

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/java"
	"millrace.dev/millrace/runtime/record"
	"millrace.dev/millrace/runtime/record/access"
	"millrace.dev/millrace/runtime/record/window"
)

// Reader reads delimited text as records.
var Reader = &component.Definition{
	Type: "org.apache.nifi.csv.CSVReader",
	Summary: "Reads each row of delimited text as a record. With a header, it also copes with a title above that, " +
		"and with semicolons, tabs or bars where it expects commas.",
	Properties: slices.Concat(
		access.Reading(access.Infer, access.InferChoice, component.Choice{
			Value: "csv-header-derived", Aliases: []string{"Use String Fields From Header"}, Description: "Makes a string field of each column of the header.",
		}),
		record.FormatProperties(),
		dialectProperties(),
		[]component.Property{
			component.Flag("Treat First Line as Header", "false", "Whether the first row names the columns. It always does if the schema comes from the content.", "Skip Header Line"),
			component.Flag("Ignore CSV Header Column Names", "false", "Whether to match columns to the schema by position, even though there is a header.", "ignore-csv-header"),
		},
		ifCustom(component.Flag("Allow Duplicate Header Names", "true", "Whether a repeated name gets a number, as in total_2, rather than failing.", "csvutils-allow-duplicate-header-names")),
	),
	Ignored:  append([]string{"CSV Parser", "csv-reader-csv-parser", "Trim Double Quote", "Trim double quote"}, access.Ignored...),
	Check:    access.Check,
	Provides: component.Interfaces[record.ReaderFactory](),
	NewService: func(c *component.Config) (any, error) {
		return &readerFactory{
			source: access.NewSource(c), formats: record.NewFormats(c), dialect: dialectOf(c),
			charset:   component.Parsed(c, "Character Set", java.Charset),
			hasHeader: c.Bool("Treat First Line as Header"), byPosition: c.Bool("Ignore CSV Header Column Names"),
			allowRepeats: c.Bool("Allow Duplicate Header Names"),
		}, nil
	},
}

type readerFactory struct {
	recent                              record.Recent
	source                              *access.Source
	formats                             *record.Formats
	dialect                             func(*component.FlowFile) (dialect, error)
	charset                             encoding.Encoding
	hasHeader, byPosition, allowRepeats bool
}

func (p *readerFactory) NewReader(ctx context.Context, f *component.FlowFile, options record.ReadOptions) (record.Reader, error) {
	r, err := p.open(ctx, f)
	if err == nil && r.inferred {
		r.schema, err = p.infer(ctx, f, r)
	}
	if err != nil {
		return nil, err
	}
	r.options, r.options.Lenient = options, options.Lenient || options.Uncoerced
	return r, r.bind(r.schema)
}

// open returns a reader that is past any header, and has its schema unless that is inferred.
func (p *readerFactory) open(ctx context.Context, f *component.FlowFile) (*reader, error) {
	schema, content, err := p.source.Schema(ctx, f)
	if err != nil {
		return nil, err
	}
	d, err := p.dialect(f)
	if err != nil {
		return nil, err
	}
	in, err := window.Open(content, p.charset)
	if err != nil {
		return nil, withHint(err)
	}
	r := &reader{formats: p.formats, headed: schema == nil || p.hasHeader && !p.byPosition, inferred: schema == nil && p.source.Strategy == access.Infer}
	if schema == nil || p.hasHeader {
		if r.scanner, err = findHeader(in, d, schema, 0); err == nil {
			r.names, err = r.header(p.allowRepeats || !r.headed)
		}
		if r.width = len(r.names); err == nil && r.width > 0 && (schema == nil || schema.Index("") < 0) {
			r.names = r.names[:r.width-r.spareColumns()]
		}
	} else {
		d, _ = sniff(in, d, 0, schema, func(columns int) bool { return columns == len(schema.Fields) })
		r.scanner = newScanner(in, d)
	}
	if !r.headed {
		r.names = schema.Names()
	}
	if r.schema = schema; schema == nil && !r.inferred {
		r.schema = record.StringSchema(r.names...)
	}
	return r, err
}

// infer goes over the rows that r is about to read.
func (p *readerFactory) infer(ctx context.Context, f *component.FlowFile, r *reader) (*record.Schema, error) {
	shape := &record.Shape{}
	if r.in.Last {
		again, scan := *r, *r.scanner
		again.scanner = &scan
		err := again.survey(shape)
		return p.recent.Share(shape.Schema()), err
	}
	if whole := record.SurveyInParts(ctx, p, f); whole != nil {
		return whole.Schema(), nil
	}
	again, err := p.open(ctx, f)
	if err == nil {
		again.in.Transient = true
		err = again.survey(shape)
	}
	return shape.Schema(), err
}

type reader struct {
	*scanner
	formats *record.Formats
	options record.ReadOptions
	// names are those of the columns, which come from a header if headed.
	names            []string
	headed, inferred bool
	// width counts the header's cells, with the empty ones after its last column.
	width int
	// extended, if any, is schema with the unknown columns that are kept.
	schema, extended *record.Schema
	// columns holds the field of each column, or -1, and required those that need a value.
	columns, required []int
	// owed counts the nulls still to be given for blank lines before the current row.
	owed   int
	held   bool
	record record.Record
	// confirming holds until a cell is read that might widen the schema.
	confirming bool
	// partial says that more rows follow the text.
	partial bool
}

func (r *reader) survey(shape *record.Shape) error {
	columns := make([]*record.Shape, len(r.names))
	shape.Grow(len(r.names))
	for i, name := range r.names {
		columns[i] = shape.Field(name)
	}
	for {
		if err := r.nextRow(); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		for i, column := range columns {
			column.AddText(r.surveyed(r.cells[i]), r.formats)
		}
	}
}

// surveyed returns the text by which a cell's type is inferred.
func (r *reader) surveyed(cell string) string {
	if r.trim {
		return cell
	}
	return java.Trim(cell)
}

func (r *reader) bind(schema *record.Schema) error {
	r.schema, r.columns = schema, make([]int, len(r.names))
	var unknown []string
	for i, name := range r.names {
		if r.columns[i] = schema.Index(name); r.columns[i] < 0 && r.options.KeepUnknown {
			r.columns[i], unknown = len(schema.Fields)+len(unknown), append(unknown, name)
		}
	}
	if len(unknown) > 0 {
		r.extended = record.NewSchema(slices.Concat(schema.Fields, record.StringSchema(unknown...).Fields)...)
	}
	if len(r.names) > 0 && len(schema.Fields) > 0 && slices.Max(r.columns) < 0 && !r.options.Lenient {
		return r.errorf("the header, which starts with %s, names none of the schema's fields; "+
			"check the Value Separator, or set Ignore CSV Header Column Names", java.Excerpt(r.names[0]))
	}
	for i, field := range schema.Fields {
		if field.Required && field.Default.IsNull() && !r.options.Lenient {
			r.required = append(r.required, i)
		}
	}
	return nil
}

// shape returns the schema that records start with.
func (r *reader) shape() *record.Schema { return cmp.Or(r.extended, r.schema) }

// nextRow moves to the next row, and makes sure that none of it would be lost or misplaced.
func (r *reader) nextRow() error {
	err := r.next()
	// A spreadsheet saves a blank row as bare separators.
	for err == nil && r.cells[0] == "" && len(r.required) == 0 && r.headed && strings.Trim(r.in.Text[r.start:r.end], r.separator+" \r\n") == "" {
		err = r.next()
	}
	if err != nil && r.partial && r.blankRows && r.skipped > 0 {
		// Blank lines bear on the row after them, which is in the next part.
		return record.ErrWhole
	} else if err != nil {
		return err
	}
	overflows := len(r.cells) > len(r.names) && r.headed && (r.inferred || !r.options.KeepUnknown) && row{cells: r.cells}.used() > len(r.names)
	switch {
	case r.skipped > 0 && r.blankRows && r.inferred && len(r.names) > 1:
		return r.errorf("a blank line comes before this one, which this CSV Format does not allow; the custom format skips it")
	case overflows && len(r.cells) <= r.width:
		return r.errorf("the row has a value after the last column that the header names; give that column a name")
	case overflows, len(r.cells) < len(r.names) && r.inferred:
		return r.errorf("the row has %d values and the header has %d; look for a separator that is not quoted, or a title above the header",
			len(r.cells), len(r.names))
	default:
		return nil
	}
}

func (r *reader) Schema() *record.Schema { return r.schema }

func (r *reader) Close() {}

func (r *reader) Read() (*record.Record, error) {
	if !r.held {
		if err := r.nextRow(); err != nil {
			return nil, err
		}
		if r.blankRows && len(r.names) == 1 {
			r.owed = r.skipped
		}
	}
	values := r.record.Reset(r.shape())
	if r.held = r.owed > 0; r.held {
		r.owed--
	} else if err := r.fill(values); err != nil {
		return nil, err
	}
	for _, i := range r.required {
		if values[i].IsNull() {
			return nil, r.errorf("field %q has no value, and the schema requires one", r.schema.Fields[i].Name)
		}
	}
	if r.options.KeepUnknown && len(r.cells)-len(r.names) > record.MaxUnknown {
		return nil, r.errorf("the row has over %d values too many", record.MaxUnknown)
	}
	for i := len(r.names); r.options.KeepUnknown && i < len(r.cells); i++ {
		if r.cells[i] != "" || i >= r.width {
			r.record.Set("unknown_field_index_"+strconv.Itoa(i), record.StringValue(r.cells[i]))
		}
	}
	return &r.record, nil
}

func (r *reader) fill(values []record.Value) (err error) {
	fields, columns := r.shape().Fields, r.columns
	for i, cell := range r.cells[:min(len(r.cells), len(columns))] {
		at := columns[i]
		if at < 0 {
			continue
		}
		field := &fields[at]
		switch kind := field.Type.Kind; {
		case cell == "":
			if values[at] = field.Default; field.Default.IsNull() {
				values[at] = record.NullValue()
			}
			continue
		case kind == record.String:
			if values[at] = record.StringValue(cell); r.trim && record.IsPlainlyString(cell, r.formats) {
				continue
			}
		case kind == record.Int || kind == record.Long || kind == record.Double:
			// A kind that is sure to hold the digits needs no widening for them.
			if v, ok := record.NumberAs(cell, kind); ok {
				values[at] = v
				continue
			}
			fallthrough
		default:
			if values[at], err = r.parse(cell, field); err != nil {
				return err
			}
		}
		r.confirming = r.confirming && record.Confirms(r.surveyed(cell), values[at].Kind(), r.formats)
	}
	return nil
}

func (r *reader) parse(cell string, field *record.Field) (record.Value, error) {
	v, err := record.ParseText(cell, field.Type, r.formats)
	if err == nil && !r.trim && field.Type.Kind.IsInteger() && cell != java.Trim(cell) {
		err = fmt.Errorf("%s has space around it; set Trim Fields", java.Excerpt(cell))
	}
	switch {
	case err == nil:
		return v, nil
	case java.Trim(cell) == "":
		return record.NullValue(), nil
	case r.options.Lenient:
		return record.StringValue(cell), nil
	default:
		return v, r.errorf("%w", record.FieldError(field.Name, err))
	}
}
