package database

import (
	"context"
	"io"
	"slices"
	"strconv"

	"millrace.dev/millrace/runtime/avro"
	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/record"
	db "millrace.dev/millrace/runtime/services/database"
)

const (
	normalizeNames   = "Normalize Table and Column Names"
	logicalTypes     = "Use Avro Logical Types"
	defaultPrecision = "Default Decimal Precision"
	defaultScale     = "Default Decimal Scale"
	maxRows          = "Max Rows Per FlowFile"
	outputBatch      = "Output Batch Size"
)

// resultProperties say how rows become FlowFiles.
func resultProperties(records bool) []component.Property {
	properties := []component.Property{
		component.Flag(normalizeNames, "false", "Replaces what Avro forbids in a column's name by underscores.",
			"Normalize Table/Column Names", "dbf-normalize", "esqlrecord-normalize", "qdbtr-normalize"),
		component.Flag(logicalTypes, "false", "Keeps decimals, dates and times in types of their own. Otherwise they are text.", "dbf-user-logical-types"),
		count(defaultPrecision, "10", "The digits of a decimal to which the database gives no size.", "dbf-default-precision"),
		count(defaultScale, "0", "How many of those come after the point.", "dbf-default-scale"),
		count(maxRows, "0", "The most rows in one FlowFile. Zero is no limit.", "Max Rows Per Flow File", "esql-max-rows", "qdbt-max-rows"),
		count(outputBatch, "0", "If not zero, FlowFiles go on while the query is still being read, and lack fragment.count.", "esql-output-batch-size", "qdbt-output-batch-size"),
	}
	if records {
		properties = append(properties, record.WriterProperty("esqlrecord-record-writer", "qdbtr-record-writer"))
	}
	return properties
}

// A format is how a processor writes rows.
type format struct {
	factory                          record.WriterFactory
	normalize, logical               bool
	precision, scale, limit, batches setting[int]
}

// newFormat reads resultProperties. With a codec, it writes Avro.
func newFormat(c *component.Config, codec string) format {
	o := format{
		factory: avroFiles(codec), normalize: c.Bool(normalizeNames), logical: c.Bool(logicalTypes),
		precision: countOf(c, defaultPrecision), scale: countOf(c, defaultScale), limit: countOf(c, maxRows), batches: countOf(c, outputBatch),
	}
	if codec == "" {
		o.factory = component.Service[record.WriterFactory](c, "Record Writer")
	}
	return o
}

// avroFiles writes Avro files with a codec.
type avroFiles string

func (avroFiles) Schema(_ context.Context, _ *component.FlowFile, read *record.Schema) (*record.Schema, error) {
	return read, nil
}

func (codec avroFiles) NewWriter(_ context.Context, _ *component.FlowFile, schema *record.Schema, to io.Writer, _ record.WriteOptions) (record.Writer, error) {
	return avro.NewFileWriter(to, schema, string(codec))
}

// A result turns one set of rows into FlowFiles.
type result struct {
	format
	// parent gives them their attributes, and may be nil.
	parent *component.FlowFile
	next   func() (*record.Record, error)
	// limit is the most rows in a FlowFile, and streams says that each goes on at once.
	limit   int
	streams bool
	// pending is the row that has been read and not yet written, or nil at the end.
	pending *record.Record
	// observe, if not nil, sees each row that is written.
	observe func(*record.Record)

	read, written *record.Schema
	// asText lists the columns whose values are written as text.
	asText []int
	row    record.Record
}

// open starts on the current result of rows, which is nil for a statement that had none.
func (o format) open(ctx context.Context, rows *db.Rows, parent *component.FlowFile, name string) (_ *result, err error) {
	r := &result{format: o, parent: parent, limit: get(o.limit, parent, &err), streams: get(o.batches, parent, &err) > 0}
	precision, scale := get(o.precision, parent, &err), get(o.scale, parent, &err)
	if err != nil {
		return nil, err
	}
	var columns []record.Field
	if rows != nil {
		columns, r.next = rows.Schema.Fields, rows.Next
		if r.pending, err = r.next(); err != nil {
			return nil, err
		}
	}
	_, isAvro := o.factory.(avroFiles)
	fields := slices.Clone(columns)
	for i := range fields {
		field := &fields[i]
		if o.normalize {
			field.Name = record.AvroName(field.Name)
		}
		unsized := field.Type.Kind == record.Decimal && field.Type.Precision == 0
		switch {
		// NiFi's default size for a decimal would round most values, which text keeps.
		case printed(field.Type) && !o.logical, unsized && isAvro && precision == 10 && scale == 0:
			field.Type = record.Of(record.String)
		case unsized:
			field.Type = record.DecimalOf(max(precision, scale, 1), scale)
		}
	}
	r.read = &record.Schema{Fields: fields, Name: record.AvroName(name), Namespace: "any.data"}
	if r.written, err = o.factory.Schema(ctx, childOf(parent), r.read); err != nil {
		return nil, err
	}
	for i := range fields {
		if at := r.written.Find(&fields[i]); printed(columns[i].Type) && at >= 0 && fields[i].Type.Kind == record.String && r.written.Fields[at].Type.Kind == record.String {
			r.asText = append(r.asText, i)
		}
	}
	return r, nil
}

// printed reports whether t is text unless logical types are asked for.
func printed(t *record.Type) bool { return t.Kind == record.Decimal || t.Kind.IsTemporal() }

// fill makes f's content of the next rows, and counts them. It goes past the limit while more says so.
func (r *result) fill(ctx context.Context, s component.Session, f *component.FlowFile, more func(*record.Record) bool) (int, error) {
	out, err := record.NewOutput(ctx, s, r.factory, f, r.written, record.WriteOptions{})
	if err != nil {
		return 0, err
	}
	for r.pending != nil && (r.limit == 0 || out.Count < r.limit || more != nil && more(r.pending)) {
		if r.observe != nil {
			r.observe(r.pending)
		}
		values := r.row.Reset(r.read)
		copy(values, r.pending.Values())
		for _, i := range r.asText {
			if !values[i].IsNull() {
				values[i] = record.StringValue(db.Text(values[i]))
			}
		}
		if err := out.Write(&r.row); err != nil {
			return 0, err
		}
		if r.pending, err = r.next(); err != nil {
			return 0, err
		}
	}
	return out.Count, out.Finish(f)
}

// A sequence numbers the FlowFiles of one query, and holds them back until their number is known.
type sequence struct {
	id    string
	made  int
	files []*component.FlowFile
}

func (q *sequence) add(s component.Session, r *result, f *component.FlowFile) error {
	if r.limit > 0 {
		f.Set("fragment.identifier", q.id)
		f.Set("fragment.index", strconv.Itoa(q.made))
	}
	if q.made++; !r.streams {
		q.files = append(q.files, f)
		return nil
	}
	s.Transfer(f, success)
	return s.Publish()
}

func (q *sequence) finish(s component.Session, r *result) {
	for _, f := range q.files {
		if r.limit > 0 {
			f.Set("fragment.count", strconv.Itoa(q.made))
		}
		s.Transfer(f, success)
	}
}
