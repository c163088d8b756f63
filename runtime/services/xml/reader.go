package xml

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/java"
	"millrace.dev/millrace/runtime/record"
	"millrace.dev/millrace/runtime/record/access"
)

// Reader reads XML as records.
var Reader = &component.Definition{
	Type: "org.apache.nifi.xml.XMLReader",
	Summary: "Reads the root of an XML document, or each element within it, as a record. " +
		"Namespaces are dropped, and a DTD is never read or expanded.",
	Provides: component.Interfaces[record.ReaderFactory](),
	Properties: slices.Concat(access.Reading(access.Infer, access.InferChoice), record.FormatProperties(), []component.Property{
		{Name: "Expect Records as Array", Aliases: []string{"record_format"}, Required: true, Default: "false",
			Expressions: component.FlowFileAttributes, Validate: component.Boolean,
			Description: "Whether the records are the elements within the root, rather than the root itself. It may be ${xml.stream.is.array}."},
		{Name: "Parse XML Attributes", Aliases: []string{"parse_xml_attributes"}, Default: "true", Choices: component.OneOf("true", "false"),
			DependsOn: component.When("Schema Access Strategy", access.Infer), Description: "Whether attributes are fields too."},
		{Name: "Attribute Prefix", Aliases: []string{"attribute_prefix"}, Expressions: component.FlowFileAttributes, Validate: component.NonEmpty,
			Description: "What goes before the name of a field that comes from an attribute."},
		{Name: "Field Name for Content", Aliases: []string{"content_field_name"}, Expressions: component.FlowFileAttributes, Validate: component.NonEmpty,
			Description: "The field for the text of an element that also has attributes or children. Without it, the field is called value."},
	}),
	Ignored: access.Ignored,
	Check:   access.Check,
	NewService: func(c *component.Config) (any, error) {
		same := func(text string) (string, error) { return text, nil }
		return &readers{
			source: access.NewSource(c), settings: settings{attributes: c.Bool("Parse XML Attributes"), formats: record.NewFormats(c)},
			array:  component.PerFlowFile(c, "Expect Records as Array", strconv.ParseBool),
			prefix: component.PerFlowFile(c, "Attribute Prefix", same), content: component.PerFlowFile(c, "Field Name for Content", same),
		}, nil
	},
}

type readers struct {
	source          *access.Source
	settings        settings
	array           func(*component.FlowFile) (bool, error)
	prefix, content func(*component.FlowFile) (string, error)
}

func (s *readers) NewReader(ctx context.Context, f *component.FlowFile, options record.ReadOptions) (record.Reader, error) {
	schema, content, err := s.source.Schema(ctx, f)
	array, arrayErr := s.array(f)
	prefix, prefixErr := s.prefix(f)
	name, nameErr := s.content(f)
	if err := errors.Join(err, arrayErr, prefixErr, nameErr); err != nil {
		return nil, err
	}
	settings := s.settings
	settings.array, settings.prefix, settings.content = array, prefix, cmp.Or(name, "value")
	d, err := openDocument(content, settings)
	if err == nil && schema == nil {
		// A document that is one record, as most are, is still in hand.
		if schema, err = infer(d); err == nil && d.records == 1 {
			d.again = true
		} else if err == nil {
			d, err = openDocument(content, settings)
		}
	}
	return &reader{document: d, schema: schema, options: options, arrays: map[*record.Value][]record.Value{}}, err
}

type reader struct {
	*document
	schema  *record.Schema
	options record.ReadOptions
	// arrays holds the long arrays of the current record, by their first element.
	arrays map[*record.Value][]record.Value
}

func (r *reader) Schema() *record.Schema { return r.schema }
func (r *reader) Close()                 {}

func (r *reader) Read() (*record.Record, error) {
	t, err := r.next()
	if err != nil {
		return nil, err
	}
	r.arena.Reset()
	clear(r.arrays)
	result, err := r.record(t, r.schema)
	if err != nil {
		return nil, fmt.Errorf("the record that ends on line %d: %w", r.scanner.Line(), err)
	}
	return result, nil
}

