package python

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/record"
	"millrace.dev/millrace/runtime/services/json"
)

// A recordSet gathers the records of one route, as lines of JSON. They are
// written only at the end, so that the schema has every field that any has.
type recordSet struct {
	route
	lines component.Writer
	// kept is the reader's schema, widened to fit, if the route keeps that. Otherwise shape infers one.
	kept  *record.Type
	shape record.Shape
}

type recordSets struct {
	read    *record.Type
	ordered []*recordSet
	byKey   map[string]*recordSet
}

func (sets *recordSets) add(s component.Session, m *message, body component.Content) error {
	routes := make([]*recordSet, len(m.Routes))
	for i, r := range m.Routes {
		key := fmt.Sprintf("%q %q", r.Relationship, r.Partition)
		if sets.byKey[key] == nil {
			sets.byKey[key] = &recordSet{route: r, kept: sets.read, lines: s.NewWriter()}
			sets.ordered = append(sets.ordered, sets.byKey[key])
		}
		routes[i] = sets.byKey[key]
	}
	lines, err := body.Bytes()
	if err != nil {
		return err
	}
	for _, taken := range m.Taken {
		var line []byte
		line, lines, _ = bytes.Cut(lines, []byte{'\n'})
		value, err := json.ParseValue(record.View(line), nil, nil)
		if err != nil {
			return err
		}
		set := routes[taken]
		if set.KeepsSchema {
			set.kept = widen(set.kept, value)
		} else {
			set.shape.Add(value)
		}
		// Finish reports a failure to write.
		_, _ = set.lines.Write(line)
		_, _ = set.lines.WriteString("\n")
	}
	return nil
}

func (set *recordSet) write(c *call, services record.IO, f *component.FlowFile) error {
	t := set.kept
	if !set.KeepsSchema {
		t = record.NestedOf(set.shape.Schema())
	}
	content, err := set.lines.Finish()
	if err != nil {
		return err
	}
	out, err := services.Create(c.ctx, c.session, c.file, t.Schema)
	if err != nil {
		return err
	}
	for lines := bufio.NewReader(content.Reader()); ; {
		line, err := lines.ReadString('\n')
		if errors.Is(err, io.EOF) {
			break
		}
		var value record.Value
		if err == nil {
			value, err = json.ParseValue(line, t, nil)
		}
		if err == nil {
			err = out.Write(value.Record())
		}
		if err != nil {
			return err
		}
	}
	err = out.Finish(f)
	setAttributes(f, set.Partition)
	return err
}

// widen returns t if that holds all of v, and otherwise a type that holds both.
func widen(t *record.Type, v record.Value) *record.Type {
	switch {
	case v.IsNull():
		return t
	case t != nil && t.Kind == record.Nested && v.Kind() == record.Map:
		for _, member := range v.Members() {
			at, field := t.Schema.Index(member.Key), record.Field{Name: member.Key}
			if at >= 0 {
				field = t.Schema.Fields[at]
			} else {
				at = len(t.Schema.Fields)
			}
			if wider := widen(field.Type, member.Value); wider != field.Type {
				field.Type = wider
				t = record.NestedOf(t.Schema.With(at, field))
			}
		}
		return t
	case t != nil && t.Kind == record.Array && v.Kind() == record.Array:
		for _, element := range v.Elements() {
			if wider := widen(t.Element, element); wider != t.Element {
				t = record.ArrayOf(wider)
			}
		}
		return t
	case t != nil && record.Compatible(v, t, nil):
		return t
	}
	var shape record.Shape
	if shape.Add(v); t == nil {
		return shape.Type()
	}
	return record.MergeTypes(t, shape.Type())
}
