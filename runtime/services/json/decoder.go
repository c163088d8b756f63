package json

import (
	"fmt"
	"slices"

	"millrace.dev/millrace/runtime/record"
)

// A decoder makes values of the types that a schema asks for.
type decoder struct {
	scanner
	formats *record.Formats
	options record.ReadOptions
	// elements and entries are stacks of the members of open arrays and maps.
	elements []record.Value
	entries  []record.Entry
	// doubtful is set by any value that is not plainly of its type, and so might
	// widen an inferred schema.
	doubtful bool
	// nulls counts those read so far, in fields and arrays.
	nulls int
}

// confirms reports that nothing so far might widen an inferred schema. With
// formats, any string might.
func (d *decoder) confirms() bool { return !d.doubtful && d.formats.IsZero() }

// ParseValue returns the one JSON value in text, as type t. With a nil type,
// objects are maps, and numbers have the narrowest kind that is exact.
func ParseValue(text string, t *record.Type, formats *record.Formats) (record.Value, error) {
	d := decoder{scanner: newScanner(text, false), formats: formats}
	v := d.value(t)
	if d.peek(); d.at < len(text) {
		d.expected("the end")
	}
	return v, d.err
}

func (d *decoder) value(t *record.Type) (v record.Value) {
	switch c := d.peek(); {
	case d.atString(c):
		if v = record.StringValue(d.string()); t != nil && t.Kind == record.Choice {
			if temporal := record.GuessTemporal(v.Text(), d.formats); t.Option(temporal.Kind()) != nil {
				v = temporal
			}
		}
	case c == '{' || c == '[':
		return d.container(c, t)
	default:
		word := d.word()
		d.doubtful = d.doubtful || t != nil && t.Kind == record.Decimal
		if t != nil && t.Kind.IsNumber() && !d.options.Uncoerced {
			if v, ok := record.NumberAs(word, t.Kind); ok {
				return v
			}
		}
		if v = d.scalar(word); t != nil && t.Kind == record.String && v.Kind().IsNumber() && !d.options.Uncoerced {
			d.doubtful = true
			return record.StringValue(word)
		}
	}
	if t == nil || v.Kind() == t.Kind && t.Kind != record.Enum {
		return v
	}
	return d.coerce(v, t)
}

func (d *decoder) coerce(v record.Value, t *record.Type) record.Value {
	d.doubtful = d.doubtful || !v.IsNull()
	// JSON has no kinds of its own for these, so even an uncoerced read converts them.
	if d.options.Uncoerced && !t.Kind.IsTemporal() {
		return v
	}
	if v.Kind() == record.String && v.Text() == "" && t.Kind.IsNumber() {
		return record.NullValue()
	}
	coerced, err := record.Coerce(v, t, d.formats)
	if err == nil {
		return coerced
	}
	if !d.options.Lenient {
		d.fail(err)
	}
	return v
}

func (d *decoder) container(opener byte, t *record.Type) record.Value {
	if t != nil && t.Kind == record.Choice {
		d.doubtful, t = true, d.choose(opener, t)
	}
	switch {
	case t == nil && opener == '[':
		return d.array(nil)
	case t == nil:
		return d.mapOf(nil)
	case t.Kind == record.Array && opener == '[':
		return d.array(t.Element)
	case t.Kind == record.Map && opener == '{':
		return d.mapOf(t.Element)
	case t.Kind == record.Nested && opener == '{':
		r, values := d.arena.Record(t.Schema)
		if parent := d.arena.Root; parent == nil {
			d.fields(r, values)
		} else {
			d.arena.Root = r
			d.sourced(r, values)
			d.arena.Root = parent
		}
		return record.NestedValue(r)
	case t.Kind == record.String && !d.options.Uncoerced:
		d.doubtful = true
		return record.StringValue(record.View(AppendValue(nil, d.container(opener, nil), nil)))
	default:
		return d.coerce(d.container(opener, nil), t)
	}
}

// choose returns the alternative for the container that is next. It looks inside
// only if more than one could be meant.
func (d *decoder) choose(opener byte, t *record.Type) *record.Type {
	suits := func(option *record.Type) bool {
		return option.Kind.IsContainer() && (option.Kind == record.Array) == (opener == '[')
	}
	first := slices.IndexFunc(t.Choices, suits)
	if first >= 0 && !slices.ContainsFunc(t.Choices[first+1:], suits) {
		return t.Choices[first]
	}
	start := d.at
	chosen := record.Choose(d.container(opener, nil), t, d.formats)
	if d.err == nil {
		d.at = start
	}
	if chosen == nil {
		return t
	}
	return chosen
}

func (d *decoder) array(element *record.Type) record.Value {
	base := len(d.elements)
	for more := d.enter(']'); more; more = d.more(']') {
		v := d.value(element)
		if d.elements = append(d.elements, v); v.IsNull() {
			d.doubtful, d.nulls = true, d.nulls+1
		}
	}
	elements := d.arena.Values(len(d.elements) - base)
	copy(elements, d.elements[base:])
	d.elements = d.elements[:base]
	return record.ArrayValue(elements)
}

func (d *decoder) mapOf(element *record.Type) record.Value {
	base := len(d.entries)
	d.doubtful = true
	for more := d.enter('}'); more; more = d.more('}') {
		entry := record.Entry{Key: d.key(), Value: d.value(element)}
		d.entries = append(d.entries, entry)
	}
	entries := d.arena.Entries(len(d.entries) - base)
	copy(entries, d.entries[base:])
	d.entries = d.entries[:base]
	return record.MapValue(entries)
}

// sourced is [decoder.fields], and lets a writer copy the text. As in NiFi, that
// is only for a record with no null anywhere in it.
func (d *decoder) sourced(r *record.Record, values []record.Value) {
	start, nulls := d.at, d.nulls
	if d.fields(r, values); d.err == nil && d.nulls == nulls {
		r.SetSource(d.text[start:d.at])
	}
}

// fields fills r, whose values are given, from the object that is next.
func (d *decoder) fields(r *record.Record, values []record.Value) {
	schema := r.Schema()
	fields := schema.Fields
	var unknown []record.Entry
	next := 0
	for more := d.enter('}'); more; more = d.more('}') {
		i := next
		if i == len(fields) || !d.isKey(fields[i].Name) {
			name := d.key()
			if i = schema.Index(name); i < 0 {
				if d.doubtful = true; d.options.KeepUnknown {
					unknown = append(unknown, record.Entry{Key: name, Value: d.value(nil)})
				} else {
					d.skip()
				}
				continue
			}
		}
		if d.err != nil {
			return
		}
		if next = i + 1; fields[i].Type.Kind == record.String && d.at < len(d.text) && d.text[d.at] == '"' {
			values[i] = record.StringValue(d.string())
		} else {
			values[i] = d.value(fields[i].Type)
		}
		if d.err != nil {
			d.err = record.FieldError(fields[i].Name, d.err)
		} else if values[i].IsNull() {
			if d.nulls++; !fields[i].Default.IsNull() {
				values[i] = fields[i].Default
			}
		}
	}
	if len(unknown) > record.MaxUnknown {
		d.fail(fmt.Errorf("an object has over %d fields that the schema lacks", record.MaxUnknown))
		return
	}
	for _, entry := range unknown {
		r.Set(entry.Key, entry.Value)
	}
}
