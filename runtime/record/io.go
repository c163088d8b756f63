package record

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"strconv"

	"millrace.dev/millrace/runtime/component"
)

// ReaderProperty returns the required "Record Reader" property, with any further aliases.
func ReaderProperty(aliases ...string) component.Property {
	return component.Property{
		Name: "Record Reader", Aliases: append(aliases, "record-reader"), Required: true,
		Service: component.Interface[ReaderFactory](), Description: "The service that reads the records.",
	}
}

// WriterProperty returns the required "Record Writer" property, with any further aliases.
func WriterProperty(aliases ...string) component.Property {
	return component.Property{
		Name: "Record Writer", Aliases: append(aliases, "record-writer"), Required: true,
		Service: component.Interface[WriterFactory](), Description: "The service that writes the records.",
	}
}

// Attributes documents what [Output.Finish] and [Failure] set, for a definition.
func Attributes() map[string]string {
	return map[string]string{
		"record.count":         "The number of records.",
		"mime.type":            "The media type of the writer's format.",
		"record.error.message": "On failure, the place and the cause.",
	}
}

// Failure makes err set record.error.message on the FlowFile, which goes to
// failure whole. It leaves nil, and an error marked by [component.Retry], alone.
func Failure(err error) error {
	if _, retry := errors.AsType[*component.RetryError](err); err == nil || retry {
		return err
	}
	return &component.Failure{Err: err, Attributes: map[string]string{"record.error.message": err.Error()}}
}

// All yields each record of a reader. An error comes last, with a nil record.
func All(reader Reader) iter.Seq2[*Record, error] {
	return func(yield func(*Record, error) bool) {
		for {
			r, err := reader.Read()
			if err == io.EOF || !yield(r, err) || err != nil { //nolint:errorlint // Only a bare EOF is the end.
				return
			}
		}
	}
}

// IO is a processor's reader and writer.
type IO struct {
	Reader ReaderFactory
	Writer WriterFactory

	// Within [IO.InParts], part stands for the whole FlowFile.
	part       Part
	partSchema *Schema
}

// InPart reports whether p reads only a part of its FlowFile. See [IO.InParts].
func (p IO) InPart() bool { return p.part != nil }

// NewIO reads [ReaderProperty] and [WriterProperty].
func NewIO(c *component.Config) IO {
	return IO{Reader: component.Service[ReaderFactory](c, "Record Reader"), Writer: component.Service[WriterFactory](c, "Record Writer")}
}

// Open returns a reader of f, which the caller closes.
func (p IO) Open(ctx context.Context, f *component.FlowFile) (Reader, error) {
	if p.InPart() {
		return p.part.Open(p.partSchema)
	}
	reader, err := p.Reader.NewReader(ctx, f, ReadOptions{})
	if err != nil {
		return nil, err
	}
	return ReadAhead(reader, f.Content.Size()), nil
}

// Create starts content for records of f that have the schema read, in the
// schema that the writer chooses for them.
func (p IO) Create(ctx context.Context, s component.Session, f *component.FlowFile, read *Schema) (*Output, error) {
	schema, err := p.Writer.Schema(ctx, f, read)
	if err != nil {
		return nil, err
	}
	return p.newOutput(ctx, s, f, schema)
}

func (p IO) newOutput(ctx context.Context, s component.Session, f *component.FlowFile, schema *Schema) (*Output, error) {
	if p.InPart() {
		writer, err := newFragment(p.Writer.(Joiner), f, schema)
		return &Output{schema: schema, writer: writer}, err
	}
	return NewOutput(ctx, s, p.Writer, f, schema, WriteOptions{})
}

// Rewrite replaces f's content by its records, each passed through change, and
// returns how many it wrote. A nil change keeps them as they are, and one that
// returns nil drops the record. As in NiFi, the first record written decides the
// schema that the writer inherits. Errors are already [Failure]s.
func (p IO) Rewrite(ctx context.Context, s component.Session, f *component.FlowFile, change func(*Record) (*Record, error)) (count int, err error) {
	work := func(p IO) (Outputs, error) {
		out, err := p.rewrite(ctx, s, f, change)
		return Outputs{"": out}, err
	}
	var outputs Outputs
	if change == nil {
		outputs, err = p.InParts(ctx, s, f, work)
	} else {
		outputs, err = work(p)
	}
	if err != nil {
		return 0, Failure(err)
	}
	return outputs[""].Count, Failure(outputs[""].Finish(f))
}

func (p IO) rewrite(ctx context.Context, s component.Session, f *component.FlowFile, change func(*Record) (*Record, error)) (*Output, error) {
	reader, err := p.Open(ctx, f)
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	var out *Output
	number := 0
	for r, err := range All(reader) {
		if number++; err == nil && change != nil {
			if r, err = change(r); err != nil {
				err = fmt.Errorf("record %d: %w", number, err)
			}
		}
		if err == nil && r != nil && out == nil {
			out, err = p.Create(ctx, s, f, r.Schema())
		}
		if err == nil && r != nil {
			err = out.Write(r)
		}
		if err != nil {
			return nil, err
		}
	}
	if out == nil {
		return p.Create(ctx, s, f, reader.Schema())
	}
	return out, nil
}

// An Output is a set of records on its way to being a FlowFile's content.
type Output struct {
	// Count is the number of records written so far.
	Count int

	schema  *Schema
	content component.Writer
	writer  Writer
}

// NewOutput starts content in exactly the given schema. Only f's attributes count.
func NewOutput(ctx context.Context, s component.Session, factory WriterFactory, f *component.FlowFile, schema *Schema, options WriteOptions) (*Output, error) {
	content := s.NewWriter()
	writer, err := factory.NewWriter(ctx, f, schema, retrying{content}, options)
	if err != nil {
		return nil, err
	}
	return &Output{schema: schema, content: content, writer: writer}, nil
}

// retrying marks the store's errors, such as a full disk, as no fault of the data.
type retrying struct{ io.Writer }

func (r retrying) Write(data []byte) (int, error) {
	n, err := r.Writer.Write(data)
	return n, component.Retry(err)
}

// Write adds a record.
func (o *Output) Write(r *Record) error {
	o.Count++
	if err := o.writer.Write(r); err != nil {
		return fmt.Errorf("writing record %d: %w", o.Count, err)
	}
	return nil
}

// Finish makes the set f's content, and sets record.count, mime.type and the
// writer's own attributes.
func (o *Output) Finish(f *component.FlowFile) error {
	result, err := o.writer.Finish()
	if err != nil {
		return err
	}
	if f.Content, err = o.content.Finish(); err != nil {
		return component.Retry(err)
	}
	f.Set("record.count", strconv.Itoa(o.Count))
	f.Set("mime.type", result.MIMEType)
	for key, value := range result.Attributes {
		f.Set(key, value)
	}
	return nil
}
