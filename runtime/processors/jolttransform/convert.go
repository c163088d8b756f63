package jolttransform

import (
	"millrace.dev/millrace/runtime/jolt"
	"millrace.dev/millrace/runtime/record"
)

// fromValue returns a value as Jolt's tree. One of a type that JSON lacks, such as a
// timestamp, travels as it is, and keeps its type.
func fromValue(v record.Value) any {
	switch kind := v.Kind(); {
	case v.IsNull():
		return nil
	case kind == record.Boolean:
		return v.Bool()
	case kind == record.Long:
		return v.Int64()
	case kind == record.Double && !v.IsFinite():
		return v.Float64()
	case kind.IsNumber() && kind != record.Decimal && v.IsFinite():
		return jolt.Number(v.Text())
	case kind == record.Decimal:
		return jolt.Digits(v.Text())
	case kind.IsText():
		return v.Text()
	case kind == record.Array:
		array := &jolt.Array{Items: make([]any, len(v.Elements()))}
		for i, element := range v.Elements() {
			array.Items[i] = fromValue(element)
		}
		return array
	case kind == record.Map || kind == record.Nested:
		object := &jolt.Object{}
		for _, entry := range v.Entries() {
			object.Set(entry.Key, fromValue(entry.Value))
		}
		if r := v.Record(); r != nil {
			object.Grow(len(r.Values()))
			for i := range r.Values() {
				object.Set(r.Schema().Fields[i].Name, fromValue(r.At(i)))
			}
		}
		return object
	}
	return &v
}

func toScalar(v any) record.Value {
	switch v := v.(type) {
	case bool:
		return record.BoolValue(v)
	case int32:
		return record.IntValue(v)
	case int64:
		return record.LongValue(v)
	case float64:
		return record.DoubleValue(v)
	case string:
		return record.StringValue(v)
	case jolt.Digits:
		if number, ok := record.NumberValue(string(v)); ok {
			return number
		}
		return record.StringValue(string(v))
	case *record.Value:
		return *v
	}
	return record.NullValue()
}

func addToShape(shape *record.Shape, v any) {
	switch v := v.(type) {
	case *jolt.Object:
		shape.AddKind(record.Nested)
		for _, m := range v.Members() {
			addToShape(shape.Field(m.Key), m.Value)
		}
	case *jolt.Array:
		shape.AddKind(record.Array)
		for _, item := range v.Items {
			addToShape(shape.Element(), item)
		}
	default:
		shape.Add(toScalar(v))
	}
}

// toRecord returns the members of an object that the schema has a field for.
func toRecord(arena *record.Arena, object *jolt.Object, schema *record.Schema) *record.Record {
	r, values := arena.Record(schema)
	for _, m := range object.Members() {
		if i := schema.Index(m.Key); i >= 0 {
			values[i] = toValue(arena, m.Value, schema.Fields[i].Type)
		}
	}
	return r
}

// toValue goes by t only to give an object its schema. The writer does the coercing.
func toValue(arena *record.Arena, v any, t *record.Type) record.Value {
	within := func(kind record.Kind) *record.Type {
		if container := t.Option(kind); container != nil {
			return container.Element
		}
		return record.Of(record.String)
	}
	switch v := v.(type) {
	case *jolt.Object:
		if nested := onlyRecord(t); nested != nil {
			return record.NestedValue(toRecord(arena, v, nested.Schema))
		}
		entries := arena.Entries(len(v.Members()))
		for i, m := range v.Members() {
			entries[i] = record.Entry{Key: m.Key, Value: toValue(arena, m.Value, within(record.Map))}
		}
		return record.MapValue(entries)
	case *jolt.Array:
		elements := arena.Values(len(v.Items))
		for i, item := range v.Items {
			elements[i] = toValue(arena, item, within(record.Array))
		}
		return record.ArrayValue(elements)
	}
	return toScalar(v)
}

// onlyRecord returns the record type that t allows, if it allows just one.
func onlyRecord(t *record.Type) *record.Type {
	first := t.Option(record.Nested)
	for _, option := range t.Choices {
		if option.Kind == record.Nested && option != first {
			return nil
		}
	}
	return first
}
