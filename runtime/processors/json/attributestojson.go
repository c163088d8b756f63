package json

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/java"
	"millrace.dev/millrace/runtime/jsonpath"
)

// AttributesToJSON writes attributes as a JSON object.
var AttributesToJSON = &component.Definition{
	Type:    "org.apache.nifi.processors.standard.AttributesToJSON",
	Summary: "Writes a FlowFile's attributes as a JSON object, to its content or to the attribute JSONAttributes.",
	Properties: []component.Property{
		{
			Name: "Attributes List", Validate: component.NonEmpty,
			Description: "The attributes to write, separated by commas. With neither a list nor a regular expression, all are written.",
		},
		{
			Name: "Attributes Regular Expression", Aliases: []string{"attributes-to-json-regex"},
			Expressions: component.Environment, Validate: nonEmptyRegex,
			Description: "Attributes whose whole name matches are written, after those in the list.",
		},
		{
			Name: "Destination", Required: true, Default: toAttribute, Choices: component.OneOf(toAttribute, toContent),
			Description: "Where the object goes.",
		},
		{
			Name: "Include Core Attributes", Required: true, Default: "true", Choices: component.OneOf("true", "false"),
			Description: "Whether all attributes, when none are chosen, include uuid, filename, path, absolute.path, " +
				"mime.type, priority, discard.reason and alternate.identifier.",
		},
		{
			Name: "Null Value", Required: true, Default: "false", Choices: component.OneOf("true", "false"),
			Description: "Whether a listed attribute that is not set is written as null, rather than as an empty string.",
		},
		{
			Name: "JSON Handling Strategy", Required: true, Default: "ESCAPED",
			Description: "How to write an attribute that holds a JSON array or object.",
			Choices: []component.Choice{
				{Value: "ESCAPED", Description: "As a string, like any other."},
				{Value: "NESTED", Description: "As that array or object."},
			},
		},
		{
			Name: "Pretty Print", Required: true, Default: "false", Choices: component.OneOf("true", "false"),
			DependsOn: component.When("Destination", toContent), Description: "Whether each member gets an indented line.",
		},
	},
	Relationships: []component.Relationship{
		{Name: "success", Description: "FlowFiles with their JSON."},
		{Name: "failure", Description: "FlowFiles with an attribute that was to be nested and is not valid JSON."},
	},
	Attributes: map[string]string{
		"JSONAttributes": "The object, if the destination is an attribute.",
		"mime.type":      "application/json, if the destination is the content.",
	},
	NewTransformer: newAttributeWriter,
}

func nonEmptyRegex(text string) error {
	if err := component.NonEmpty(text); err != nil {
		return err
	}
	return component.RegularExpression(text)
}

type attributeWriter struct {
	listed                                         []string
	pattern                                        *java.Regex
	withCore, withNulls, nested, pretty, toContent bool
}

func newAttributeWriter(c *component.Config) (component.Transformer, error) {
	names := component.SplitList(c.Text("Attributes List"))
	var distinct []string
	for _, name := range names {
		if !slices.Contains(distinct, name) {
			distinct = append(distinct, name)
		}
	}
	return &attributeWriter{
		// NiFi keeps the list in a hash set, which decides the order of the members.
		listed:   java.SizedHashMapOrder(distinct, len(names)),
		pattern:  component.Parsed(c, "Attributes Regular Expression", component.ParseRegex),
		withCore: c.Bool("Include Core Attributes"), withNulls: c.Bool("Null Value"), pretty: c.Bool("Pretty Print"),
		nested: c.Text("JSON Handling Strategy") == "NESTED", toContent: c.Text("Destination") == toContent,
	}, nil
}

func (w *attributeWriter) Transform(_ context.Context, s component.Session, f *component.FlowFile) (err error) {
	names := w.listed
	if len(names) == 0 || w.pattern != nil {
		if names, err = w.choose(f); err != nil {
			return component.Retry(err)
		}
	}
	var onStack [1024]byte
	object := append(onStack[:0], '{')
	for i, name := range names {
		if i > 0 {
			object = append(object, ',')
		}
		if object, err = w.appendMember(object, f, name); err != nil {
			return err
		}
	}
	object = append(object, '}')
	if w.toContent {
		if f.Content, err = w.content(object); err != nil {
			return err
		}
		f.Set("mime.type", "application/json")
	} else {
		f.Set("JSONAttributes", string(object))
	}
	s.Transfer(f, "success")
	return nil
}

// choose returns the names to write when they depend on the FlowFile.
func (w *attributeWriter) choose(f *component.FlowFile) (names []string, err error) {
	for name := range f.All() {
		chosen := w.withCore || !slices.Contains(component.CoreAttributes, name)
		if w.pattern != nil {
			if chosen, err = w.pattern.Matches(name); err != nil {
				return nil, err
			}
		}
		if chosen && !slices.Contains(w.listed, name) {
			names = append(names, name)
		}
	}
	slices.Reverse(names)
	return slices.Concat(w.listed, java.HashMapOrder(names)), nil
}

func (w *attributeWriter) appendMember(dst []byte, f *component.FlowFile, name string) ([]byte, error) {
	dst = append(jsonpath.AppendString(dst, name), ':')
	text, isSet := f.Attribute(name)
	if !isSet && w.withNulls {
		return append(dst, "null"...), nil
	}
	if !w.nested || !isBracketed(java.Trim(text)) {
		return jsonpath.AppendString(dst, text), nil
	}
	value, err := jsonpath.Parse(java.Trim(text))
	switch {
	case err != nil:
		return nil, fmt.Errorf("attribute %q cannot be nested: %w", name, err)
	case value.Raw() != java.Trim(text):
		// Text such as "[1] and [2]" only starts as JSON, and nesting would cut it short.
		return jsonpath.AppendString(dst, text), nil
	}
	return value.AppendJSON(dst), nil
}

func isBracketed(text string) bool {
	return strings.HasPrefix(text, "{") && strings.HasSuffix(text, "}") || strings.HasPrefix(text, "[") && strings.HasSuffix(text, "]")
}

// content returns a copy of object, laid out as Jackson writes it to a stream.
func (w *attributeWriter) content(object []byte) (component.Content, error) {
	data := append(make([]byte, 0, len(object)), object...)
	if w.pretty {
		value, err := jsonpath.ParseBytes(data)
		if err != nil {
			return component.Content{}, err
		}
		data = value.AppendPretty(nil)
	}
	const firstOfFourBytes = 0xF0
	if !slices.ContainsFunc(data, func(c byte) bool { return c >= firstOfFourBytes }) {
		return component.ContentOf(data), nil
	}
	var escaped []byte
	for rest := data; len(rest) > 0; {
		r, size := utf8.DecodeRune(rest)
		if size == utf8.UTFMax {
			high, low := utf16.EncodeRune(r)
			escaped = fmt.Appendf(escaped, `\u%04X\u%04X`, high, low)
		} else {
			escaped = append(escaped, rest[:size]...)
		}
		rest = rest[size:]
	}
	return component.ContentOf(escaped), nil
}
