package records

import (
	"context"
	"fmt"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/record"
	"millrace.dev/millrace/runtime/record/recordpath"
)

// ForkRecord makes a record of each element of an array.
var ForkRecord = &component.Definition{
	Type:    "org.apache.nifi.processors.standard.ForkRecord",
	Summary: "Makes a record for each element of the arrays that record paths select.",
	Properties: []component.Property{
		record.ReaderProperty(),
		record.WriterProperty(),
		{
			Name: "Mode", Aliases: []string{"fork-mode"}, Required: true, Default: "split", Description: "What each new record is.",
			Choices: []component.Choice{
				{Value: "extract", Description: "The element itself, if it is a record."},
				{Value: "split", Description: "The whole record, with only that element in the array. One whose arrays are all empty is kept as it is."},
			},
		},
		component.RequiredFlag("Include Parent Fields", "false", "Whether an extracted record also gets the fields of the records around it.", "include-parent-fields"),
	},
	Dynamic:       pathProperty("Any name", "A record path to an array."),
	Relationships: []component.Relationship{{Name: "fork", Description: "The new records, in one FlowFile."}, original, failure},
	Attributes:    record.Attributes(),
	NewTransformer: func(c *component.Config) (component.Transformer, error) {
		return &forker{record.NewIO(c), pathsOf(c), c.Text("Mode") == "split", c.Bool("Include Parent Fields")}, nil
	},
}

type forker struct {
	record.IO
	paths              func(*component.FlowFile) ([]namedPath, error)
	split, withParents bool
}

func (p *forker) Transform(ctx context.Context, s component.Session, f *component.FlowFile) error {
	paths, err := p.paths(f)
	if err != nil {
		return record.Failure(err)
	}
	forked := f.Child()
	err = (&reshaper{IO: p.IO}).reshape(ctx, s, f, forked, func(bool) change { return p.forking(paths) })
	if err != nil {
		return record.Failure(err)
	}
	s.Transfer(forked, "fork")
	s.Transfer(f, "original")
	return nil
}

func (p *forker) forking(paths []namedPath) change {
	var fields []recordpath.Field
	return func(_ int, r *record.Record, emit func(*record.Record) error) (err error) {
		arrays, elements := 0, 0
		for _, path := range paths {
			fields, err = path.Select(r, fields[:0])
			for i := 0; i < len(fields) && err == nil; i++ {
				if typeOf(&fields[i]).Option(record.Array) != nil {
					arrays, elements = arrays+1, elements+len(fields[i].Value.Elements())
					err = p.fork(r, fields[i], emit)
				}
			}
			if err != nil {
				return fmt.Errorf("property %q: %w", path.name, err)
			}
		}
		if p.split && arrays > 0 && elements == 0 {
			return emit(r)
		}
		return nil
	}
}

func (p *forker) fork(r *record.Record, array recordpath.Field, emit func(*record.Record) error) (err error) {
	elements := array.Value.Elements()
	for i := 0; i < len(elements) && err == nil; i++ {
		switch element := elements[i].Record(); {
		case p.split:
			if err = array.SetTyped(record.ArrayValue(elements[i:i+1]), array.Type); err == nil {
				err = emit(r)
			}
		case element != nil:
			if p.withParents {
				addParentFields(element, array)
			}
			err = emit(element)
		}
	}
	return err
}

// addParentFields gives element the fields around field that it lacks, the nearest first.
func addParentFields(element *record.Record, field recordpath.Field) {
	for parent, ok := field.Parent(); ok; parent, ok = field.Parent() {
		if around := parent.Value.Record(); around != nil {
			for i, other := range around.Schema().Fields {
				switch at := element.Schema().Index(other.Name); {
				case other.Name == field.Name:
				case at < 0:
					element.Put(len(element.Values()), other, around.At(i))
				case element.At(at).IsNull():
					own := element.Schema().Fields[at]
					own.Type = record.MergeTypes(own.Type, other.Type)
					element.Put(at, own, around.At(i))
				}
			}
		}
		field = parent
	}
}
