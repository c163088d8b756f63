package jolttransform

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/jolt"
	"millrace.dev/millrace/runtime/record"
)

// Record applies a Jolt specification to each record.
var Record = &component.Definition{
	Type:        "org.apache.nifi.processors.jolt.JoltTransformRecord",
	FormerTypes: []string{"org.apache.nifi.processors.jolt.record.JoltTransformRecord"},
	Summary: "Reshapes each record by a Jolt specification. A result that is an array gives a record for each element. " +
		"A writer that inherits its schema gets one that holds all the results.",
	Properties: slices.Concat(specProperties, []component.Property{
		record.ReaderProperty("jolt-record-record-reader"), record.WriterProperty("jolt-record-record-writer"),
	}),
	Ignored: customKeys,
	Check:   checkSpec,
	Relationships: []component.Relationship{
		{Name: "success", Description: "The transformed records."},
		{Name: "original", Description: "The FlowFiles that were transformed, unchanged."},
		{Name: "failure", Description: "FlowFiles that could not be read, transformed or written, unchanged."},
	},
	Attributes: record.Attributes(),
	NewTransformer: func(c *component.Config) (component.Transformer, error) {
		specs, err := newSpecs(c)
		return &recordTransformer{specs, record.NewIO(c)}, err
	},
}

type recordTransformer struct {
	*specs
	record.IO
}

func (p *recordTransformer) Transform(ctx context.Context, s component.Session, f *component.FlowFile) (err error) {
	defer func() { err = record.Failure(err) }()
	transform, err := p.transformFor(ctx, f)
	if err != nil {
		return err
	}
	outputs, err := p.InParts(ctx, s, f, func(io record.IO) (record.Outputs, error) {
		out, err := results{io, f, transform}.write(ctx, s)
		return record.Outputs{"": out}, err
	})
	transformed := f.Child()
	if err == nil {
		err = outputs[""].Finish(transformed)
	}
	if err == nil {
		s.Transfer(transformed, "success")
		s.Transfer(f, "original")
	}
	return err
}

// results are what a transform makes of the records of a FlowFile.
type results struct {
	record.IO
	file      *component.FlowFile
	transform *jolt.Transform
}

func (p results) write(ctx context.Context, s component.Session) (*record.Output, error) {
	schema, kept, err := p.schema(ctx)
	if err != nil {
		return nil, err
	}
	out, err := p.Create(ctx, s, p.file, schema)
	if err != nil {
		return nil, err
	}
	var arena record.Arena
	write := func(result *jolt.Object) error {
		arena.Reset()
		return out.Write(toRecord(&arena, result, schema))
	}
	if kept == nil {
		_, err = p.each(ctx, write)
	}
	for i := 0; i < len(kept) && err == nil; i++ {
		if err = write(kept[i]); err != nil {
			err = fmt.Errorf("result %d: %w", i+1, err)
		}
	}
	return out, err
}

// These bound the content whose results are kept in memory, and their number.
const maxKeptSize, maxKept = 1 << 20, 10_000

// schema returns the writer's own, or else infers one in a pass over all the
// results. It returns those too if they are few, to spare a second pass.
func (p results) schema(ctx context.Context) (_ *record.Schema, kept []*jolt.Object, _ error) {
	unknown := record.NewSchema()
	if own, err := p.Writer.Schema(ctx, p.file, unknown); own != unknown {
		return own, nil, err
	}
	var shape record.Shape
	found, keep := false, p.InPart() || p.file.Content.Size() <= maxKeptSize
	read, err := p.each(ctx, func(result *jolt.Object) error {
		found = true
		addToShape(&shape, result)
		if keep = keep && len(kept) < maxKept; keep {
			kept = append(kept, result)
		} else {
			kept = nil
		}
		return nil
	})
	if !found {
		return read, nil, err
	}
	return shape.Schema(), kept, err
}

// each visits the objects that the records become, and returns the reader's schema.
func (p results) each(ctx context.Context, visit func(*jolt.Object) error) (*record.Schema, error) {
	reader, err := p.Open(ctx, p.file)
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	number := 0
	for r, err := range record.All(reader) {
		if err != nil {
			return nil, err
		}
		number++
		objects, err := resultsOf(p.transform, r)
		if err == nil && number == 1 && len(objects) == 0 {
			err = errors.New("the specification makes nothing of it; check that its keys are the record's fields")
		}
		for i := 0; i < len(objects) && err == nil; i++ {
			err = visit(objects[i])
		}
		if err != nil {
			return nil, fmt.Errorf("record %d: %w", number, err)
		}
	}
	return reader.Schema(), nil
}

func resultsOf(transform *jolt.Transform, r *record.Record) (objects []*jolt.Object, err error) {
	result, err := transform.Apply(fromValue(record.NestedValue(r)))
	if err == nil {
		err = jolt.CheckDepth(result)
	}
	if err != nil {
		return nil, err
	}
	items := []any{result}
	if array, ok := result.(*jolt.Array); ok {
		items = array.Items
	}
	for _, item := range items {
		if object, ok := item.(*jolt.Object); ok {
			objects = append(objects, object)
		} else if item != nil {
			return nil, errors.New("the specification gives a value that is not an object, so it cannot be a record")
		}
	}
	return objects, nil
}
