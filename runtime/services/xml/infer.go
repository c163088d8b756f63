package xml

import (
	"errors"
	"io"
	"strings"

	"millrace.dev/millrace/runtime/java"
	"millrace.dev/millrace/runtime/record"
)

// A shape gathers what the elements of one name, in one place, have held.
type shape struct {
	name string
	// text has seen those that held only text, if plain.
	text  record.Shape
	plain bool
	// repeated: some parent had more than one.
	repeated bool
	// empty: one held nothing.
	empty  bool
	fields []*shape
	byName map[string]*shape
	// visits counts the elements with fields, and parent is the parent's count at the latest.
	visits, parent int
	// next is the field that followed the last one asked for.
	next int
}

func infer(d *document) (*record.Schema, error) {
	var root shape
	for {
		switch t, err := d.next(); {
		case errors.Is(err, io.EOF):
			return root.schema(), nil
		case err != nil:
			return nil, err
		default:
			root.name = t[0].name
			root.addFields(t, &d.settings)
		}
	}
}

func (s *shape) add(t tree, settings *settings) {
	if len(t) > 1 {
		s.addFields(t, settings)
	} else if t[0].text != "" {
		s.plain = true
		s.text.AddText(java.Trim(t[0].text), settings.formats)
	} else {
		s.empty = true
	}
}

func (s *shape) addFields(t tree, settings *settings) {
	s.visits++
	for child := range t.children {
		s.field(child[0].name).add(child, settings)
	}
	if t[0].text != "" {
		s.field(settings.content).add(tree{{text: t[0].text}}, settings)
	}
}

func (s *shape) field(name string) *shape {
	var f *shape
	if s.next < len(s.fields) && s.fields[s.next].name == name {
		f = s.fields[s.next]
	} else if f = s.byName[name]; f == nil {
		if f = (&shape{name: strings.Clone(name)}); s.byName == nil {
			s.byName = map[string]*shape{}
		}
		s.fields, s.byName[f.name] = append(s.fields, f), f
	}
	s.next = (s.next + 1) % len(s.fields)
	f.repeated, f.parent = f.repeated || f.parent == s.visits, s.visits
	return f
}

func (s *shape) schema() *record.Schema {
	schema := &record.Schema{Name: s.name}
	for _, f := range s.fields {
		schema.Fields = append(schema.Fields, record.Field{Name: f.name, Type: f.dataType()})
	}
	return schema
}

func (s *shape) dataType() *record.Type {
	t := s.text.Type()
	if s.visits > 0 && s.plain {
		t = record.ChoiceOf(t, record.NestedOf(s.schema()))
	} else if s.visits > 0 {
		t = record.NestedOf(s.schema())
	}
	if s.repeated {
		return &record.Type{Kind: record.Array, Element: t, NullElements: s.empty}
	}
	return t
}