func (r *reader) record(t tree, schema *record.Schema) (_ *record.Record, err error) {
	result, values := r.arena.Record(schema)
	var extra []record.Entry
	i := -1
	for child := range r.fields(t) {
		e := &child[0]
		if i++; i == len(values) || schema.Fields[i].Name != e.name {
			i = schema.Index(e.name)
		}
		unprefixed := i < 0 && e.attribute != ""
		if unprefixed {
			i = schema.Index(e.attribute)
		}
		if i < 0 {
			continue
		}
		if values[i], err = r.add(values[i], child, schema.Fields[i].Type); err != nil {
			return nil, record.FieldError(e.name, err)
		}
		// As in NiFi, a writer's schema may ask for it with the prefix.
		if unprefixed {
			extra = append(extra, record.Entry{Key: e.name, Value: values[i]})
		}
	}
	for i := range schema.Fields {
		if field := &schema.Fields[i]; field.Required && values[i].IsNull() {
			if _, err := r.options.Fit(values[i], field, nil); err != nil {
				return nil, err
			}
		}
	}
	if r.options.KeepUnknown {
		extra = append(extra, r.unknown(t, schema)...)
	}
	for _, entry := range extra {
		result.Set(entry.Key, entry.Value)
	}
	return result, nil
}

// fields yields an element's children, and then its own text as one more.
func (r *reader) fields(t tree) func(func(tree) bool) {
	return func(yield func(tree) bool) {
		for child := range t.children {
			if !yield(child) {
				return
			}
		}
		if t[0].text != "" {
			yield(tree{{name: r.content, text: t[0].text, size: 1}})
		}
	}
}

// unknown returns the fields that a schema lacks, in the types that they seem to have.
func (r *reader) unknown(t tree, schema *record.Schema) (entries []record.Entry) {
	rest := tree{{}}
	for child := range r.fields(t) {
		if schema.Index(child[0].name) < 0 && schema.Index(child[0].attribute) < 0 {
			rest = append(rest, child...)
		}
	}
	if len(rest) == 1 {
		return nil
	}
	var s shape
	s.addFields(rest, &r.settings)
	if found, err := r.record(rest, s.schema()); err == nil {
		entries = record.NestedValue(found).Members()
	}
	return entries
}

// add returns a field's value once it has one more element.
func (r *reader) add(held record.Value, t tree, as *record.Type) (record.Value, error) {
	array := as.Option(record.Array)
	if array != nil {
		as = array.Element
	}
	v, err := r.value(t, as)
	switch {
	case err != nil:
		return v, err
	case array == nil && (held.IsNull() || v.IsNull()):
		if v.IsNull() && !held.IsMissing() {
			return held, nil
		}
		return v, nil
	case array == nil && !r.options.Lenient && !r.options.Uncoerced:
		return v, errors.New("it appears more than once; make it an array in the schema")
	case v.IsNull() && array != nil && !array.NullElements:
		return held, nil
	}
	elements := held.Elements()
	if elements == nil && !held.IsNull() {
		elements = []record.Value{held}
	}
	// A value does not know the room behind its elements, so the reader remembers it.
	if len(elements) > 0 {
		if roomy := r.arrays[&elements[0]]; roomy != nil {
			elements = roomy
		}
	}
	if len(elements) == cap(elements) {
		elements = append(r.arena.Values(2*len(elements) + 1)[:0], elements...)
	}
	if elements = append(elements, v); len(elements) > 4 {
		r.arrays[&elements[0]] = elements
	}
	return record.ArrayValue(elements), nil
}

func (r *reader) value(t tree, as *record.Type) (record.Value, error) {
	text := t[0].text
	if len(t) == 1 && text == "" && t[0].attribute == "" {
		return record.NullValue(), nil
	}
	if nested := as.Option(record.Nested); nested != nil && (len(t) > 1 || nested == as) {
		result, err := r.record(t, nested.Schema)
		return record.NestedValue(result), err
	}
	if entries := as.Option(record.Map); entries != nil && (len(t) > 1 || entries == as) {
		return r.entries(t, entries.Element)
	}
	trimmed := java.Trim(text)
	if trimmed == "" && (as.Option(record.String) == nil || len(t) > 1) {
		return record.NullValue(), nil
	}
	v, err := record.ParseText(trimmed, as, r.formats)
	if err == nil && v.Kind() == record.String || err != nil && (r.options.Lenient || r.options.Uncoerced) {
		return record.StringValue(text), nil
	}
	return v, err
}

func (r *reader) entries(t tree, as *record.Type) (_ record.Value, err error) {
	var entries []record.Entry
	positions := map[string]int{}
	for child := range t.children {
		name := child[0].name
		at, known := positions[name]
		if !known {
			at, positions[name], entries = len(entries), len(entries), append(entries, record.Entry{Key: name})
		}
		if entries[at].Value, err = r.add(entries[at].Value, child, as); err != nil {
			return record.Value{}, record.FieldError(name, err)
		}
	}
	return record.MapValue(entries), nil
}
