package records

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/record"
	"millrace.dev/millrace/runtime/record/recordpath"
)

const literalValues = "literal-value"

// UpdateRecord sets fields of records.
var UpdateRecord = &component.Definition{
	Type:    "org.apache.nifi.processors.standard.UpdateRecord",
	Summary: "Sets the fields that record paths select, or adds them. The order of the paths is fixed but arbitrary, as in NiFi, so use a second processor for a value that reads another's result.",
	Properties: []component.Property{
		record.ReaderProperty(),
		record.WriterProperty(),
		{
			Name: "Replacement Value Strategy", Aliases: []string{"replacement-value-strategy"}, Required: true, Default: literalValues,
			Description: "What the values of the user's own properties are.",
			Choices: []component.Choice{
				{
					Value: literalValues, Aliases: []string{"Literal Value"},
					Description: "Text, whose expressions also see field.name, field.value, field.type and record.index, from 1.",
				},
				{
					Value: "record-path-value", Aliases: []string{"Record Path Value"},
					Description: "Record paths, which may be relative to the field. Several results become one record, and none a null.",
				},
			},
		},
	},
	Dynamic: &component.Property{
		Name: "A record path", Expressions: component.FlowFileAttributes, Description: "The new value of each field that the path selects.",
	},
	Check:         checkTargets,
	Relationships: []component.Relationship{{Name: "success", Description: "The updated FlowFiles."}, failure},
	Attributes:    record.Attributes(),
	NewTransformer: func(c *component.Config) (component.Transformer, error) {
		if c.Text("Replacement Value Strategy") == literalValues {
			var a assigner
			return onTargets(c, func(field *recordpath.Field, text string) error {
				return a.assign(field, record.StringValue(text), record.Of(record.String))
			}), nil
		}
		return newCopier(c), nil
	},
}

// A copier is UpdateRecord with values that are record paths.
type copier struct {
	reshaper
	assigner
	targets []target
	sources []func(*component.FlowFile) (*recordpath.Path, error)
	// replacesRoot says that a target is the whole record.
	replacesRoot bool
}

func newCopier(c *component.Config) *copier {
	p := &copier{targets: targetsOf(c), replacesRoot: slices.Contains(c.Dynamic(), "/")}
	p.reshaper = reshaper{IO: record.NewIO(c), prepare: p.prepare}
	for _, t := range p.targets {
		if !c.Known(t.name) {
			p.sources = append(p.sources, component.PerFlowFile(c, t.name, recordpath.Compile))
			continue
		}
		// NiFi starts with a value that is no path, and fails each FlowFile.
		path, err := recordpath.Compile(c.Text(t.name))
		if err != nil {
			err = fmt.Errorf("the value of property %q is not a record path: %w", t.name, err)
		}
		p.sources = append(p.sources, func(*component.FlowFile) (*recordpath.Path, error) { return path, err })
	}
	return p
}

func (p *copier) Transform(ctx context.Context, s component.Session, f *component.FlowFile) error {
	if !p.replacesRoot {
		return p.reshaper.Transform(ctx, s, f)
	}
	// A record that has nothing to be replaced by must not bring its old fields into the schema.
	newChange, err := p.prepare(f)
	if err != nil {
		return record.Failure(err)
	}
	apply, number := newChange(false), 0
	_, err = p.Rewrite(ctx, s, f, func(r *record.Record) (result *record.Record, err error) {
		number++
		err = apply(number, r, func(changed *record.Record) error { result = changed; return nil })
		return result, err
	})
	if err == nil {
		s.Transfer(f, "success")
	}
	return err
}

func (p *copier) prepare(f *component.FlowFile) (_ changer, err error) {
	sources := make([]*recordpath.Path, len(p.sources))
	for i, source := range p.sources {
		if sources[i], err = source(f); err != nil {
			return nil, err
		}
	}
	return func(bool) change { return p.copying(sources) }, nil
}

func (p *copier) copying(sources []*recordpath.Path) change {
	var scope fieldScope
	var found []recordpath.Field
	return func(_ int, r *record.Record, emit func(*record.Record) error) error {
		for i, source := range sources {
			err := scope.each(&p.targets[i], r, func(field *recordpath.Field) (err error) {
				// An absolute path is read once, before any of its targets is set.
				if !source.IsAbsolute() || field == &scope.selected[0] {
					if found, err = source.SelectFrom(r, field, found[:0]); err != nil {
						return err
					}
				}
				if field.IsRoot() {
					r = asRoot(found, r)
					return nil
				}
				return p.copyInto(field, found)
			})
			if err != nil {
				return err
			}
		}
		return emit(r)
	}
}

func (p *copier) copyInto(field *recordpath.Field, found []recordpath.Field) error {
	switch {
	case len(found) == 0 || len(found) == 1 && found[0].Type == nil:
		return field.Set(record.NullValue())
	case len(found) == 1:
		return p.assign(field, detached(found[0].Value), found[0].Type)
	}
	return field.Set(record.NestedValue(gather(found)))
}

// detached copies a container, which could otherwise end up inside itself.
func detached(v record.Value) record.Value {
	if v.Kind().IsContainer() {
		return v.Clone()
	}
	return v
}

func asRoot(found []recordpath.Field, old *record.Record) *record.Record {
	switch {
	case len(found) == 0:
		return old
	case len(found) == 1 && found[0].Value.Record() != nil:
		return found[0].Value.Record()
	}
	return gather(found)
}

// gather makes a record of some fields. Those that share a name are numbered from the second on.
func gather(fields []recordpath.Field) *record.Record {
	schema, values, uses := make([]record.Field, len(fields)), make([]record.Value, len(fields)), map[string]int{}
	for i, field := range fields {
		schema[i], values[i] = record.Field{Name: field.Name, Type: typeOf(&field)}, detached(field.Value)
		if uses[field.Name]++; uses[field.Name] > 1 {
			schema[i].Name += "_" + strconv.Itoa(uses[field.Name])
		}
	}
	return record.New(record.NewSchema(schema...), values...)
}
