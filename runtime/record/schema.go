package record

import (
	"slices"
	"sync"
	"sync/atomic"
)

// A Field is one named part of a schema.
type Field struct {
	Name string
	Type *Type
	// Required fields are not nullable.
	Required bool
	// Default stands in for a value that is missing.
	Default Value
	Aliases []string
}

// An Identity says how a registry knows a schema. Zero parts are unknown.
type Identity struct {
	Name, Branch  string
	ID, VersionID int64
	Version       int
}

// A Schema describes records. It is used by pointer, is never changed once in
// use, and is safe for concurrent use. The same pointer means the same schema,
// so work that depends only on a schema can be cached by it.
type Schema struct {
	Fields []Field
	// Name and Namespace are those of the Avro record, if any.
	Name, Namespace string
	// Text is the Avro schema that this one was parsed from, if any.
	Text     string
	Identity Identity

	index   map[string]int
	indexed sync.Once
	nested  atomic.Pointer[Type]
	avro    atomic.Pointer[string]
	edits   atomic.Pointer[[]edit]
}

// An edit remembers a schema derived from another, so that making the same
// change to every record costs no allocation.
type edit struct {
	at     int
	field  Field
	result *Schema
}

// maxEdits bounds what a schema remembers when names come from the data.
const maxEdits = 32

// A Recent remembers a schema, so that FlowFiles alike share one and all that is
// cached by it. The zero Recent is ready, and is safe for concurrent use.
type Recent struct{ schema atomic.Pointer[Schema] }

// Share returns an inferred schema, or the one before it if that is the same.
func (r *Recent) Share(inferred *Schema) *Schema {
	if last := r.schema.Load(); last != nil && last.Equal(inferred) {
		return last
	}
	r.schema.Store(inferred)
	return inferred
}

// NewSchema returns a schema of fields.
func NewSchema(fields ...Field) *Schema { return &Schema{Fields: fields} }

// StringSchema returns a schema with a nullable String field for each name.
func StringSchema(names ...string) *Schema {
	fields := make([]Field, len(names))
	for i, name := range names {
		fields[i] = Field{Name: name, Type: Of(String)}
	}
	return NewSchema(fields...)
}

// Index returns the position of the field with a name or, failing that, an
// alias. It returns -1 if there is none.
func (s *Schema) Index(name string) int {
	const short = 12
	if len(s.Fields) <= short {
		for i := range s.Fields {
			if s.Fields[i].Name == name {
				return i
			}
		}
		for i := range s.Fields {
			if slices.Contains(s.Fields[i].Aliases, name) {
				return i
			}
		}
		return -1
	}
	s.indexed.Do(s.buildIndex)
	return s.index[name] - 1
}

func (s *Schema) buildIndex() {
	s.index = make(map[string]int, len(s.Fields))
	for i, field := range slices.Backward(s.Fields) {
		for _, alias := range field.Aliases {
			s.index[alias] = i + 1
		}
	}
	for i, field := range slices.Backward(s.Fields) {
		s.index[field.Name] = i + 1
	}
}

// Find returns the position of the field that matches one of another schema, by
// name or by either's aliases, or -1.
func (s *Schema) Find(field *Field) int {
	i := s.Index(field.Name)
	for a := 0; i < 0 && a < len(field.Aliases); a++ {
		i = s.Index(field.Aliases[a])
	}
	return i
}

// Type returns [NestedOf] s, which is the same pointer each time.
func (s *Schema) Type() *Type {
	if s.nested.Load() == nil {
		s.nested.CompareAndSwap(nil, NestedOf(s))
	}
	return s.nested.Load()
}

// Names returns the names of the fields, in order.
func (s *Schema) Names() []string {
	names := make([]string, len(s.Fields))
	for i := range s.Fields {
		names[i] = s.Fields[i].Name
	}
	return names
}

// Identified returns a copy of s with an identity.
func (s *Schema) Identified(identity Identity) *Schema {
	return &Schema{Fields: s.Fields, Name: s.Name, Namespace: s.Namespace, Text: s.Text, Identity: identity}
}

// With returns a schema that has field at position i, which may be one past the
// last. The same change gives the same pointer again.
func (s *Schema) With(i int, field Field) *Schema {
	var edits []edit
	if known := s.edits.Load(); known != nil {
		edits = *known
	}
	for j := range edits {
		if e := &edits[j]; e.at == i && e.field.Name == field.Name && e.field.Required == field.Required && e.field.Type.Equal(field.Type) {
			return e.result
		}
	}
	fields := slices.Clone(s.Fields)
	switch {
	case field.Type == nil:
		fields = slices.Delete(fields, i, i+1)
	case i == len(fields):
		fields = append(fields, field)
	default:
		fields[i] = field
	}
	result := &Schema{Fields: fields, Name: s.Name, Namespace: s.Namespace}
	grown := append(slices.Clone(edits[max(0, len(edits)-maxEdits+1):]), edit{i, field, result})
	s.edits.Store(&grown)
	return result
}

// Without returns a schema that lacks the field at position i.
func (s *Schema) Without(i int) *Schema { return s.With(i, Field{}) }

// Equal reports whether two schemas have the same fields in the same order.
func (s *Schema) Equal(other *Schema) bool { return s.equal(other, nil) }

func (s *Schema) equal(other *Schema, open [][2]*Schema) bool {
	if s == other || s == nil || other == nil {
		return s == other
	}
	if slices.Contains(open, [2]*Schema{s, other}) {
		return true
	}
	open = append(open, [2]*Schema{s, other})
	return slices.EqualFunc(s.Fields, other.Fields, func(a, b Field) bool {
		return a.Name == b.Name && a.Required == b.Required && slices.Equal(a.Aliases, b.Aliases) &&
			a.Default.Equal(b.Default) && a.Type.equal(b.Type, open)
	})
}

// A Projection finds the fields of one schema in records of any other. Writers
// use it, since a record need not have the schema that it is written in. It is
// not safe for concurrent use.
type Projection struct {
	// Onto is the schema whose fields are wanted.
	Onto *Schema

	from      *Schema
	positions []int
	values    []Value
}

// Values returns r's value for each field of Onto, which is missing where r has
// no such field. The result is read-only, and good until the next call.
func (p *Projection) Values(r *Record) []Value {
	if r.schema == p.Onto {
		return r.values
	}
	if r.schema != p.from {
		p.from, p.positions = r.schema, p.positions[:0]
		for i := range p.Onto.Fields {
			p.positions = append(p.positions, r.schema.Find(&p.Onto.Fields[i]))
		}
		p.values = slices.Grow(p.values[:0], len(p.positions))[:len(p.positions)]
	}
	for i, at := range p.positions {
		if p.values[i] = (Value{}); at >= 0 {
			p.values[i] = r.At(at)
		}
	}
	return p.values
}
