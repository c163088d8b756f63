// Package jolt reshapes JSON by a Jolt specification, as the Jolt Community
// Edition 1.2 in NiFi does.
//
// A document is a tree of plain Go values; see [Parse]. [Compile] turns a
// specification into a [Transform] once, and [Transform.Apply] runs it on any
// number of documents, from any number of goroutines.
//
// Shift builds a new tree out of the parts of the old one, and the other
// operations change the tree in place. As in Jolt, a value that is written to
// two places is shared by them, so a later step that changes one changes both.
//
// Where Jolt would lose data, this package keeps it or fails: numbers neither
// wrap nor round on the way through, and a value that cannot be written because
// another is in its way is an error.
package jolt

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// The operations, as a chain names them.
const (
	Chain           = "chain"
	Shift           = "shift"
	Default         = "default"
	Remove          = "remove"
	Cardinality     = "cardinality"
	Sort            = "sort"
	ModifyOverwrite = "modify-overwrite"
	ModifyDefault   = "modify-default"
	ModifyDefine    = "modify-define"
)

// ErrCustomClass is wrapped by the error for a chain that names a Java class of its own.
var ErrCustomClass = errors.New("a Java class cannot run here; use Jolt's own operations, or a Python processor")

// classes gives the Java class of each operation, by which a chain may name it too.
var classes = map[string]string{
	Shift: "Shiftr", Default: "Defaultr", Remove: "Removr", Cardinality: "CardinalityTransform", Sort: "Sortr",
	ModifyOverwrite: "Modifier$Overwritr", ModifyDefault: "Modifier$Defaultr", ModifyDefine: "Modifier$Definr",
}

// A Transform is a compiled specification. It is safe for concurrent use.
type Transform struct{ run step }

// A step is one operation, bound to its specification.
type step func(document any) any

// Compile compiles the specification of an operation. That of [Sort] is not read.
func Compile(operation, spec string) (t *Transform, err error) {
	var tree any
	if operation != Sort {
		if tree, _, err = Parse(spec); err != nil {
			return nil, err
		}
	}
	defer catch(&err)
	return &Transform{compile(operation, tree)}, nil
}

// Apply returns the transformed document. It may change and reuse its argument.
func (t *Transform) Apply(document any) (result any, err error) {
	defer catch(&err)
	return t.run(document), nil
}

func compile(operation string, spec any) step {
	switch operation {
	case Chain:
		return compileChain(spec)
	case Sort:
		return sorted
	}
	object, ok := spec.(*Object)
	if !ok {
		failf("the specification of %s must be a JSON object", operation)
	}
	switch operation {
	case Shift:
		return compileShift(object)
	case Default:
		return compileDefault(object)
	case Remove:
		return compileRemove(object)
	case Cardinality:
		return compileCardinality(object)
	case ModifyOverwrite:
		return compileModify(object, overwrite)
	case ModifyDefault:
		return compileModify(object, ifNull)
	case ModifyDefine:
		return compileModify(object, ifAbsent)
	}
	failf("%q is not an operation", operation)
	return nil
}

func compileChain(spec any) step {
	entries, ok := spec.(*Array)
	if !ok || len(entries.Items) == 0 {
		failf(`a chain must be a JSON array of one or more {"operation": ..., "spec": ...}`)
	}
	steps := make([]step, len(entries.Items))
	for i, entry := range entries.Items {
		if err := attempt(func() { steps[i] = compileEntry(entry) }); err != nil {
			failf("step %d: %w", i+1, err)
		}
	}
	return func(document any) any {
		for _, run := range steps {
			document = run(document)
		}
		return document
	}
}

func compileEntry(entry any) step {
	object, ok := entry.(*Object)
	if !ok {
		failf("it must be a JSON object")
	}
	written, _ := object.Get("operation")
	name, ok := written.(string)
	if !ok {
		failf(`it names no "operation"`)
	}
	spec, _ := object.Get("spec")
	stock := strings.HasPrefix(name, "com.bazaarvoice.jolt.") || strings.HasPrefix(name, "io.joltcommunity.jolt.")
	for operation, class := range classes {
		if name == operation || strings.HasPrefix(name, "modify") && name == operation+"-beta" || stock && strings.HasSuffix(name, "."+class) {
			return compile(operation, spec)
		}
	}
	if strings.Contains(name, ".") {
		failf("%s: %w", name, ErrCustomClass)
	}
	failf("%q is not an operation; use one of %s", name, strings.Join(slices.Sorted(maps.Keys(classes)), ", "))
	return nil
}

// A fault unwinds the recursion over a specification or a document. It never
// leaves the package.
type fault struct{ err error }

func failf(format string, args ...any) { panic(fault{fmt.Errorf(format, args...)}) }

// catch, when deferred, turns a fault into an error.
func catch(err *error) {
	switch r := recover().(type) {
	case nil:
	case fault:
		*err = r.err
	default:
		panic(r)
	}
}

func attempt(work func()) (err error) {
	defer catch(&err)
	work()
	return nil
}
