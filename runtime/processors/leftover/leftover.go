// Package leftover carries what a source has received, and cannot have again,
// across a stop.
//
// A processor that is stopping can make no FlowFile, but it can write state. So
// it keeps what is still in its memory there, and its successor on the same
// worker makes the FlowFiles in the commit that clears that state.
package leftover

import (
	"context"
	"encoding/json"
	"fmt"

	"millrace.dev/millrace/runtime/component"
)

// key ends in the version of its value, which is a JSON array.
const key = "leftover.v1"

// Keep adds items to those that are kept, and returns once they are on disk. It
// does not give up when ctx ends, since they exist nowhere else.
func Keep[T any](ctx context.Context, in component.Inlet, items []T) error {
	if len(items) == 0 {
		return nil
	}
	return in.Accept(context.WithoutCancel(ctx), func(s component.Session) error {
		earlier, err := Take[T](s)
		if err != nil {
			return err
		}
		text, err := json.Marshal(append(earlier, items...))
		s.State(component.Local).Set(key, string(text))
		return err
	})
}

// Take returns the items that are kept, oldest first. They stay so unless s commits.
func Take[T any](s component.Session) (items []T, err error) {
	state := s.State(component.Local)
	text, kept := state.Get(key)
	if !kept {
		return nil, nil
	}
	if err := json.Unmarshal([]byte(text), &items); err != nil {
		return nil, fmt.Errorf("the state's %s is not as the processor wrote it; clear it: %w", key, err)
	}
	state.Delete(key)
	return items, nil
}
