package records

import (
	"sync/atomic"

	"millrace.dev/millrace/runtime/record"
	"millrace.dev/millrace/runtime/record/recordpath"
)

// An assigner sets fields as UpdateRecord does. It is safe for concurrent use.
type assigner struct {
	// merges remembers the latest pairs of types, so that records alike get the same schema at no cost.
	merges [8]atomic.Pointer[typeMerge]
	next   atomic.Uint32
}

type typeMerge struct{ old, added, merged *record.Type }

// assign gives a field a value of type t. Text that spells a number or a boolean
// becomes one in a field of that type, if nothing is lost by it, so 007 stays
// text. Otherwise the field's type widens to hold both.
func (a *assigner) assign(field *recordpath.Field, v record.Value, t *record.Type) error {
	old := field.Type
	switch {
	case old == nil || old == t || t.Kind.IsContainer():
		return field.SetTyped(v, t)
	case v.Kind() == record.String:
		for _, option := range old.Options() {
			if converted, ok := spelt(v, option); ok {
				return field.SetTyped(converted, old)
			}
		}
	}
	return field.SetTyped(v, a.merge(old, t))
}

func spelt(text record.Value, t *record.Type) (record.Value, bool) {
	if !t.Kind.IsNumber() && t.Kind != record.Boolean {
		return text, false
	}
	guess := record.Guess(text.Text(), nil)
	if guess.Kind().IsText() || guess.IsNull() || guess.Kind().IsNumber() != t.Kind.IsNumber() || t.Kind.IsInteger() && !guess.Kind().IsInteger() {
		return text, false
	}
	converted, err := record.Coerce(guess, t, nil)
	return converted, err == nil && converted.Equal(guess)
}

func (a *assigner) merge(old, added *record.Type) *record.Type {
	for i := range a.merges {
		if m := a.merges[i].Load(); m != nil && m.old == old && m.added == added {
			return m.merged
		}
	}
	merged := record.MergeTypes(old, added)
	a.merges[int(a.next.Add(1))%len(a.merges)].Store(&typeMerge{old, added, merged})
	return merged
}
