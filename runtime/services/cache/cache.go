// Package cache holds the map cache through which FlowFiles coordinate: its
// interface, and the server that a flow can keep for itself.
//
// Keys and values are any bytes, and an empty value is no value. Both calls take
// many keys, so that a batch of FlowFiles costs one round trip and one sync.
package cache

import (
	"context"
	"errors"
	"slices"

	"millrace.dev/millrace/runtime/component"
)

// A Map is the interface behind every "Distributed Cache Service" property. Its
// errors are marked by [component.Retry]. After one, a change may or may not have been made.
type Map interface {
	// Get returns the value of each key.
	Get(ctx context.Context, keys ...string) ([]string, error)
	// Replace makes the changes in order, each atomically, and returns their outcomes.
	Replace(ctx context.Context, changes ...Change) ([]Outcome, error)
}

// A Change gives Key the value New, if its value is Old.
type Change struct {
	Key, Old, New string
	// Always makes the change whatever the value is.
	Always bool
}

// An Outcome is what became of a [Change].
type Outcome int

// The outcomes.
const (
	Made Outcome = iota
	// Conflict means that the value was not Old.
	Conflict
	// TooLarge means that the cache takes no key or value of that size.
	TooLarge
)

// ErrTooLarge explains [TooLarge].
var ErrTooLarge = errors.New("the cache takes no entry of this size; raise its server's Maximum Read Size")

// Property declares a component's reference to a [Map].
func Property(aliases ...string) component.Property {
	return component.Property{Name: "Distributed Cache Service", Aliases: aliases, Required: true, Service: component.Interface[Map](),
		Description: "The map cache client to use."}
}

// Chosen returns the map of a component that has [Property].
func Chosen(c *component.Config) Map { return component.Service[Map](c, "Distributed Cache Service") }

// maxRounds is rarely neared, since each conflict is another's progress.
const maxRounds = 100

// Update gives each distinct key the value that change makes of its old one, and
// returns the keys whose new value was [TooLarge]. When another writer comes in
// between, change is called again for that key, and its last result counts.
func Update(ctx context.Context, m Map, keys []string, change func(key, old string) string) (tooLarge map[string]bool, err error) {
	keys, tooLarge = slices.Compact(slices.Sorted(slices.Values(keys))), map[string]bool{}
	for round := 0; len(keys) > 0; round++ {
		if round == maxRounds {
			return nil, component.Retry(errors.New("others keep changing the same entries of the cache"))
		}
		values, err := m.Get(ctx, keys...)
		if err != nil {
			return nil, err
		}
		var changes []Change
		for i, key := range keys {
			if value := change(key, values[i]); value != values[i] {
				changes = append(changes, Change{Key: key, Old: values[i], New: value})
			}
		}
		if keys = nil; len(changes) == 0 {
			break
		}
		outcomes, err := m.Replace(ctx, changes...)
		if err != nil {
			return nil, err
		}
		for i, outcome := range outcomes {
			switch outcome {
			case Conflict:
				keys = append(keys, changes[i].Key)
			case TooLarge:
				tooLarge[changes[i].Key] = true
			}
		}
	}
	return tooLarge, nil
}
