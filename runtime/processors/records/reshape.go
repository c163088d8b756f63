package records

import (
	"context"
	"fmt"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/record"
)

// eachRecord visits a reader's records, numbered from 1, until something fails.
func eachRecord(reader record.Reader, visit func(number int, r *record.Record) error) error {
	number := 0
	for r, err := range record.All(reader) {
		if err != nil {
			return err
		}
		number++
		if err := visit(number, r); err != nil {
			return fmt.Errorf("record %d: %w", number, err)
		}
	}
	return nil
}

// scan is [eachRecord] on a reader of its own, and returns that reader's schema.
func scan(ctx context.Context, factory record.ReaderFactory, f *component.FlowFile, visit func(int, *record.Record) error) (*record.Schema, error) {
	reader, err := record.IO{Reader: factory}.Open(ctx, f)
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	return reader.Schema(), eachRecord(reader, visit)
}

// A change makes any number of records out of one, and passes them to emit.
type change func(number int, r *record.Record, emit func(*record.Record) error) error

// reshape gives result the changed records of f.
//
// A writer that inherits its schema gets that of the first record, as in NiFi.
// But if a later one has more, which NiFi would drop, the content is written a
// second time, in a schema that holds them all.
func reshape(ctx context.Context, s component.Session, io record.IO, f, result *component.FlowFile, apply change) error {
	var (
		out                *record.Output
		wanted             growingSchema
		inherits, outgrown bool
	)
	emit := func(r *record.Record) error {
		if out == nil {
			chosen, err := io.Writer.Schema(ctx, f, r.Schema())
			if err != nil {
				return err
			}
			wanted.Schema, inherits = chosen, chosen == r.Schema()
			if out, err = record.NewOutput(ctx, s, io.Writer, f, chosen, record.WriteOptions{}); err != nil {
				return err
			}
		}
		if inherits && wanted.hold(r) {
			outgrown = true
		}
		if outgrown {
			return nil
		}
		return out.Write(r)
	}
	read, err := scan(ctx, io.Reader, f, func(number int, r *record.Record) error { return apply(number, r, emit) })
	switch {
	case err != nil:
	case out == nil:
		out, err = io.Create(ctx, s, f, read)
	case outgrown:
		if out, err = io.Create(ctx, s, f, wanted.Schema); err == nil {
			write := out.Write
			_, err = scan(ctx, io.Reader, f, func(number int, r *record.Record) error { return apply(number, r, write) })
		}
	}
	if err != nil {
		return err
	}
	return out.Finish(result)
}

// A reshaper is a processor that replaces each FlowFile's records by changed ones.
type reshaper struct {
	record.IO
	// prepare returns the change for one FlowFile.
	prepare func(*component.FlowFile) (change, error)
}

func (p *reshaper) Transform(ctx context.Context, s component.Session, f *component.FlowFile) error {
	apply, err := p.prepare(f)
	if err == nil {
		err = reshape(ctx, s, p.IO, f, f, apply)
	}
	if err != nil {
		return record.Failure(err)
	}
	s.Transfer(f, "success")
	return nil
}
