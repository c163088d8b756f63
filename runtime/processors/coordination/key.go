package coordination

import (
	"errors"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/java"
)

// batch is how many FlowFiles share a call to the cache.
const batch = 256

// A keyOf gives a FlowFile's key in the cache.
type keyOf func(*component.FlowFile) (string, error)

func keyIn(c *component.Config, property string) keyOf {
	return component.PerFlowFile(c, property, func(text string) (string, error) {
		if java.IsBlank(text) {
			return "", errors.New("a key cannot be blank")
		}
		return text, nil
	})
}

func textIn(c *component.Config, property string) func(*component.FlowFile) (string, error) {
	return component.PerFlowFile(c, property, component.AsText)
}

func keyProperty(name, byDefault string, aliases ...string) component.Property {
	return component.Property{Name: name, Aliases: aliases, Required: true, Default: byDefault, Expressions: component.FlowFileAttributes,
		Validate: component.NonBlank, Description: "The key in the cache."}
}

func penalized(err error) error { return &component.Failure{Err: err, Penalize: true} }

// groups holds items by key, with the keys and each key's items in their order of arrival.
type groups[T any] struct {
	keys  []string
	items map[string][]T
}

func (g *groups[T]) add(key string, item T) {
	if g.items == nil {
		g.items = map[string][]T{}
	}
	if g.items[key] == nil {
		g.keys = append(g.keys, key)
	}
	g.items[key] = append(g.items[key], item)
}

// keepOrReplace are the choices for something that is there already.
func keepOrReplace() []component.Choice {
	return []component.Choice{{Value: "replace", Aliases: []string{"Replace if present"}}, {Value: "keeporiginal", Aliases: []string{"Keep original"}}}
}
