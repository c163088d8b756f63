package record

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// ParseAvro reads an Avro schema, which must be of a record. Like NiFi, it
// accepts any name and any default.
func ParseAvro(text string) (*Schema, error) {
	decoder := json.NewDecoder(strings.NewReader(AvroJSON(text)))
	decoder.UseNumber()
	var root any
	if err := decoder.Decode(&root); err != nil {
		return nil, fmt.Errorf("the schema is not JSON: %w", err)
	}
	t, _, err := avroParser{}.parse(root, "")
	if err != nil {
		return nil, err
	}
	if t.Kind != Nested {
		return nil, fmt.Errorf("the schema describes a value of type %s, and must describe a record", t)
	}
	t.Schema.Text = text
	return t.Schema, nil
}

// AvroJSON returns a schema as plain JSON, without the Java comments that Avro allows.
func AvroJSON(text string) string {
	text = strings.TrimPrefix(text, "\ufeff")
	var kept strings.Builder
	for i, quoted := 0, false; i < len(text); i++ {
		if closer, ok := map[string]string{"//": "\n", "/*": "*/"}[text[i:min(i+2, len(text))]]; ok && !quoted {
			_, rest, _ := strings.Cut(text[i+2:], closer)
			i = len(text) - len(rest) - 1
			kept.WriteByte(' ')
			continue
		}
		if kept.WriteByte(text[i]); text[i] == '"' {
			quoted = !quoted
		} else if text[i] == '\\' && i+1 < len(text) {
			i++
			kept.WriteByte(text[i])
		}
	}
	return kept.String()
}

// An avroParser holds the named types defined so far, by full name.
type avroParser map[string]*Type

type object = map[string]any

func member[T any](o object, key string) T {
	value, _ := o[key].(T)
	return value
}

func textList(o object, key string) (list []string) {
	for _, item := range member[[]any](o, key) {
		list = append(list, fmt.Sprint(item))
	}
	return list
}

func (p avroParser) parse(node any, namespace string) (t *Type, nullable bool, err error) {
	switch node := node.(type) {
	case string:
		return p.named(node, namespace)
	case object:
		return p.definition(node, namespace)
	case []any:
		var options []*Type
		for _, branch := range node {
			option, null, err := p.parse(branch, namespace)
			if err != nil {
				return nil, false, err
			}
			// Options are not compared, since one may be a record that is still being read.
			if nullable = nullable || null; !null {
				options = append(options, option.Options()...)
			}
		}
		if len(options) > 1 {
			return &Type{Kind: Choice, Choices: options}, nullable, nil
		}
		return append(options, Of(String))[0], nullable, nil
	default:
		return nil, false, errors.New(`it has no "type"`)
	}
}

func (p avroParser) named(name, namespace string) (*Type, bool, error) {
	switch name {
	case "null":
		return Of(String), true, nil
	case "boolean", "int", "long", "float", "double", "bytes", "string":
		kind, _ := KindNamed(name)
		return Of(kind), false, nil
	}
	if t := cmp.Or(p[namespace+"."+name], p[name], p["."+name]); t != nil {
		return t, false, nil
	}
	return nil, false, fmt.Errorf("%q is neither an Avro type nor one that the schema has defined", name)
}

func (p avroParser) definition(o object, namespace string) (t *Type, nullable bool, err error) {
	name, sort := member[string](o, "name"), member[string](o, "type")
	if own, ok := o["namespace"].(string); ok {
		namespace = own
	}
	if dot := strings.LastIndexByte(name, '.'); dot >= 0 {
		namespace, name = name[:dot], name[dot+1:]
	}
	switch sort {
	case "array", "map":
		t = &Type{Kind: map[string]Kind{"array": Array, "map": Map}[sort]}
		t.Element, t.NullElements, err = p.parse(o[map[Kind]string{Array: "items", Map: "values"}[t.Kind]], namespace)
		return t, false, err
	case "enum":
		t = &Type{Kind: Enum, Symbols: textList(o, "symbols")}
	case "fixed":
		t = logicalType(o, Of(Bytes))
	case "record", "error":
		t = NestedOf(&Schema{Name: name, Namespace: namespace, Identity: Identity{Name: name}})
	default:
		if t, nullable, err = p.parse(o["type"], namespace); err == nil {
			t = logicalType(o, t)
		}
		return t, nullable, err
	}
	if name == "" {
		return nil, false, fmt.Errorf(`a %s has no "name"`, sort)
	}
	if p[namespace+"."+name] = t; t.Kind == Nested {
		err = p.fields(o, t.Schema)
	}
	return t, false, err
}

