package attributes

import (
	"fmt"
	"slices"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/expression"
	"millrace.dev/millrace/runtime/java"
)

// An update is what UpdateAttribute does to one FlowFile.
type update struct {
	sets []assignment
	// deletes, if set, gives the pattern of the names to delete.
	deletes func(*component.FlowFile) (*java.Regex, error)
}

type assignment struct {
	name  string
	value *expression.Template
}

// overriddenBy returns the two updates as one.
func (u update) overriddenBy(later update) update {
	kept := slices.DeleteFunc(slices.Clone(u.sets), func(a assignment) bool {
		return slices.ContainsFunc(later.sets, func(b assignment) bool { return a.name == b.name })
	})
	if later.deletes != nil {
		u.deletes = later.deletes
	}
	return update{append(kept, later.sets...), u.deletes}
}

// evaluate appends the changes that u makes to f. Deletions come last, and so win.
func (u update) evaluate(changes []component.Change, f *component.FlowFile, scope expression.Scope) ([]component.Change, error) {
	for _, a := range u.sets {
		value, err := a.value.EvalScope(scope)
		if err != nil {
			return nil, fmt.Errorf("attribute %q: %w", a.name, err)
		}
		changes = append(changes, component.Change{Key: a.name, Value: value})
	}
	if u.deletes == nil {
		return changes, nil
	}
	deletions, err := u.deletions(f)
	return append(changes, deletions...), err
}

func (u update) deletions(f *component.FlowFile) (changes []component.Change, _ error) {
	pattern, err := u.deletes(f)
	if err != nil {
		return nil, err
	}
	for name := range f.Attributes.All() {
		matches, err := pattern.Matches(name)
		if err != nil {
			return nil, fmt.Errorf("property %q: %w", deleteExpression, err)
		}
		if matches {
			changes = append(changes, component.Change{Key: name, Removed: true})
		}
	}
	return changes, nil
}

// apply makes the changes to f, and remembers the new values in state, if there is any.
func apply(changes []component.Change, f *component.FlowFile, state component.State) {
	for _, change := range changes {
		if change.Removed {
			f.Delete(change.Key)
			continue
		}
		f.Set(change.Key, change.Value)
		if state != nil && change.Key != matchedRule {
			state.Set(change.Key, change.Value)
		}
	}
}
