package component

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A Registry is the set of component types that a program knows.
type Registry struct {
	definitions []*Definition
	// classes maps every full and short type name to the full one.
	classes map[string]string
	byClass map[string]*Definition
	python  PythonLoader
}

// NewRegistry returns a registry of definitions. Where two classes share a
// short name, it stands for the first. Declaring a class twice panics.
func NewRegistry(definitions ...*Definition) *Registry {
	r := &Registry{
		definitions: slices.SortedFunc(slices.Values(definitions), func(a, b *Definition) int {
			return strings.Compare(a.Name(), b.Name())
		}),
		classes: map[string]string{},
		byClass: map[string]*Definition{},
	}
	for _, d := range definitions {
		for _, class := range slices.Concat([]string{d.Type}, d.FormerTypes) {
			if r.byClass[class] != nil {
				panic(fmt.Sprintf("component: %s is declared twice", class))
			}
			r.byClass[class], r.classes[class] = d, class
			if short := ShortType(class); r.classes[short] == "" {
				r.classes[short] = class
			}
		}
	}
	return r
}

// With returns a registry that also has more.
func (r *Registry) With(more ...*Definition) *Registry {
	return NewRegistry(slices.Concat(r.definitions, more)...).WithPython(r.python)
}

// Find returns the definition that serves a full or short type name, or nil,
// and the full class name that was meant, for [Definition.Migrated].
func (r *Registry) Find(name string) (d *Definition, class string) {
	class = r.classes[name]
	return r.byClass[class], class
}

// All returns the definitions, sorted by name.
func (r *Registry) All() []*Definition { return r.definitions }

// Names returns every name that Find knows, sorted.
func (r *Registry) Names() []string { return slices.Sorted(maps.Keys(r.classes)) }
