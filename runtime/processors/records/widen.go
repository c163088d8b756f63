package records

import (
	"slices"

	"millrace.dev/millrace/runtime/record"
)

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
