package recordpath

import (
	"fmt"
	"slices"

	"millrace.dev/millrace/runtime/record"
)

// A Field is a selected value, with its place in the record. It is good for as
// long as the record is.
type Field struct {
	Value record.Value
	// Name is that of the field, or of the array or map that holds the element.
	Name string
	// Type is the type in the schema. It is nil for a field that the schema lacks.
	Type *record.Type

	// owner is the nearest record that holds the field. parent is nil where that
	// is the root itself, which spares most selections an allocation.
	owner  *record.Record
	parent *Field
	key    string
	index  int
	place  place
	// batch is set while [Edit] has the field in hand.
	batch *batch
}

type place uint8

const (
	// nowhere is the place of a computed value, and of a child of what is not a record.
	nowhere place = iota
	atRoot
	inRecord
	inArray
	inMap
)

// Root returns the field that is the whole of r.
func Root(r *record.Record) Field {
	return Field{Value: record.NestedValue(r), Name: "root", Type: r.Schema().Type(), place: atRoot}
}

// IsRoot reports whether f is the whole record.
func (f Field) IsRoot() bool { return f.place == atRoot }

// Record returns the nearest record that holds f, or nil.
func (f Field) Record() *record.Record { return f.owner }

// Index returns the position of an array's element, and whether f is one.
func (f Field) Index() (int, bool) { return f.index, f.place == inArray }

// Key returns the key of a map's entry, and whether f is one.
func (f Field) Key() (string, bool) { return f.key, f.place == inMap }

// Parent returns the record, array or map that holds f, if any.
func (f Field) Parent() (Field, bool) {
	switch {
	case f.parent != nil:
		return *f.parent, true
	case f.owner != nil:
		return Root(f.owner), true
	default:
		return Field{}, false
	}
}

func (f Field) depth() (n int) {
	for p := f.parent; p != nil; p = p.parent {
		n++
	}
	return n
}

// asParent returns f as its children refer to it.
func (f Field) asParent() *Field {
	if f.place == atRoot {
		return nil
	}
	parent := f
	return &parent
}

// become gives f, and not the record, another value, as functions do.
func (f *Field) become(v record.Value) {
	if f.Type == nil || f.Type.Kind != v.Kind() && !v.IsNull() {
		f.Type = record.TypeOf(v)
	}
	if f.Value = v; f.place == atRoot {
		f.place = nowhere
	}
}

func computed(name string, v record.Value) Field {
	return Field{Name: name, Value: v, Type: record.TypeOf(v)}
}

// Set gives the field a value, and adds it if it is absent. Unless the field's
// type already allows for the value's kind, it takes the value's own type.
// Nothing happens to a field that has no place, such as a child of a null.
func (f Field) Set(v record.Value) error {
	t := f.Type
	if t == nil || !v.IsNull() && (t.Option(v.Kind()) == nil || v.Kind().IsContainer() || v.Kind() == record.Decimal) {
		t = record.TypeOf(v)
	}
	return f.SetTyped(v, t)
}

// SetTyped is [Field.Set] with the type to give the field. For an element, that
// widens the type of its array or map.
func (f *Field) SetTyped(v record.Value, t *record.Type) error {
	if v.IsNull() {
		v = record.NullValue()
	}
	switch f.place {
	case atRoot:
		return f.replaceRoot(v)
	case inRecord:
		f.put(v, t)
	case inArray:
		if elements, inPlace := f.siblings(); f.index < len(elements) {
			if elements[f.index] = v; !inPlace {
				return f.setContainer(record.ArrayValue(elements), t)
			}
			if !f.parent.declares(record.Array, t) {
				f.batch.retype(f.parent)
			}
		}
	case inMap:
		entries := slices.Clone(f.parent.current().Entries())
		if i := f.entry(entries); i >= 0 {
			entries[i].Value = v
		} else {
			entries = append(entries, record.Entry{Key: f.key, Value: v})
		}
		return f.setContainer(record.MapValue(entries), t)
	case nowhere:
	}
	return nil
}

