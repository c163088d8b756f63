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

// assign gives a field a value of type t. Text becomes what it spells in the
// field's type, if it can. Otherwise that type widens to hold both.
func (a *assigner) assign(field *recordpath.Field, v record.Value, t *record.Type) error {
	old := field.Type
	if old == nil || old == t || t.Kind.IsContainer() {
		return field.SetTyped(v, t)
	}
	if converted, ok := record.Spelt(v, old); ok {
		return field.SetTyped(converted, old)
	}
	return field.SetTyped(v, a.merge(old, t))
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
