package record

import (
	"slices"
	"strings"
)

// A Record holds one value for each field of its schema. Setting, removing or
// renaming a field changes the schema of that record alone. The zero Record is
// ready for [Record.Reset].
type Record struct {
	schema *Schema
	values []Value
	// source is the JSON that the record was read from, until it is changed.
	source string
	// parent is the nearest record whose source includes this one.
	parent *Record
}

// New returns a record with the given first values. The rest are missing.
func New(schema *Schema, values ...Value) *Record {
	r := &Record{}
	copy(r.Reset(schema), values)
	return r
}

// Reset makes r a record of schema with every value missing, reusing its
// memory. It returns the values, for the caller to fill in.
func (r *Record) Reset(schema *Schema) []Value {
	n := len(schema.Fields)
	r.schema, r.source, r.values = schema, "", slices.Grow(r.values[:0], n)[:n]
	clear(r.values)
	return r.values
}

// Schema returns the record's schema as it is now.
func (r *Record) Schema() *Schema { return r.schema }

// Values returns the values in the schema's order, with no defaults applied.
// They are read-only.
func (r *Record) Values() []Value { return r.values }

// At returns the value of the field at position i, or its default if it is missing.
func (r *Record) At(i int) Value {
	if r.values[i].IsMissing() {
		return r.schema.Fields[i].Default
	}
	return r.values[i]
}

// Get is [Record.At] by name or alias. With no such field, the value is missing.
func (r *Record) Get(name string) Value {
	if i := r.schema.Index(name); i >= 0 {
		return r.At(i)
	}
	return Value{}
}

// SetAt replaces the value at position i, and leaves the schema as it is.
func (r *Record) SetAt(i int, v Value) {
	r.values[i] = v
	r.Touch()
}

// Set replaces the value of a field. If there is no such field, it adds one of
// the value's own type.
func (r *Record) Set(name string, v Value) {
	if i := r.schema.Index(name); i >= 0 {
		r.SetAt(i, v)
	} else {
		r.Put(len(r.values), Field{Name: name, Type: TypeOf(v)}, v)
	}
}

// Put replaces the field at position i, which may be one past the last, and its value.
func (r *Record) Put(i int, field Field, v Value) {
	if r.schema = r.schema.With(i, field); i == len(r.values) {
		r.values = append(r.values, v)
	}
	r.SetAt(i, v)
}

// Remove takes the field at position i out of the record and its schema.
func (r *Record) Remove(i int) {
	r.schema, r.values = r.schema.Without(i), slices.Delete(r.values, i, i+1)
	r.Touch()
}

// Source returns the JSON text that the record was read from, or "" if there is
// none or the record has changed. As in NiFi, a JSON writer may copy it.
func (r *Record) Source() string { return r.source }

// SetSource is for a JSON reader, once it has filled r in. Records nested in r
// must come from an [Arena] whose Root is r, or a record between them.
func (r *Record) SetSource(json string) { r.source = json }

// Touch forgets the record's source. Every method that changes a record calls it.
func (r *Record) Touch() {
	for ; r != nil; r = r.parent {
		r.source = ""
	}
}

// Clone returns a deep copy that shares nothing with a reader or its input.
func (r *Record) Clone() *Record {
	clone := &Record{schema: r.schema, values: make([]Value, len(r.values)), source: strings.Clone(r.source)}
	for i, v := range r.values {
		clone.values[i] = v.Clone()
	}
	if clone.source != "" {
		clone.adopt(clone.values)
	}
	return clone
}

// adopt makes r the parent of the nearest records within values.
func (r *Record) adopt(values []Value) {
	for _, v := range values {
		r.adopt(v.Elements())
		for _, entry := range v.Entries() {
			r.adopt([]Value{entry.Value})
		}
		if nested := v.Record(); nested != nil {
			if nested.parent = r; nested.source == "" {
				nested.adopt(nested.values)
			}
		}
	}
}

// within reports whether other has each of r's values under the same name.
func (r *Record) within(other *Record) bool {
	for i := range r.values {
		if !r.At(i).Equal(other.Get(r.schema.Fields[i].Name)) {
			return false
		}
	}
	return true
}
