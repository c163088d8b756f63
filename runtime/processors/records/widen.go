package records

import (
	"slices"

	"millrace.dev/millrace/runtime/record"
)

// maxKnownSchemas bounds the memory of which schemas have been looked at.
const maxKnownSchemas = 256

// A growingSchema widens just enough to hold the records that it is shown.
//
// It goes by their values, not their schemas: the type of a null or an empty
// array still has the fields that were removed from the others.
type growingSchema struct {
	*record.Schema
	// within says whether every record of another schema fits, whatever its values.
	within map[*record.Schema]bool
}

// hold reports whether the schema had to grow for r.
func (g *growingSchema) hold(r *record.Record) bool {
	before, own := g.Schema, r.Schema()
	if own == before {
		return false
	}
	fits, known := g.within[own]
	if !known {
		if g.within == nil || len(g.within) == maxKnownSchemas {
			g.within = map[*record.Schema]bool{}
		}
		fits = record.MergeSchemas(before, own) == before
		g.within[own] = fits
	}
	if !fits {
		g.Schema = holding(before, r)
	}
	return g.Schema != before
}

func holding(schema *record.Schema, r *record.Record) *record.Schema {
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

func holdingValue(t *record.Type, v record.Value) *record.Type {
	switch option := t.Option(v.Kind()); {
	case v.IsNull():
	case option == nil || v.Kind() == record.Map || v.Kind() == record.Decimal:
		return record.MergeTypes(t, record.TypeOf(v))
	case v.Kind() == record.Nested:
		if wider := holding(option.Schema, v.Record()); wider != option.Schema {
			return record.MergeTypes(t, record.NestedOf(wider))
		}
	case v.Kind() == record.Array:
		element, nulls := option.Element, option.NullElements
		for _, item := range v.Elements() {
			element, nulls = holdingValue(element, item), nulls || item.IsNull()
		}
		if element != option.Element || nulls != option.NullElements {
			return record.MergeTypes(t, &record.Type{Kind: record.Array, Element: element, NullElements: nulls})
		}
	}
	return t
}

// withBlanks returns a copy of v in which each null record and empty array of
// records has a blank one, so that a path reaches every part of the type t.
func withBlanks(v record.Value, t *record.Type, around []*record.Schema) record.Value {
	switch {
	case t.Kind == record.Nested && !slices.Contains(around, t.Schema):
		r := record.New(t.Schema)
		for i, field := range t.Schema.Fields {
			r.SetAt(i, withBlanks(v.Member(field.Name), field.Type, append(around, t.Schema)))
		}
		return record.NestedValue(r)
	case t.Kind == record.Array && t.Element.Kind.IsContainer():
		elements := make([]record.Value, max(1, len(v.Elements())))
		copy(elements, v.Elements())
		for i, element := range elements {
			elements[i] = withBlanks(element, t.Element, around)
		}
		return record.ArrayValue(elements)
	}
	return v.Clone()
}