func (f Field) replaceRoot(v record.Value) error {
	if v.Kind() == record.Map {
		v = record.NestedValue(recordOf(v.Entries()))
	}
	if v.Kind() != record.Nested {
		return fmt.Errorf("the whole record can be replaced only by another record, not by a value of kind %s", v.Kind())
	}
	replacement := v.Record().Clone()
	copy(f.Value.Record().Reset(replacement.Schema()), replacement.Values())
	return nil
}

func (f *Field) put(v record.Value, t *record.Type) {
	schema := f.owner.Schema()
	switch i := schema.Index(f.Name); {
	case i < 0:
		f.owner.Put(len(schema.Fields), record.Field{Name: f.Name, Type: t}, v)
	case schema.Fields[i].Type.Equal(t):
		f.owner.SetAt(i, v)
	default:
		field := schema.Fields[i]
		field.Type, field.Default = t, record.Value{}
		f.owner.Put(i, field, v)
	}
	if f.owner.Schema() != schema {
		f.parent.reshaped(f.batch)
	}
}

// reshaped brings the types that lead to a nested record up to date with its schema.
func (f *Field) reshaped(b *batch) {
	if f == nil || f.place == nowhere || f.place == atRoot {
		return
	}
	if f.place == inRecord {
		v := f.current()
		f.in(b).put(v, record.TypeOf(v))
	} else {
		b.retype(f.parent)
	}
}

// setContainer replaces the array or map that holds f, whose element has the type t.
func (f Field) setContainer(v record.Value, t *record.Type) error {
	container := f.parent.Type
	if !f.parent.declares(v.Kind(), t) {
		if f.batch == nil || container == nil {
			container = record.TypeOf(v)
		} else {
			f.batch.retype(f.parent)
		}
	}
	return f.parent.in(f.batch).SetTyped(v, container)
}

// declares reports whether f's type is a container of a kind, with elements of the type t.
func (f *Field) declares(kind record.Kind, t *record.Type) bool {
	return f.Type != nil && f.Type.Kind == kind && f.Type.Element.Equal(t)
}

func (f Field) entry(entries []record.Entry) int {
	return slices.IndexFunc(entries, func(e record.Entry) bool { return e.Key == f.key })
}

// current returns the value that is in f's place now, after any changes.
func (f *Field) current() record.Value {
	switch f.place {
	case inRecord:
		return f.owner.Get(f.Name)
	case inMap:
		return f.parent.current().Member(f.key)
	case inArray:
		if elements := f.parent.current().Elements(); f.index < len(elements) {
			return elements[f.index]
		}
		return record.Value{}
	default:
		return f.Value
	}
}

// Remove takes the field out of its record, array or map. Later elements of an
// array move up, so use [Path.Remove] for several.
func (f Field) Remove() {
	switch f.place {
	case inRecord:
		if i := f.owner.Schema().Index(f.Name); i >= 0 {
			f.owner.Remove(i)
			f.parent.reshaped(f.batch)
		}
	case inArray:
		if elements, _ := f.siblings(); f.index < len(elements) {
			_ = f.setContainer(record.ArrayValue(slices.Delete(elements, f.index, f.index+1)), f.Type)
		}
	case inMap:
		if entries := f.parent.current().Entries(); f.entry(entries) >= 0 {
			_ = f.setContainer(record.MapValue(slices.Delete(slices.Clone(entries), f.entry(entries), f.entry(entries)+1)), f.Type)
		}
	case nowhere, atRoot:
	}
}

// Rename gives a field of a record another name, in the same position.
func (f Field) Rename(name string) error {
	if f.place != inRecord {
		return nil
	}
	schema := f.owner.Schema()
	i, other := schema.Index(f.Name), schema.Index(name)
	if i < 0 {
		return nil
	}
	if other >= 0 && other != i {
		return fmt.Errorf("the field %q cannot be renamed to %q, since the record already has one of that name", f.Name, name)
	}
	field := schema.Fields[i]
	field.Name = name
	f.owner.Put(i, field, f.owner.Values()[i])
	f.parent.reshaped(f.batch)
	return nil
}
