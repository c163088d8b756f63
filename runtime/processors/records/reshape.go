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
func scan(ctx context.Context, io record.IO, f *component.FlowFile, visit func(int, *record.Record) error) (*record.Schema, error) {
	reader, err := io.Open(ctx, f)
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	return reader.Schema(), eachRecord(reader, visit)
}

// A change makes any number of records out of one, and passes them to emit.
type change func(number int, r *record.Record, emit func(*record.Record) error) error

// A changer makes a change for one goroutine, which may see only a part of the records.
type changer func(inPart bool) change

// reshape gives result the changed records of f, in a schema that holds them all.
func (p *reshaper) reshape(ctx context.Context, s component.Session, f, result *component.FlowFile, newChange changer) error {
	outputs, err := p.InParts(ctx, s, f, func(io record.IO) (record.Outputs, error) {
		apply := newChange(io.InPart())
		var read, whole *record.Schema
		start := func(first *record.Record) *record.Schema { return cmp.Or(whole, first.Schema()) }
		outputs, err := io.Spread(ctx, s, f, start, func(emit record.Emitter) (err error) {
			write := func(r *record.Record) error { return emit("", r) }
			read, err = scan(ctx, io, f, func(number int, r *record.Record) error {
				if number == 1 && p.structural {
					// If this fails, so does the record itself, or its own schema will do.
					_ = apply(number, withBlanks(record.NestedValue(r), record.NestedOf(r.Schema()), nil).Record(),
						func(changed *record.Record) error { whole = changed.Schema(); return nil })
				}
				return apply(number, r, write)
			})
			return err
		})
		if err == nil && outputs[""] == nil {
			outputs[""], err = io.Create(ctx, s, f, read)
		}
		return outputs, err
	})
	if err != nil {
		return err
	}
	return outputs[""].Finish(result)
}

// A reshaper is a processor that replaces each FlowFile's records by changed ones.
type reshaper struct {
	record.IO
	// prepare does what is done once for a FlowFile.
	prepare func(*component.FlowFile) (changer, error)
	// structural says that the change is meant for the schema too, even where the
	// first record has a null or an empty array.
	structural bool
}

func (p *reshaper) Transform(ctx context.Context, s component.Session, f *component.FlowFile) error {
	newChange, err := p.prepare(f)
	if err == nil {
		err = p.reshape(ctx, s, f, f, newChange)
	}
	if err != nil {
		return record.Failure(err)
	}
	s.Transfer(f, "success")
	return nil
}
