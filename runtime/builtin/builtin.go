// Package builtin lists the processors and services that ship with Millrace.
package builtin

import (
	"sync"

	"millrace.dev/millrace/runtime/component"
)

// Registry returns every built-in component.
var Registry = sync.OnceValue(func() *component.Registry {
	return component.NewRegistry(
	// One line for each component, by family.
	)
})
