package record

import (
	"context"

	"millrace.dev/millrace/runtime/component"
)

// An Emitter takes a record for one of the outputs of [IO.Spread].
type Emitter func(output string, r *Record) error

// Spread writes the changed records that produce emits for f, and returns the
// outputs that got any, by name, for the caller to finish.
//
// A writer that inherits its schema gets that of the first record, as in NiFi.
// But if a later one has more, which NiFi would drop, the rest of that run only
// finds a schema that holds them all, and produce is run again. start gives the
// schema to begin with, and is usually [Record.Schema].
func (p IO) Spread(ctx context.Context, s component.Session, f *component.FlowFile, start func(first *Record) *Schema, produce func(Emitter) error) (Outputs, error) {
	var (
		outputs            = Outputs{}
		last               *Output
		lastName           string
		wanted             growingSchema
		inherits, outgrown bool
	)
	write := func(name string, r *Record) (err error) {
		if last == nil || name != lastName {
			if outputs[name] == nil {
				if outputs[name], err = p.newOutput(ctx, s, f, wanted.Schema); err != nil {
					return err
				}
			}
			last, lastName = outputs[name], name
		}
		return last.Write(r)
	}
	err := produce(func(name string, r *Record) (err error) {
		if wanted.Schema == nil {
			first := start(r)
			if wanted.Schema, err = p.Writer.Schema(ctx, f, first); err != nil {
				return err
			}
			inherits = wanted.Schema == first
		}
		if outgrown = inherits && wanted.hold(r) || outgrown; outgrown {
			return nil
		}
		return write(name, r)
	})
	if err == nil && outgrown {
		outputs.discard()
		outputs, last = Outputs{}, nil
		err = produce(write)
	}
	return outputs, err
}

// maxKnownSchemas bounds the memory of which schemas have been looked at.
const maxKnownSchemas = 256

// A growingSchema widens just enough to hold the records that it is shown.
//
// It goes by their values, not their schemas: the type of a null or an empty
// array still has the fields that were removed from the others.
type growingSchema struct {
	*Schema
	// within says whether every record of another schema fits, whatever its values.
	within map[*Schema]bool
}

// hold reports whether the schema had to grow for r.
func (g *growingSchema) hold(r *Record) bool {
	before, own := g.Schema, r.Schema()
	if own == before {
		return false
	}
	fits, known := g.within[own]
	if !known {
		if g.within == nil || len(g.within) == maxKnownSchemas {
			g.within = map[*Schema]bool{}
		}
		fits = MergeSchemas(before, own) == before
		g.within[own] = fits
	}
	if !fits {
		g.Schema = holding(before, r)
	}
	return g.Schema != before
}

func holding(schema *Schema, r *Record) *Schema {
	for i, field := range schema.Fields {
		v := r.Get(field.Name)
		if t := holdingValue(field.Type, v); t != field.Type || field.Required && v.IsNull() {
			field.Type, field.Required = t, field.Required && !v.IsNull()
			schema = schema.With(i, field)
		}
	}
	for i, field := range r.Schema().Fields {
		if !r.At(i).IsNull() && schema.Find(&field) < 0 {
			field.Required = false
			schema = schema.With(len(schema.Fields), field)
		}
	}
	return schema
}

func holdingValue(t *Type, v Value) *Type {
	switch option := t.Option(v.Kind()); {
	case v.IsNull():
	case option == nil || v.Kind() == Map || v.Kind() == Decimal:
		return MergeTypes(t, TypeOf(v))
	case v.Kind() == Nested:
		if wider := holding(option.Schema, v.Record()); wider != option.Schema {
			return MergeTypes(t, NestedOf(wider))
		}
	case v.Kind() == Array:
		element, nulls := option.Element, option.NullElements
		for _, item := range v.Elements() {
			element, nulls = holdingValue(element, item), nulls || item.IsNull()
		}
		if element != option.Element || nulls != option.NullElements {
			return MergeTypes(t, &Type{Kind: Array, Element: element, NullElements: nulls})
		}
	}
	return t
}
