package records

import (
	"cmp"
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
func (p *reshaper) reshape(ctx context.Context, s component.Session, f, result *component.FlowFile, apply change) error {
	var (
		out                *record.Output
		wanted             growingSchema
		inherits, outgrown bool
	)
	emit := func(r *record.Record) error {
		if out == nil {
			first := cmp.Or(wanted.Schema, r.Schema())
			chosen, err := p.Writer.Schema(ctx, f, first)
			if err != nil {
				return err
			}
			wanted.Schema, inherits = chosen, chosen == first
			if out, err = record.NewOutput(ctx, s, p.Writer, f, chosen, record.WriteOptions{}); err != nil {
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
	read, err := scan(ctx, p.Reader, f, func(number int, r *record.Record) error {
		if number == 1 && p.structural {
			// If this fails, so does the record itself, or its own schema will do.
			_ = apply(number, withBlanks(record.NestedValue(r), record.NestedOf(r.Schema()), nil).Record(),
				func(changed *record.Record) error { wanted.Schema = changed.Schema(); return nil })
		}
		return apply(number, r, emit)
	})
	switch {
	case err != nil:
	case out == nil:
		out, err = p.Create(ctx, s, f, read)
	case outgrown:
		if out, err = p.Create(ctx, s, f, wanted.Schema); err == nil {
			write := out.Write
			_, err = scan(ctx, p.Reader, f, func(number int, r *record.Record) error { return apply(number, r, write) })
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
	// structural says that the change is meant for the schema too, even where the
	// first record has a null or an empty array.
	structural bool
}

func (p *reshaper) Transform(ctx context.Context, s component.Session, f *component.FlowFile) error {
	apply, err := p.prepare(f)
	if err == nil {
		err = p.reshape(ctx, s, f, f, apply)
	}
	if err != nil {
		return record.Failure(err)
	}
	s.Transfer(f, "success")
	return nil
}
