package record

import (
	"cmp"
	"slices"
	"time"
)

// MergeSchemas returns a schema that holds the records of both: a's fields, and
// then those that only b has. It returns a itself if that will do. Either may be nil.
func MergeSchemas(a, b *Schema) *Schema { return mergeSchemas(a, b, nil) }

// MergeTypes returns a type that holds the values of both, and a itself if that
// will do. Either may be nil.
func MergeTypes(a, b *Type) *Type { return mergeTypes(a, b, nil) }

// mergeSchemas stops at the pairs in open, to which recursive schemas lead back.
func mergeSchemas(a, b *Schema, open [][2]*Schema) *Schema {
	if a == nil || b == nil || a == b || slices.Contains(open, [2]*Schema{a, b}) {
		return cmp.Or(a, b)
	}
	open = append(open, [2]*Schema{a, b})
	fields := slices.Clone(a.Fields)
	for i := range fields {
		fields[i].Required = fields[i].Required && b.Find(&fields[i]) >= 0
	}
	for _, field := range b.Fields {
		if i := a.Find(&field); i >= 0 {
			fields[i].Type, fields[i].Required = mergeTypes(fields[i].Type, field.Type, open), fields[i].Required && field.Required
		} else {
			field.Required = false
			fields = append(fields, field)
		}
	}
	if slices.EqualFunc(fields, a.Fields, func(x, y Field) bool { return x.Type == y.Type && x.Required == y.Required }) {
		return a
	}
	return &Schema{Fields: fields, Name: a.Name, Namespace: a.Namespace}
}

func mergeTypes(a, b *Type, open [][2]*Schema) *Type {
	if a == nil || b == nil || a.Equal(b) {
		return cmp.Or(a, b)
	}
	options := slices.Clone(a.Options())
next:
	for _, added := range b.Options() {
		if slices.ContainsFunc(options, added.Equal) {
			continue
		}
		for i, option := range options {
			if wider := widen(option, added, open); wider != nil {
				options[i] = wider
				continue next
			}
		}
		options = append(options, added)
	}
	if slices.Equal(options, a.Options()) {
		return a
	}
	return ChoiceOf(options...)
}

// widen returns one type, not a Choice, that holds both, or nil.
func widen(a, b *Type, open [][2]*Schema) *Type {
	switch {
	case a.Kind.IsNumber() && b.Kind.IsNumber():
		return widenNumber(a, b)
	case a.Kind.IsText() && b.Kind.IsText():
		return Of(String)
	case a.Kind != b.Kind:
		return nil
	case a.Kind == Nested:
		if merged := mergeSchemas(a.Schema, b.Schema, open); merged != a.Schema {
			return NestedOf(merged)
		}
	case a.Kind.IsContainer():
		if merged := mergeTypes(a.Element, b.Element, open); merged != a.Element || b.NullElements && !a.NullElements {
			return &Type{Kind: a.Kind, Element: merged, NullElements: a.NullElements || b.NullElements}
		}
	case cmp.Or(b.Unit, time.Millisecond) < cmp.Or(a.Unit, time.Millisecond):
		return b
	}
	return a
}

func widenNumber(a, b *Type) *Type {
	narrow, wide := a, b
	if a.Kind >= b.Kind {
		narrow, wide = b, a
	}
	switch {
	case wide.Kind == Decimal && narrow.Kind == Decimal:
		scale := max(a.Scale, b.Scale)
		if merged := DecimalOf(max(a.Precision-a.Scale, b.Precision-b.Scale)+scale, scale); !merged.Equal(a) {
			return merged
		}
		return a
	case wide.Kind == Decimal && narrow.Kind <= Long && wide.Precision-wide.Scale <= longDigits:
		return DecimalOf(longDigits+1+wide.Scale, wide.Scale)
	case wide.Kind == Float && narrow.Kind == Int:
		return Of(Double)
	case !wide.Kind.IsInteger() && (narrow.Kind == BigInt || narrow.Kind == Long && wide.Kind != Decimal):
		// No binary fraction holds every long integer.
		return nil
	default:
		return wide
	}
}