func (p avroParser) fields(o object, schema *Schema) error {
	list, ok := o["fields"].([]any)
	if !ok {
		return fmt.Errorf(`the record %s has no "fields"`, schema.Name)
	}
	seen := map[string]bool{}
	for i, item := range list {
		field, _ := item.(object)
		name, ok := field["name"].(string)
		if !ok || seen[name] {
			return fmt.Errorf(`field %d of %s needs a "name" of its own`, i+1, schema.Name)
		}
		seen[name] = true
		t, nullable, err := p.parse(field["type"], schema.Namespace)
		if err != nil {
			return FieldError(name, err)
		}
		schema.Fields = append(schema.Fields, Field{
			Name: name, Type: t, Required: !nullable, Aliases: textList(field, "aliases"), Default: defaultValue(field["default"], t),
		})
	}
	return nil
}

func logicalType(o object, base *Type) *Type {
	logical := strings.TrimPrefix(member[string](o, "logicalType"), "local-")
	sort, resolution, _ := strings.Cut(logical, "-")
	unit, known := map[string]time.Duration{"millis": time.Millisecond, "micros": time.Microsecond, "nanos": time.Nanosecond}[resolution]
	precision, _ := member[json.Number](o, "precision").Int64()
	scale, _ := member[json.Number](o, "scale").Int64()
	switch {
	case logical == "decimal" && base.Kind == Bytes && precision > 0 && scale >= 0 && scale <= min(precision, maxExponent):
		return DecimalOf(int(precision), int(scale))
	case logical == "uuid" && base.Kind == String:
		return Of(UUID)
	case logical == "date" && base.Kind.IsInteger():
		return Of(Date)
	case known && sort == "time" && base.Kind.IsInteger():
		return &Type{Kind: Time, Unit: unit}
	case known && sort == "timestamp" && base.Kind == Long:
		return &Type{Kind: Timestamp, Unit: unit}
	default:
		return base
	}
}

// defaultValue returns a field's default, which is missing if it does not fit the type.
func defaultValue(node any, t *Type) Value {
	v := decodedValue(node)
	if v.kind.IsInteger() && t.Kind.IsTemporal() {
		ticks, unit := v.Int64(), cmp.Or(t.Unit, time.Millisecond)
		perSecond := int64(time.Second / unit)
		return map[Kind]Value{
			Date: DaysValue(ticks), Time: ClockValue(time.Duration(ticks) * unit),
			Timestamp: TimestampValue(time.Unix(ticks/perSecond, ticks%perSecond*int64(unit))),
		}[t.Kind]
	}
	if v.kind == Map && t.Option(Map) == nil {
		// A record would be shared by all who take the default, so it stays a map, which is read-only.
		return v
	}
	v, _ = Coerce(v, t, nil)
	return v
}

func decodedValue(node any) (v Value) {
	switch node := node.(type) {
	case bool:
		v = BoolValue(node)
	case string:
		v = StringValue(node)
	case json.Number:
		v, _ = NumberValue(node.String())
	case []any:
		elements := make([]Value, len(node))
		for i := range node {
			elements[i] = decodedValue(node[i])
		}
		v = ArrayValue(elements)
	case object:
		var entries []Entry
		for _, key := range slices.Sorted(maps.Keys(node)) {
			entries = append(entries, Entry{key, decodedValue(node[key])})
		}
		v = MapValue(entries)
	}
	return v
}
