// Package jolttransform holds the processors that apply a Jolt specification, to
// JSON text or to records. The operations themselves are in runtime/jolt.
package jolttransform

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/expression"
	"millrace.dev/millrace/runtime/jolt"
)

const (
	operationKey = "Jolt Transform"
	specKey      = "Jolt Specification"
	cacheSizeKey = "Transform Cache Size"
)

// operations gives the operation that each value of [operationKey] stands for.
var operations = map[string]string{
	"jolt-transform-chain": jolt.Chain, "jolt-transform-shift": jolt.Shift, "jolt-transform-default": jolt.Default,
	"jolt-transform-remove": jolt.Remove, "jolt-transform-card": jolt.Cardinality, "jolt-transform-sort": jolt.Sort,
	"jolt-transform-modify-overwrite": jolt.ModifyOverwrite, "jolt-transform-modify-default": jolt.ModifyDefault,
	"jolt-transform-modify-define": jolt.ModifyDefine,
}

var (
	specProperties = []component.Property{
		{
			Name: operationKey, Aliases: []string{"jolt-transform", "jolt-record-transform", "Jolt Transformation DSL"},
			Required: true, Default: "jolt-transform-chain", Description: "The operation that the specification is written for.",
			Choices: []component.Choice{
				{Value: "jolt-transform-chain", Aliases: []string{"Chain"}, Description: "Runs a list of operations, each on the result of the last."},
				{Value: "jolt-transform-shift", Aliases: []string{"Shift"}, Description: "Copies values to new places, and drops the rest."},
				{Value: "jolt-transform-default", Aliases: []string{"Default"}, Description: "Fills in what is missing or null."},
				{Value: "jolt-transform-remove", Aliases: []string{"Remove"}, Description: "Takes keys and elements out."},
				{Value: "jolt-transform-card", Aliases: []string{"Cardinality"}, Description: "Wraps a value in an array, or keeps an array's first element."},
				{Value: "jolt-transform-sort", Aliases: []string{"Sort"}, Description: "Sorts the keys of every object. It needs no specification."},
				{Value: "jolt-transform-modify-overwrite", Aliases: []string{"Modify - Overwrite"}, Description: "Computes values, and always writes them."},
				{Value: "jolt-transform-modify-default", Aliases: []string{"Modify - Default"}, Description: "Computes values for keys that are missing or null."},
				{Value: "jolt-transform-modify-define", Aliases: []string{"Modify - Define"}, Description: "Computes values for keys that are missing."},
				{Value: "jolt-transform-custom", Aliases: []string{"Custom"}, Unsupported: "use Jolt's own operations, or a Python processor"},
			},
		},
		{
			Name: specKey, Aliases: []string{"jolt-spec", "jolt-record-spec"}, Validate: component.NonEmpty,
			Expressions: component.FlowFileAttributes, Resource: component.File | component.Text,
			Description: "The specification as JSON, which may have comments, or the path of a file that holds it.",
		},
		{
			Name: cacheSizeKey, Aliases: []string{"jolt-record-transform-cache-size"}, Required: true, Default: "1",
			Validate:    component.PositiveInteger,
			Description: "How many compiled specifications to keep, if they differ between FlowFiles. At least 64 are kept.",
		},
	}
	// customKeys count only under the custom operation.
	customKeys = []string{
		"Custom Transformation Class Name", "jolt-custom-class", "jolt-record-custom-class",
		"Custom Module Directory", "jolt-custom-modules", "jolt-record-custom-modules",
	}
)

const leastCached = 64

func checkSpec(c *component.Config) {
	operation := operations[c.Text(operationKey)]
	switch {
	case operation == jolt.Sort || !c.Known(operationKey):
	case !c.Has(specKey):
		c.Invalid(specKey, "is required, unless the operation is Sort")
	case c.Known(specKey) && !isPath(c.Text(specKey)):
		if _, err := jolt.Compile(operation, c.Text(specKey)); errors.Is(err, jolt.ErrCustomClass) {
			c.Unsupported(specKey, "is not supported: %v", err)
		} else if err != nil {
			c.Invalid(specKey, "is not a specification of %s: %v", operation, err)
		}
	}
}

// isPath tells the name of a file from a specification, however broken.
func isPath(spec string) bool {
	return !strings.ContainsAny(strings.TrimSpace(spec), "{[\"\n")
}

// specs gives the compiled specification for each FlowFile.
type specs struct {
	operation string
	template  *expression.Template
	// fixed is the specification, if it is the same for all.
	fixed *jolt.Transform

	limit  int
	mu     sync.Mutex
	cached map[string]*jolt.Transform
}

func newSpecs(c *component.Config) (s *specs, err error) {
	s = &specs{
		operation: operations[c.Text(operationKey)], template: c.Expression(specKey),
		limit: max(leastCached, c.Int(cacheSizeKey)), cached: map[string]*jolt.Transform{},
	}
	if s.operation == jolt.Sort || c.Known(specKey) {
		s.fixed, err = s.compile(context.Background(), c.Text(specKey))
	}
	return s, err
}

func (s *specs) compile(ctx context.Context, spec string) (*jolt.Transform, error) {
	if s.operation != jolt.Sort && isPath(spec) {
		data, err := component.Resource{Kind: component.File, Value: strings.TrimSpace(spec)}.Read(ctx)
		if err != nil {
			return nil, fmt.Errorf("%q is neither JSON nor a file that can be read: %w", specKey, err)
		}
		spec = string(data)
	}
	transform, err := jolt.Compile(s.operation, spec)
	if err != nil {
		return nil, fmt.Errorf("%q is not a specification of %s: %w", specKey, s.operation, err)
	}
	return transform, nil
}

func (s *specs) transformFor(ctx context.Context, f *component.FlowFile) (*jolt.Transform, error) {
	if s.fixed != nil {
		return s.fixed, nil
	}
	spec, err := s.template.Eval(f)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if transform, ok := s.cached[spec]; ok {
		return transform, nil
	}
	transform, err := s.compile(ctx, spec)
	if err != nil {
		return nil, err
	}
	if len(s.cached) >= s.limit {
		clear(s.cached)
	}
	s.cached[spec] = transform
	return transform, nil
}
