package records

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"
	"sync"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/expression"
	"millrace.dev/millrace/runtime/java"
	"millrace.dev/millrace/runtime/record"
	"millrace.dev/millrace/runtime/record/recordpath"
)

// A target is one of the user's own properties whose name is a record path.
type target struct {
	name  string
	path  *recordpath.Path
	value *expression.Template
}

// targetsOf compiles the names of the user's own properties. It also serves to check them.
func targetsOf(c *component.Config) (targets []target) {
	requirePaths(c)
	for _, name := range inNiFiOrder(c.Dynamic()) {
		path, err := recordpath.Compile(name)
		if err != nil {
			c.Invalid(name, "must be named by a record path, such as /total: %v", err)
		}
		targets = append(targets, target{name, path, c.Expression(name)})
	}
	return targets
}

// inNiFiOrder sorts the user's own properties as the hash table that NiFi keeps
// them in does. Flows rely on that, for the order of added columns and for a value
// that reads what another sets.
func inNiFiOrder(names []string) []string {
	// The reader, the writer and the strategy are in the table too.
	const declared = 3
	buckets := uint32(16)
	for len(names)+declared >= int(buckets/4*3) {
		buckets *= 2
	}
	bucket := func(name string) uint32 {
		h := uint32(287 + 47*java.HashCode(name))
		return (h ^ h>>16) % buckets
	}
	names = java.HashMapOrder(names)
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(bucket(a), bucket(b)) })
	return names
}

func checkTargets(c *component.Config) { targetsOf(c) }

// A fieldScope gives an expression the field in hand. It makes no text that is not asked for.
type fieldScope struct {
	file   *component.FlowFile
	number int
	field  *recordpath.Field
	// ordered is set once a value has depended on the records before this one.
	ordered bool
	// selected is memory for [fieldScope.each].
	selected []recordpath.Field
}

// each visits the fields that a target selects.
func (s *fieldScope) each(t *target, r *record.Record, visit func(*recordpath.Field) error) (err error) {
	if s.selected, err = t.path.Select(r, s.selected[:0]); err == nil {
		err = recordpath.Edit(s.selected, func(field *recordpath.Field) error {
			s.field = field
			return visit(field)
		})
	}
	if err != nil {
		return fmt.Errorf("property %q: %w", t.name, err)
	}
	return nil
}

func (s *fieldScope) evaluate(template *expression.Template) (string, error) {
	if text, constant := template.Constant(); constant {
		return text, nil
	}
	return template.EvalScope(expression.Scope{Attributes: s.file, Extra: s})
}

// typeOf returns a field's type, which is String for one that the schema lacks.
func typeOf(field *recordpath.Field) *record.Type {
	return cmp.Or(field.Type, record.Of(record.String))
}

var typeNames = sync.OnceValue(func() (names [record.Choice + 1]string) {
	for kind := range record.Choice + 1 {
		names[kind] = strings.ToUpper(kind.String())
	}
	return names
})

func (s *fieldScope) Get(name string) (string, bool) {
	switch name {
	case "field.value":
		return s.field.Value.Attribute(), !s.field.Value.IsNull()
	case "field.name":
		return s.field.Name, true
	case "field.type":
		return typeNames()[typeOf(s.field).Kind], true
	case "record.index":
		s.ordered = true
		return strconv.Itoa(s.number), true
	}
	return "", false
}

func (s *fieldScope) All() iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for _, name := range []string{"field.name", "field.value", "field.type", "record.index"} {
			if value, ok := s.Get(name); ok && !yield(name, value) {
				return
			}
		}
	}
}

// onTargets returns a reshaper that acts on each selected field with the text of its property.
func onTargets(c *component.Config, act func(field *recordpath.Field, text string) error) *reshaper {
	targets := targetsOf(c)
	// A counter must number the records in their order.
	counts := slices.ContainsFunc(targets, func(t target) bool {
		source := t.value.Source()
		return strings.Contains(source, "nextInt") || strings.Contains(source, "evaluateELString")
	})
	return &reshaper{IO: record.NewIO(c), prepare: func(f *component.FlowFile) (changer, error) {
		return func(inPart bool) change {
			scope := &fieldScope{file: f}
			return func(number int, r *record.Record, emit func(*record.Record) error) error {
				if inPart && counts {
					return record.ErrWhole
				}
				scope.number = number
				if err := scope.actOn(targets, r, act); err != nil {
					return err
				}
				if inPart && scope.ordered {
					return record.ErrWhole
				}
				return emit(r)
			}
		}, nil
	}}
}

func (s *fieldScope) actOn(targets []target, r *record.Record, act func(*recordpath.Field, string) error) error {
	for i := range targets {
		err := s.each(&targets[i], r, func(field *recordpath.Field) error {
			text, err := s.evaluate(targets[i].value)
			if err != nil {
				return err
			}
			return act(field, text)
		})
		if err != nil {
			return err
		}
	}
	return nil
}
