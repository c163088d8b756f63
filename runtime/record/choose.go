package record

import "slices"

// Compatible reports whether v can be coerced to t, containers and all. A null
// is compatible with anything.
func Compatible(v Value, t *Type, formats *Formats) bool {
	switch {
	case v.kind == Null:
		return true
	case t.Kind == Choice:
		return Choose(v, t, formats) != nil
	case !t.Kind.IsContainer():
		_, ok := coerceScalar(v, t, formats)
		return ok
	case t.Kind == Array:
		return v.kind == Bytes || v.kind == Array &&
			!slices.ContainsFunc(v.Elements(), func(e Value) bool { return !Compatible(e, t.Element, formats) })
	case v.kind != Map && v.kind != Nested:
		return false
	case t.Kind == Map:
		return !slices.ContainsFunc(v.Members(), func(e Entry) bool { return !Compatible(e.Value, t.Element, formats) })
	case v.kind == Nested && v.Record().schema == t.Schema:
		return true
	default:
		return !slices.ContainsFunc(t.Schema.Fields, func(f Field) bool {
			member := v.Member(f.Name)
			return member.IsNull() && f.Required && f.Default.IsNull() || !Compatible(member, f.Type, formats)
		})
	}
}

// Choose returns the alternative of a Choice that suits v best, or nil if none
// can hold it. Any other type is returned as it is.
func Choose(v Value, t *Type, formats *Formats) *Type {
	if t.Kind != Choice {
		return t
	}
	var best *Type
	bestFit := 0
	for _, option := range t.Choices {
		if fit := fitness(v, option); fit > bestFit && Compatible(v, option, formats) {
			best, bestFit = option, fit
		}
	}
	return best
}

// fitness ranks a type for a value that is compatible with it.
func fitness(v Value, t *Type) int {
	const lastResort, converted, widened, same = 1, 100, 200, 300
	switch {
	case v.kind == Nested && t.Kind == Nested:
		known := 0
		for i, value := range v.Record().values {
			if !value.IsMissing() && t.Schema.Index(v.Record().schema.Fields[i].Name) >= 0 {
				known++
			}
		}
		return same + known
	case v.kind == t.Kind:
		return same
	case v.kind.IsNumber() && t.Kind.IsNumber() && t.Kind > v.kind:
		if t.Kind == Float {
			return widened - int(Choice)
		}
		return widened - int(t.Kind)
	case v.kind.IsNumber() && t.Kind.IsNumber() && t.Kind.IsInteger() && !v.kind.IsInteger():
		return lastResort
	case t.Kind == String:
		return lastResort + 1
	default:
		return converted - int(t.Kind)
	}
}

// ParseText reads a cell of a text format, such as CSV or XML, as type t. For a
// Choice, the text counts as the kind that inference would take it for.
func ParseText(text string, t *Type, formats *Formats) (Value, error) {
	switch {
	case t.Kind == String:
		return StringValue(text), nil
	case t.Kind.IsNumber():
		if v, ok := NumberAs(text, t.Kind); ok {
			return v, nil
		}
	case t.Kind == Boolean && (text == "true" || text == "false"):
		return BoolValue(text == "true"), nil
	case t.Kind == Choice:
		return Coerce(Guess(text, formats), t, formats)
	}
	return Coerce(StringValue(text), t, formats)
}
